package redkit

import (
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/layout"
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

// Layout is how a key is stored. It prints as a diagram, and package [layout] has its parts.
type Layout = layout.Key

// LayoutOptions are the options of LayoutWith.
type LayoutOptions = layout.Options

// MaxRandomRepeats is the most elements that a negative count may ask of SRandMemberN, HRandFieldN and ZRandMemberN.
const MaxRandomRepeats = command.MaxRandomRepeats

// The causes that the commands on keys have.
var (
	ErrSameKey    = command.ErrSameKey    // the source and the destination are the same
	ErrNotTracked = command.ErrNotTracked // the eviction policy keeps no idle time, or no frequency
)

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

// ExpiresInMillis is [ExpiresIn] for a TTL that may be past the 292 years of a time.Duration.
func ExpiresInMillis(ttl int64) Expiry { return command.ExpiresInMillis(ttl) }

// ExpiresAt expires a key at a time, which is rounded down to a millisecond.
func ExpiresAt(deadline time.Time) Expiry { return command.ExpiresAt(deadline) }

// KeepTTL leaves a key's expiry as it is.
func KeepTTL() Expiry { return command.KeepTTL() }
