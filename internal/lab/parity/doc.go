// Package parity holds the tests that compare package retry with the Terraform
// plugin SDK's helper/retry. Both run the same scenarios in virtual time, and all
// that a provider could observe is compared.
package parity
