// Package dispatch is the one command table: it turns arguments into a typed
// call of package command, and the result into a reply. The server, scripts and
// log replay all go through it. A handler only parses, calls and replies.
//
// # Glossary
//
//   - [Spec]: a command's name, arity, flags, key positions and handler.
//   - [Table]: the specs of this package's families, plus those of a higher package.
//   - [Session]: one client's database, transaction and reply buffer.
//   - [Call]: one running command, with the helpers that read its arguments.
//
// # Writing a family
//
// A family is one file that registers its specs, as basic.go does:
//
//	func init() {
//		register(Spec{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: strLen})
//		registerErrors(ErrorText{command.ErrSameKey, "ERR source and destination objects are the same"})
//	}
//
//	func strLen(c *Call) error { return c.ReplyInt(c.DB.StrLen(c.Args[1])) }
//
// A handler writes one reply to c.Out, or returns an error, which replaces
// whatever it has written. A [ReplyError] is sent as it is. A typed command's
// error gets the first text that fits it from [Spec.Errors], then from those
// registered for all commands, and otherwise "ERR" and its own words.
//
// Arguments are views of the caller's buffer, and are gone when the handler returns.
package dispatch
