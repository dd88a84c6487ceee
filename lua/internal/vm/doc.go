// Package vm makes gopher-lua into the Lua 5.1 that Redis's scripts expect, and into a
// sandbox. It knows nothing of Redis.
//
// It uses gopher-lua's parser, compiler, interpreter and tables. Three things come on top:
//
//   - [Compile] rewrites the syntax tree where gopher-lua departs from Lua 5.1, and bounds its size.
//   - The standard library is this package's own. It has no way to a file, formats numbers
//     as C does, bounds every string, and can be interrupted.
//   - A [Machine] has read-only globals, and asks its owner every so often whether to go on.
//
// # Glossary
//
//   - Far key: a whole-number key with a gap before it, which is kept out of a table's array.
//   - Frozen table: an empty table that reads through to a hidden one, and refuses writes.
//   - Intrinsic: a Go function that rewritten code calls, held as one of its constants.
//   - Level: a protected call or a coroutine. Each has an interpreter state of its own, because
//     on an error gopher-lua closes the upvalues of all calls in a state, even those that go on.
//   - Step: about one instruction's worth of work.
//
// A Lua error is a Go panic, as it is in gopher-lua. [Machine.Run] turns it into an [*Error].
package vm
