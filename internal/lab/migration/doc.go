// Package migration tests the code in MIGRATION.md. Each Go block of that page
// is made of declarations in package before or after, which the tests compare with
// the page and run against the fake cloud.
package migration
