package command

import (
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

// Get returns a key's string. It allocates nothing and, but for the first read of a string over 8 KiB, takes no lock. O(1).
func (c *Reads) Get(key string) (value string, ok bool, err error) {
	if value, ok, sure := c.handle().TryText(key); sure {
		return value, ok, nil
	}
	return c.getLocked(key)
}

func (c *Reads) getLocked(key string) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "GET", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	return op.Text(key)
}

// AppendGet is [Reads.Get] for bytes: it appends the string to dst. O(length).
func (c *Reads) AppendGet(dst, key []byte) (result []byte, ok bool, err error) {
	err = c.handle().ViewText("GET", view.String(key), func(text string, found bool) { dst, ok = append(dst, text...), found })
	return dst, ok, err
}

// Set stores a string at a key, in place of a value of any type, with no TTL. O(length).
func (c *Commands) Set(key, value string) (err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SET", key); err != nil {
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
	if err = c.handle().Write(&op, "SETEX", key); err != nil {
		return err
	}
	defer op.Close(&err)
	if ttl <= 0 {
		return ErrInvalidTTL
	}
	return setText(&op, key, value, op.Now()+ceilMillis(ttl))
}

// SetExBytes is [Commands.SetEx] for bytes, which it copies.
func (c *Commands) SetExBytes(key, value []byte, ttl time.Duration) error {
	return c.SetEx(view.String(key), view.String(value), ttl)
}

// SetOptions are the flags of [Commands.SetWith].
type SetOptions struct {
	Expiry Expiry // the zero value leaves the key with no TTL
	NX     bool   // only if the key is missing
	XX     bool   // only if the key is there
	Get    bool   // return the old string; another type is then ErrWrongType
}

// SetResult is what [Commands.SetWith] found and did.
type SetResult struct {
	Applied bool   // false if NX or XX ruled the write out
	Existed bool   // the key was there before
	Old     string // the string before, if Get was set
}

// SetWith is [Commands.Set] with flags. A TTL or Unix time that is not positive
// is ErrInvalidTTL. Any other deadline in the past removes the key. O(length).
func (c *Commands) SetWith(key, value string, options SetOptions) (result SetResult, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SET", key); err != nil {
		return SetResult{}, err
	}
	defer op.Close(&err)
	if options.NX && options.XX {
		return SetResult{}, ErrOptions
	}
	deadline, err := options.Expiry.forString(op.Now())
	if err != nil {
		return SetResult{}, err
	}
	if options.Get {
		if result.Old, _, err = readForWrite(&op, key); err != nil {
			return SetResult{}, err
		}
	}
	result.Existed = op.Touch(key)
	switch {
	case options.NX && result.Existed, options.XX && !result.Existed:
		return result, nil
	case options.Expiry.kind == expiryKeep:
		err = replaceText(&op, key, value, "set")
	case deadline != expire.None && op.Due(deadline):
		deleteKey(&op, key)
	default:
		err = setText(&op, key, value, deadline)
	}
	if err != nil {
		return SetResult{}, err
	}
	result.Applied = true
	return result, nil
}

// SetNX stores a string only if the key is missing, and reports whether it did. O(length).
func (c *Commands) SetNX(key, value string) (stored bool, err error) {
	result, err := c.SetWith(key, value, SetOptions{NX: true})
	return result.Applied, err
}

// GetSet stores a string with no TTL, and returns the one before, if there was one. O(length).
func (c *Commands) GetSet(key, value string) (old string, ok bool, err error) {
	result, err := c.SetWith(key, value, SetOptions{Get: true})
	return result.Old, result.Existed, err
}

// GetDel returns a key's string, if there is one, and removes the key. O(1).
func (c *Commands) GetDel(key string) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "GETDEL", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	if value, ok, err = readForWrite(&op, key); ok {
		deleteKey(&op, key)
	}
	return value, ok, err
}

// GetEx returns a key's string, if there is one, and gives the key a new expiry
// on the terms of [Commands.SetWith]. The zero Expiry removes its TTL. O(1).
func (c *Commands) GetEx(key string, expiry Expiry) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "GETEX", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	if value, ok, err = readForWrite(&op, key); !ok {
		return "", false, err
	}
	deadline, err := expiry.forString(op.Now())
	switch {
	case err != nil:
		return "", false, err
	case expiry.kind == expiryNone:
		persistKey(&op, key)
	case expiry.kind != expiryKeep:
		expireKey(&op, key, deadline)
	}
	return value, true, nil
}

// readForWrite returns a key's string in an op that writes, and counts the hit or miss as a read does.
func readForWrite(op *keyspace.Op, key string) (value string, ok bool, err error) {
	op.Probe(key)
	return op.Text(key)
}

// replaceText stores a string and keeps the key's deadline.
func replaceText(op *keyspace.Op, key, value, event string) error {
	deadline, _ := op.Deadline(key)
	if err := op.SetText(key, value, deadline); err != nil {
		return err
	}
	op.Log("SET", key, value, "KEEPTTL")
	op.Changed(key, event)
	return nil
}

func setText(op *keyspace.Op, key, value string, deadline int64) error {
	if err := op.SetText(key, value, deadline); err != nil || op.Unheard() {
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
