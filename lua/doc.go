// Package lua adds Redis's scripting to a store: EVAL, SCRIPT, FUNCTION and FCALL, in Lua 5.1
// with cjson, cmsgpack, struct and bit. A program that does not import it links no Lua.
//
// [Enable] turns it on for a DB, its sessions and its servers. [Eval] and [Call] run a script
// or a function from Go, on the DB or inside a transaction.
//
// # What a script can rely on
//
//   - It is atomic, time stands still in it, and it may touch keys that it has not declared.
//   - The log and replicas get the commands that it has run, and never the script.
//   - An error of its own keeps the writes before it, as in Redis.
//   - If it is stopped from outside, by its context, by DB.Close or by a limit on memory, it is undone.
//   - It reaches no file, process or network, and cannot change what the next script sees.
//
// # Picture
//
//	EVAL ─ cache ─┐                       ┌─ redis.call ─ the command table ─ keys
//	              ├─ transaction ─ machine┤
//	FCALL ────────┘   (libraries)         └─ poll: killed? cancelled? closed?
//
// # Costs
//
// A script is a transaction, so scripts run one at a time, and each keeps the keys that it touches
// locked. Commands on other keys mostly go on. A script's memory has no exact cap: see [Options].
package lua
