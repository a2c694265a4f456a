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
// Each finding has a name, which later releases keep, and a severity. They are
// the same before and after the migration.
//
// An error can create a resource twice:
//
//   - repeated-create: a create is retried after an error that may follow its
//     success, such as a 5xx or a lost reply.
//   - retry-after-create: a create succeeds, and a later step of the same callback
//     returns a retryable error.
//   - final-retry: a create is called once more after its wait times out.
//   - unguarded-retryer: a client has a retryer of its own, and the module has no
//     httpretry.Guard.
//
// A warning can lose a resource, or misreport how a wait ended:
//
//   - late-id: the ID is saved only after a wait that can fail.
//   - hidden-outcome: a wrapper returns its callback's last error in place of the wait's.
//   - skipped-cleanup: a test for *TimeoutError guards a clean-up, which an unknown
//     outcome will skip.
//   - timeout-test: any other test for *TimeoutError or its text, outside test
//     files, unless the function also mentions ErrOutcomeUnknown.
//   - deadline-equality: a wait's error is compared with context.DeadlineExceeded,
//     or its text, by ==.
//   - no-timeout: a StateChangeConf has no Timeout.
//   - long-delay: its Delay uses up its Timeout.
//   - no-unit: a duration is a bare number.
//   - pending-target: a state is in both Pending and Target, while
//     ContinuousTargetOccurence is above 1.
//   - left-on-sdk: a use of the helpers could not be moved.
//   - bad-ignore: a //settlefix:ignore comment has no reason, or nothing below it.
//
// A note costs only time:
//
//   - ignored-interval: a PollInterval is so long that it is ignored.
//   - ignored-context: a wait or its callback ignores the context in scope.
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
