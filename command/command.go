package command

import (
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
)

// Reads has the commands that change nothing. Its zero value is not usable: they
// come from redkit.Open, as the methods of a DB, a Tx or a ReadTx.
type Reads handle

// A Reads is a handle with other methods, so redkit's own packages convert between the two, and need no constructor.
type handle = keyspace.Handle

func (c *Reads) handle() *handle { return (*handle)(c) }

// Commands has every command that does not wait.
type Commands struct{ Reads }

// Blocking has every command.
type Blocking struct{ Commands }

// totalLen returns the bytes in texts, or ErrTooLong if one is past the limit for a string.
func totalLen(texts ...string) (n int, err error) {
	for _, text := range texts {
		if len(text) > str.MaxLen {
			return 0, ErrTooLong
		}
		n += len(text)
	}
	return n, nil
}
