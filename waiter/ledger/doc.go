// Package ledger remembers operations by key, so that each takes effect once
// across goroutines, runs and machines, and none that is in doubt is forgotten. An
// operation is in doubt if it may or may not have taken effect.
//
// It is for command-line tools, controllers and SDK wrappers: programs that make
// a change, may be killed before they hear back, and have nowhere else to note
// that. A Terraform provider does not need it. Its record is the state, so it
// should save the ID that [waiter.Once] returns.
//
// [Open] keeps a ledger in a directory, for one process at a time, and needs no
// set-up. [OpenPostgres] keeps one in a table, for replicas. [New] keeps one in memory.
//
// # Rules
//
//   - A key names one operation, not a resource. It is any string of at most 65,536
//     bytes. To create the same thing again, use a new key or [Ledger.Forget].
//   - Callers of [Once] with one key take turns. The operation takes effect once,
//     and all get its result. When one gives up, the next carries on from there.
//   - The intent is stored before Call starts, or Call does not start.
//   - A success, an empty one too, is remembered until Forget or [Ledger.Prune]. A
//     failure that leaves no doubt is not remembered.
//   - An operation in doubt is listed by [Ledger.Unsettled] until it is settled or
//     forgotten. The next Once of its key starts in doubt, with the same [Token].
//
// The ledger keeps a doubt. The [waiter.Op] clears it, with Idempotent or Find, or
// an operator does, with [Resolve]. Without the server's help, "exactly once" rests
// on ResendAfter being true. That counts from the end of the last Call, across runs.
// After a crash in a Call, it counts from the next Open, or from the lease's end.
//
// # Results
//
// Callers in the process that saw a success may share the very value, so they should
// not change what it points to. Others get what [encoding/json] kept of it, which
// leaves out unexported fields. An ID makes a better result than a whole response.
//
// A result cannot be stored if the store fails, or if JSON would mangle it: it does
// not encode or decode, an exported field comes back with another value or type, or
// it holds a struct whose data is all unexported. This Ledger still returns the
// result, and the next Once tries again to store it. Until then the entry stays in
// doubt, with the reason in its LastErr.
//
// Keys, results and the first 1,024 bytes of an error are stored unencrypted.
//
// # In a directory
//
// A ledger has a directory to itself. Each operation is one file, named by the
// SHA-256 of its key in lower-case hexadecimal, plus ".json":
//
//	{
//		"version": 1,
//		"key": "create bucket logs",
//		"token": "0b9c1f5e-7a52-4c1d-9e0f-3d6a8b2c4e71",
//		"started": "2025-03-14T09:26:53.589Z",
//		"state": "succeeded",
//		"succeeded": "2025-03-14T09:26:54Z",
//		"result": {"ID": "b-17"}
//	}
//
// The state is "succeeded", with a "result" that may be null, or "unsettled", with
// perhaps a "last_error" and the time when the last Call "ended". Only "started" of
// the times is required. A key that is not valid UTF-8 is given exactly in
// "key_base64". Other fields are ignored. Every later release will read version 1.
//
// A file is written under the same name with ".tmp" for ".json", synced, and
// renamed; then the directory is synced. Open removes such files that a crash left
// behind. The empty file "lock" carries a lock of the operating system, which ends
// with its process, so there is never a stale lock to delete. Hidden files, and
// others that do not end in ".json", are left alone.
//
//   - It works on Linux, macOS, the BSDs and Windows. Use a local disk: network file
//     systems vary in how they lock and sync.
//   - Upgrade for good: releases must not take turns on one directory. An older one
//     would leave "ended" in place while it sends again.
//   - An operation costs two synced writes, and each further Call one or two more.
//     Open reads every entry and keeps it in memory.
//   - Only the owner can read the files. On Windows they inherit the directory's
//     access list. They have no checksum, so well-formed damage goes unnoticed.
//
// # In PostgreSQL
//
// Each operation is one row, and costs three statements, of which two wait for the
// disk. The table's comment holds its format's version, now 1. Unsettled and
// [Ledger.Entries] cover every machine, and [Ledger.Drain] and [Ledger.Close] only
// their own Ledger.
//
// The caller whose turn it is holds a lease in the row, by the database's clock, and
// keeps renewing it. It holds no connection meanwhile, but needs one from the pool
// for each renewal. If it cannot renew, it cancels its Call a fifth of a lease before
// the end, LetFinish or not, and that Call's failure is in doubt. Whoever takes over
// starts in doubt if an intent is stored. A former holder still returns its success,
// and stores it if its token is still unsettled.
//
// While the database is unreachable, Once makes no call. By its limit or after one
// lease it returns [waiter.ErrOutcomeUnknown], since another machine may be at work.
// If it is cancelled or has no time left, it tries for two seconds at most.
//
//   - A lease cannot stop a paused process, or a Call that ignores its context. Unless
//     the Op is idempotent, ResendAfter must cover those too.
//   - Asynchronous commit, or failover to an asynchronous replica, can lose an
//     intent, and so lead to a duplicate.
//   - A caller that is waiting on another machine starts afresh if the success is
//     forgotten before it looks. So drop successes with Prune, not with Forget.
package ledger
