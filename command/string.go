package command

import (
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

// Get returns a key's string. It takes no lock and allocates nothing. O(1).
func (c *Reads) Get(key string) (value string, ok bool, err error) {
	if value, ok, sure := c.h.TryText(key); sure {
		return value, ok, nil
	}
	return c.getLocked(key)
}

func (c *Reads) getLocked(key string) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.h.Read(&op, "GET", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	return op.Text(key)
}

// AppendGet is [Reads.Get] for bytes: it appends the string to dst. O(length).
func (c *Reads) AppendGet(dst, key []byte) (result []byte, ok bool, err error) {
	value, ok, err := c.Get(view.String(key))
	return append(dst, value...), ok, err
}

// Set stores a string at a key, in place of a value of any type, with no TTL. O(length).
func (c *Commands) Set(key, value string) (err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "SET", key); err != nil {
		return err
	}
	defer op.Close(&err)
	return setText(&op, key, value, expire.None)
}

// SetBytes is [Commands.Set] for bytes, which it copies.
func (c *Commands) SetBytes(key, value []byte) error {
	return c.Set(view.String(key), view.String(value))
}

// SetEx is [Commands.Set] with a TTL, which is rounded up to a millisecond. A
// TTL that is not positive is ErrInvalidTTL, and never means "for ever".
func (c *Commands) SetEx(key, value string, ttl time.Duration) (err error) {
	var op keyspace.Op
	if err = c.h.Write(&op, "SETEX", key); err != nil {
		return err
	}
	defer op.Close(&err)
	if ttl <= 0 {
		return ErrInvalidTTL
	}
	return setText(&op, key, value, op.Now()+int64((ttl-1)/time.Millisecond)+1)
}

// SetExBytes is [Commands.SetEx] for bytes, which it copies.
func (c *Commands) SetExBytes(key, value []byte, ttl time.Duration) error {
	return c.SetEx(view.String(key), view.String(value), ttl)
}

func setText(op *keyspace.Op, key, value string, deadline int64) error {
	if err := op.SetText(key, value, deadline); err != nil {
		return err
	}
	op.Log("SET", key, value)
	op.Changed(key, "set")
	if deadline != expire.None {
		op.LogMore("PXAT")
		op.LogInt(deadline)
		op.Notify(key, "expire")
	}
	return nil
}
