// Package before is a create as steps 1 and 2 of MIGRATION.md leave it.
// This file holds what the page leaves out.
package before

// Create is the page's create, for the tests.
var Create = create
