package redkit

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
)

// Options configures a store. The zero value is in memory and unlimited, and evicts nothing.
type Options struct {
	// MaxMemory caps the bytes of live heap that keys, values, tables, and expiry
	// and eviction records take. Zero means no cap. Outside the cap are 60 to
	// 80 KiB for the store, and 18 KiB for each further database that is used.
	MaxMemory int64
	// MaxKeys caps the keys of all databases together. Zero means no cap.
	MaxKeys int
	// Eviction chooses the keys that make room at a cap. With NoEviction, the
	// default, a write that needs room fails with ErrOutOfMemory.
	Eviction Policy
	// Protected lists the prefixes of keys that are never evicted. Victims are found
	// by walking the tables, so eviction slows as fewer of the keys are evictable.
	// The keys of job queues, which start with "redkit:queue:", are always protected.
	Protected []string

	// Dir makes the store durable: it is loaded from this directory, and kept there
	// in Redis's formats. The directory is made if need be, and locked until Close.
	Dir string
	// Fsync says when the log in Dir is forced to the disk: FsyncAlways by default.
	Fsync Fsync
	// Persistence tunes the files in Dir.
	Persistence Persistence

	// Databases is how many numbered databases there are: 16 by default, 65,536 at most.
	Databases int
	// ClusterRules refuses what a Redis Cluster would, to find it before a move. A command, transaction
	// or script whose keys are in several hash slots fails with ErrCrossSlot, and the use
	// of any database but 0 with ErrOneDatabase. Files and a primary's writes load as ever.
	ClusterRules bool
	// Limits says when a value leaves its compact encoding.
	Limits Limits

	// Clock replaces time.Now. It must be safe to call from any goroutine, and
	// must not start before 1970, as deadlines are positive Unix milliseconds.
	Clock func() time.Time
	// Logger hears of trouble in the background. The default is slog.Default().
	Logger *slog.Logger
}

// Policy decides which key leaves a full store.
type Policy = evict.Policy

// The AllKeys policies may evict any key, the Volatile ones only keys with a TTL.
const (
	NoEviction      = evict.NoEviction
	AllKeysLRU      = evict.AllKeysLRU
	AllKeysLFU      = evict.AllKeysLFU
	AllKeysRandom   = evict.AllKeysRandom
	AllKeysAdaptive = evict.AllKeysAdaptive // the best hit ratio: the one to use for a cache
	VolatileLRU     = evict.VolatileLRU
	VolatileLFU     = evict.VolatileLFU
	VolatileRandom  = evict.VolatileRandom
	VolatileTTL     = evict.VolatileTTL
)

// Limits says how large a value may be and stay in a compact encoding, which
// saves memory and costs time. Zero selects Redis's default. A negative number
// turns that encoding off, except in ListFill.
type Limits struct {
	HashEntries int // fields in a ziplist: 512
	HashValue   int // bytes in a field or a value: 64

	IntsetEntries int // integers in an intset: 512
	SetEntries    int // members in a ziplist: 128
	SetValue      int // bytes in a member: 64

	ZSetEntries int // members in a ziplist: 128
	ZSetValue   int // bytes in a member: 64

	HyperLogLogBytes int // bytes in a sparse HyperLogLog: 3,000

	// ListFill bounds a list's nodes: a number of elements, or -1 to -5 for 4, 8
	// (the default), 16, 32 or 64 KiB. As in Redis, less than -5 counts as -5.
	ListFill int
	// ListCompressDepth is how many nodes at each end of a list stay
	// uncompressed. By default none is compressed.
	ListCompressDepth int

	// These bound a stream's nodes. A negative number means no bound.
	StreamNodeEntries int // 100
	StreamNodeBytes   int // 4,096
}

func (l Limits) resolve() keyspace.Limits {
	r := keyspace.DefaultLimits()
	set := func(limit *int, wanted int) { *limit = max(0, cmp.Or(wanted, *limit)) }
	set(&r.Hash.Entries, l.HashEntries)
	set(&r.Hash.Value, l.HashValue)
	set(&r.Set.IntsetEntries, l.IntsetEntries)
	set(&r.Set.Entries, l.SetEntries)
	set(&r.Set.Value, l.SetValue)
	set(&r.ZSet.MaxEntries, l.ZSetEntries)
	set(&r.ZSet.MaxValue, l.ZSetValue)
	set(&r.HyperLogLog.SparseBytes, l.HyperLogLogBytes)
	set(&r.List.CompressDepth, l.ListCompressDepth)
	set(&r.Stream.NodeEntries, l.StreamNodeEntries)
	set(&r.Stream.NodeBytes, l.StreamNodeBytes)
	r.List.Fill = cmp.Or(l.ListFill, r.List.Fill)
	return r
}

func (o *Options) databases() int { return cmp.Or(o.Databases, 16) }

func (o *Options) newStore() (*keyspace.Store, error) {
	if o.Databases < 0 || o.Databases > keyspace.MaxDatabases {
		return nil, fmt.Errorf("Databases is %d, and must be from 1 to %d", o.Databases, keyspace.MaxDatabases) //nolint:staticcheck // a field's name
	}
	return keyspace.New(
		keyspace.Config{Databases: o.databases(), Clock: o.Clock, ClusterRules: o.ClusterRules},
		keyspace.Settings{
			MaxMemory: o.MaxMemory,
			MaxKeys:   o.MaxKeys,
			Eviction:  evict.Config{Policy: o.Eviction, Protected: o.Protected},
			Limits:    o.Limits.resolve(),
		})
}
