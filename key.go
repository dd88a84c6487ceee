package redkit

import (
	"time"

	"github.com/redkit/redkit/command"
)

// Type is the type of a key's value.
type Type = command.Type

// ScanOptions are what narrow a scan.
type ScanOptions = command.ScanOptions

// CopyOptions are the flags of CopyWith.
type CopyOptions = command.CopyOptions

// Expiry is when a key is to expire; the zero value means never.
type Expiry = command.Expiry

// ExpireOptions are the conditions of ExpireWith.
type ExpireOptions = command.ExpireOptions

// Lifetime is whether a key is there, and until when.
type Lifetime = command.Lifetime

// The types of value.
const (
	TypeNone   = command.TypeNone // a missing key
	TypeString = command.TypeString
	TypeList   = command.TypeList
	TypeHash   = command.TypeHash
	TypeSet    = command.TypeSet
	TypeZSet   = command.TypeZSet
	TypeStream = command.TypeStream
)

// ExpiresIn expires a key once a TTL has passed. A positive TTL is rounded up to a millisecond.
func ExpiresIn(ttl time.Duration) Expiry { return command.ExpiresIn(ttl) }

// ExpiresAt expires a key at a time, which is rounded down to a millisecond.
func ExpiresAt(deadline time.Time) Expiry { return command.ExpiresAt(deadline) }

// KeepTTL leaves a key's expiry as it is.
func KeepTTL() Expiry { return command.KeepTTL() }
