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

// After expires a key once a TTL has passed. A positive TTL is rounded up to a millisecond.
func After(ttl time.Duration) Expiry { return command.After(ttl) }

// At expires a key at a time, which is rounded down to a millisecond.
func At(deadline time.Time) Expiry { return command.At(deadline) }

// KeepTTL leaves a key's expiry as it is.
func KeepTTL() Expiry { return command.KeepTTL() }
