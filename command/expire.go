package command

import (
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
)

// Expire gives a key a TTL, and reports whether the key was there. A TTL that
// is not positive removes the key. O(1).
func (c *Commands) Expire(key string, ttl time.Duration) (ok bool, err error) {
	return c.ExpireWith(key, ExpiresIn(ttl), ExpireOptions{})
}

// ExpireAt is [Commands.Expire] with a deadline.
func (c *Commands) ExpireAt(key string, deadline time.Time) (ok bool, err error) {
	return c.ExpireWith(key, ExpiresAt(deadline), ExpireOptions{})
}

// ExpireOptions are the conditions of [Commands.ExpireWith]. XX can go with GT
// or LT. Any other pair is ErrOptions.
type ExpireOptions struct {
	NX bool // only if the key has no TTL
	XX bool // only if it has one
	GT bool // only if the key then expires later; one with no TTL expires last
	LT bool // only if it then expires sooner
}

func (o ExpireOptions) check() error {
	if o.NX && (o.XX || o.GT || o.LT) || o.GT && o.LT {
		return ErrOptions
	}
	return nil
}

func (o ExpireOptions) allow(current, deadline int64) bool {
	if current == expire.None {
		return !o.XX && !o.GT
	}
	return !o.NX && (!o.GT || deadline > current) && (!o.LT || deadline < current)
}

// ExpireWith is [Commands.Expire] with conditions, and reports whether the key
// was there and met them. An expiry that names no time is ErrInvalidTTL. O(1).
func (c *Commands) ExpireWith(key string, expiry Expiry, options ExpireOptions) (ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "EXPIRE", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	if err = options.check(); err != nil {
		return false, err
	}
	deadline, err := expiry.deadline(op.Now())
	if err != nil || !op.Touch(key) {
		return false, err
	}
	if current, _ := op.Deadline(key); !options.allow(current, deadline) {
		return false, nil
	}
	expireKey(&op, key, deadline)
	return true, nil
}

// expireKey gives a deadline to a key that exists, or removes the key if that is due.
func expireKey(op *keyspace.Op, key string, deadline int64) {
	if op.Due(deadline) {
		deleteKey(op, key)
		return
	}
	deadline = max(deadline, 1) // a replay stores any deadline, and 0 would mean none
	op.SetDeadline(key, deadline)
	op.Log("PEXPIREAT", key)
	op.LogInt(deadline)
	op.Notify(key, "expire")
}

// Persist removes a key's TTL, and reports whether there was one. O(1).
func (c *Commands) Persist(key string) (ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "PERSIST", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	return op.Touch(key) && persistKey(&op, key), nil
}

func persistKey(op *keyspace.Op, key string) bool {
	if deadline, _ := op.Deadline(key); deadline == expire.None {
		return false
	}
	op.SetDeadline(key, expire.None)
	op.Log("PERSIST", key)
	op.Notify(key, "persist")
	return true
}

// TTL returns the time that a key has left, up to the longest time.Duration. For
// a key that is missing or has no TTL, ok is false; [Reads.Lifetime] tells which. O(1).
func (c *Reads) TTL(key string) (ttl time.Duration, ok bool, err error) {
	life, err := c.Lifetime(key)
	return life.Deadline.Sub(life.Now), life.Expires, err
}

// ExpireTime is [Reads.TTL] as a deadline.
func (c *Reads) ExpireTime(key string) (deadline time.Time, ok bool, err error) {
	life, err := c.Lifetime(key)
	return life.Deadline, life.Expires, err
}

// Lifetime is how long a key, or a field of a hash, lives. The times are set only if it expires.
// The command is [Reads.Lifetime].
type Lifetime struct {
	Exists   bool
	Expires  bool
	Deadline time.Time // the last millisecond in which it is alive
	Now      time.Time // the store's clock as it answered, and not after Deadline
}

// Lifetime says whether a key is there, and until when. It is not an access to the key. O(1).
func (c *Reads) Lifetime(key string) (life Lifetime, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "TTL", key); err != nil {
		return Lifetime{}, err
	}
	defer op.Close(&err)
	deadline, _ := op.Deadline(key)
	return lifetimeOf(op.Probe(key), deadline, op.Now()), nil
}

func lifetimeOf(exists bool, deadline, now int64) Lifetime {
	if deadline == expire.None {
		return Lifetime{Exists: exists}
	}
	return Lifetime{true, true, time.UnixMilli(deadline), time.UnixMilli(min(now, deadline))}
}
