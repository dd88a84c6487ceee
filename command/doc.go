// Package command has every Redis command as a typed Go method, written once.
// redkit.DB, redkit.Tx and redkit.ReadTx get their methods from here:
//
//   - [Reads] has the commands that change nothing.
//   - [Commands] adds those that write.
//   - [Blocking] adds those that wait, which only a DB has.
//
// # Conventions
//
// Methods keep Redis's names. Flags go in a With form, such as SetWith.
//
// A missing key is not an error. It reads as ok == false, as zero or as an empty
// collection, and a write creates it. A collection that loses its last element
// is removed. A key of another type gives ErrWrongType.
//
// A command that fails has changed nothing. Its error is an [*Error] that names
// the command and the key, and works with errors.Is.
//
// Keys and values are any bytes, up to 512 MiB. A command copies what it keeps,
// and nothing that it returns ever changes. Every method is safe from any goroutine.
package command
