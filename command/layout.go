package command

import (
	"github.com/redkit/redkit/internal/describe"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/layout"
)

// Layout describes how a key is stored, down to its bytes, unless it is missing.
// The result is a copy, and prints as a diagram. It is for learning and
// debugging, and is not an access to the key. O(n), within package layout's bounds.
func (c *Reads) Layout(key string) (l layout.Key, ok bool, err error) {
	return c.LayoutWith(key, layout.Options{})
}

// LayoutWith is [Reads.Layout] that can also trace a search.
func (c *Reads) LayoutWith(key string, options layout.Options) (l layout.Key, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "LAYOUT", key); err != nil {
		return layout.Key{}, false, err
	}
	defer op.Close(&err)
	l, ok = describe.Key(&op, key, options)
	return l, ok, nil
}
