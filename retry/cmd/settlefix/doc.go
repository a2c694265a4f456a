// Settlefix moves a Terraform provider from the retry and waiter helpers of the
// plugin SDK to settle's drop-in packages, and reports the calls that deserve a
// second look.
//
// Run it inside the provider's module:
//
//	go run github.com/settle/settle/retry/cmd/settlefix@latest ./...     # show
//	go run github.com/settle/settle/retry/cmd/settlefix@latest -w ./...  # apply
//
// The diff goes to standard output, ready for git apply. The findings and the
// commands to run next go to standard error. The module need not require settle
// yet, and settlefix never edits go.mod or vendor.
//
// # What moves
//
// Uses of helper/retry and helper/resource in SDK v2, and of helper/resource in
// terraform-plugin-testing, move to package retry. Those of SDK v1 and of
// hashicorp/terraform move to retry/sdkv1, where a nil error still means success.
// The acceptance test helpers stay. So does any use whose type or errors are
// shared with code outside the arguments, such as another module; each is reported.
//
// Tests are included, and so are files for other platforms and behind build tags,
// each under the fewest tags that select it. If a file needs more, give them as
// GOFLAGS=-tags=a,b. Settlefix type-checks the code before and after the change,
// and writes nothing unless both pass.
//
// # Findings
//
//   - A change that is called again after a timeout, so that it can happen twice.
//     Calls with the name of a read (Get, List, Describe and so on) are let be.
//   - Any other test for *TimeoutError or its text, outside test files, unless
//     the function also mentions ErrOutcomeUnknown.
//   - A wait's error compared with context.DeadlineExceeded, or its text, by ==.
//   - A wait or a callback that ignores the context in scope.
//   - No Timeout, a Delay that uses it up, a PollInterval that is ignored, a
//     duration with no unit, or a state that is in both Pending and Target
//     while ContinuousTargetOccurence is above 1.
//
// They are the same before and after the migration.
//
// # Exit status
//
//	0  nothing to change and no findings; with -w, the changes are written
//	1  failed, and no file has changed
//	2  bad usage
//	3  there are changes to make
//	4  nothing to change, but there are findings
//
// The go run command turns every status but 0 into 1. To tell them apart in CI,
// use go install.
package main
