package redkit

import (
	"time"

	"github.com/redkit/redkit/command"
)

// The arguments and results of the commands on keys of any type.
type (
	Type          = command.Type          // the type of a key's value
	ScanOptions   = command.ScanOptions   // what narrows a scan
	CopyOptions   = command.CopyOptions   // the flags of CopyWith
	Expiry        = command.Expiry        // when a key is to expire; the zero value means never
	ExpireOptions = command.ExpireOptions // the conditions of ExpireWith
	Lifetime      = command.Lifetime      // whether a key is there, and until when
)

// The types of value.
const (
	TypeNone   = command.TypeNone // a missing key
	TypeString = command.TypeString
	TypeList   = command.TypeList
	TypeHash   = command.TypeHash
	TypeSet    = command.TypeSet
	TypeZSet   = command.TypeZSet
)

// ExpiresIn expires a key once a TTL has passed. A positive TTL is rounded up to a millisecond.
func ExpiresIn(ttl time.Duration) Expiry { return command.ExpiresIn(ttl) }

// ExpiresAt expires a key at a time, which is rounded down to a millisecond.
func ExpiresAt(deadline time.Time) Expiry { return command.ExpiresAt(deadline) }

// KeepTTL leaves a key's expiry as it is.
func KeepTTL() Expiry { return command.KeepTTL() }
