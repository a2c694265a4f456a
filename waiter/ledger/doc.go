// Package ledger remembers operations by key, so that each takes effect once
// across goroutines and across runs of a program, and none that is in doubt is
// forgotten.
//
// It is for command-line tools, controllers and SDK wrappers: programs that make
// a change, may be killed before they hear back, and have nowhere else to note
// that. A Terraform provider does not need it. Its record is the state, so it
// should save the ID that [waiter.Once] returns.
//
// # Rules
//
//   - A key names one operation, not a resource. To create the same thing again,
//     use a new key or [Ledger.Forget].
//   - Callers of [Once] with one key take turns. The operation takes effect once,
//     and all get its result. When one gives up, the next carries on from there.
//   - The intent is on disk before Call starts, or Call does not start.
//   - A success is remembered until Forget, an empty one too. A failure that
//     leaves no doubt is not remembered.
//   - An operation in doubt is listed by [Ledger.Unsettled] until it is settled or
//     forgotten. The next Once of its key starts in doubt, with the same [Token].
//
// The ledger keeps a doubt; only the [waiter.Op] can clear it, with Idempotent or
// Find. Without the server's help, "exactly once" rests on ResendAfter being
// true. After a crash it counts from [Open].
//
// # Results
//
// Callers in the process that saw a success share the very value, so they should
// not change what it points to. Later runs get what [encoding/json] kept of it,
// which leaves out unexported fields. An ID makes a better result than a whole
// response.
//
// A result cannot be stored if the disk fails, or if JSON would mangle it: it does
// not encode or decode, an exported field comes back with another value or type, or
// it holds a struct whose data is all unexported. This process still gets the
// result. The entry stays in doubt, with the reason in its LastErr. A mangled one
// does so until Forget.
//
// # Disk format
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
//		"result": {"ID": "b-17"}
//	}
//
// The state is "succeeded", with a "result" that may be null, or "unsettled",
// with no result and perhaps a "last_error". A key that is not valid UTF-8 is
// given exactly in "key_base64", and "key" then only approximates it. Other fields
// are ignored. Every later release will read version 1.
//
// A file is written under the same name with ".tmp" for ".json", synced, and
// renamed; then the directory is synced. Open removes such files that a crash left
// behind. The empty file "lock" carries a lock of the operating system, which ends
// with its process, so there is never a stale lock to delete. Hidden files, and
// others that do not end in ".json", are left alone.
//
// # Limits
//
//   - A key is any string of at most 65,536 bytes.
//   - One process at a time can open a directory, on Linux, macOS, the BSDs or
//     Windows. Use a local disk: network file systems vary in how they lock and sync.
//   - An operation costs two synced writes, and each further Call one more. Open
//     reads every entry and keeps it in memory. Nothing expires, so a program that
//     runs for long should Forget what it has recorded elsewhere.
//   - Keys, results and the first 1,024 bytes of an error are stored as plain text,
//     readable only by the owner. On Windows they inherit the directory's access list.
//   - Files have no checksum: damage that leaves a well-formed entry goes unnoticed.
package ledger
