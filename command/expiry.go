package command

import (
	"math"
	"time"

	"github.com/redkit/redkit/expire"
)

// Expiry says when a key is to expire. The zero value means never.
type Expiry struct {
	kind   expiryKind
	millis int64
}

type expiryKind uint8

const (
	expiryNone expiryKind = iota
	expiryKeep
	expiryRelative
	expiryAbsolute
	expiryOutOfRange
)

// ExpiresIn expires a key once a TTL has passed. A positive TTL is rounded up to a millisecond.
func ExpiresIn(ttl time.Duration) Expiry { return ExpiresInMillis(ceilMillis(ttl)) }

// ExpiresInMillis is [ExpiresIn] for a TTL that may be past the 292 years of a time.Duration.
func ExpiresInMillis(ttl int64) Expiry { return Expiry{expiryRelative, ttl} }

// ExpiresAt expires a key at a time, which is rounded down to a millisecond.
func ExpiresAt(deadline time.Time) Expiry {
	if deadline.Before(time.UnixMilli(math.MinInt64)) || deadline.After(time.UnixMilli(math.MaxInt64)) {
		return Expiry{kind: expiryOutOfRange}
	}
	return Expiry{expiryAbsolute, deadline.UnixMilli()}
}

// KeepTTL leaves a key's expiry as it is.
func KeepTTL() Expiry { return Expiry{kind: expiryKeep} }

func ceilMillis(ttl time.Duration) int64 {
	if ttl <= 0 {
		return ttl.Milliseconds()
	}
	return (ttl - 1).Milliseconds() + 1
}

// deadline returns the Unix milliseconds that e names, which may be in the past.
func (e Expiry) deadline(now int64) (int64, error) {
	switch {
	case e.kind == expiryAbsolute:
		return e.millis, nil
	case e.kind == expiryRelative && e.millis <= math.MaxInt64-now:
		return now + e.millis, nil
	}
	return 0, ErrInvalidTTL
}

// forString is deadline on the stricter terms of SET and GETEX. It returns expire.None if e names no time.
func (e Expiry) forString(now int64) (int64, error) {
	switch {
	case e.kind == expiryNone, e.kind == expiryKeep:
		return expire.None, nil
	case e.millis <= 0:
		return 0, ErrInvalidTTL
	}
	return e.deadline(now)
}
