package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/redkit/redkit/persist"
)

// tally adds up keys. Bytes are those of names and contents as a client sees
// them, with eight for a score and sixteen for an ID, so they
// depend on no encoding or compression.
type tally struct {
	Keys     int64 `json:"keys"`
	Expiring int64 `json:"expiring"`
	Elements int64 `json:"elements"` // a string is one
	Bytes    int64 `json:"bytes"`

	ExpiringFields int64 `json:"expiring_fields,omitzero"`
}

func (t *tally) add(other tally) {
	t.Keys += other.Keys
	t.Expiring += other.Expiring
	t.Elements += other.Elements
	t.Bytes += other.Bytes
	t.ExpiringFields += other.ExpiringFields
}

type databaseTally struct {
	DB int `json:"db"`
	tally
}

type typeTally struct {
	Type     string `json:"type"`
	Encoding string `json:"encoding"`
	tally
}

type ttlTally struct {
	TTL string `json:"ttl"`
	tally
}

type bigKey struct {
	DB       int       `json:"db"`
	Key      jsonBytes `json:"key"`
	Type     string    `json:"type"`
	Elements int64     `json:"elements"`
	Bytes    int64     `json:"bytes"`
}

// ttlBands divides the time that keys have left. Each band ends before its limit.
var ttlBands = [...]struct {
	name  string
	limit time.Duration
}{
	{"expired", 0},
	{"under a minute", time.Minute},
	{"under an hour", time.Hour},
	{"under a day", 24 * time.Hour},
	{"under a week", 7 * 24 * time.Hour},
	{"under 30 days", 30 * 24 * time.Hour},
	{name: "longer"},
	{name: "none"},
}

const (
	bandLonger = len(ttlBands) - 2
	bandNone   = len(ttlBands) - 1
)

// census counts keys, in memory that does not grow with their number.
type census struct {
	now int64 // Unix milliseconds
	top int   // how many of the biggest keys to report

	databases map[int]*databaseTally
	last      *databaseTally // a file keeps a database's keys together
	types     [][]tally      // by type and encoding
	ttls      [len(ttlBands)]tally
	libraries int64

	biggest []bigKey // candidates, up to twice as many as top
	floor   int64    // a key of this size or less is none
}

func newCensus(now time.Time, top int) *census {
	return &census{now: now.UnixMilli(), top: top, databases: map[int]*databaseTally{}, floor: -1}
}

func (c *census) add(r *persist.Record) error {
	t, err := measure(r)
	if err != nil {
		return err
	}
	c.database(r.DB).add(t)
	at(at(&c.types, int(r.Type)), int(r.Encoding)).add(t)
	c.ttls[c.band(r.Meta)].add(t)
	if t.Bytes > c.floor {
		c.biggest = append(c.biggest, bigKey{r.DB, jsonBytes(r.Key), r.Type.String(), t.Elements, t.Bytes})
		if len(c.biggest)/2 >= c.top {
			c.rank()
		}
	}
	return nil
}

func measure(r *persist.Record) (tally, error) {
	t := tally{Keys: 1, Bytes: int64(len(r.Key))}
	if r.Meta.HasExpiry {
		t.Expiring = 1
	}
	if r.Type == persist.String {
		t.Elements = 1
		t.Bytes += int64(len(r.Value))
		return t, nil
	}
	for e := range r.Entries() {
		t.Elements++
		t.Bytes += 16
		for _, text := range e.Pairs {
			t.Bytes += int64(len(text))
		}
	}
	for e, err := range r.Elements() {
		if err != nil {
			return t, err
		}
		t.Elements++
		t.Bytes += int64(len(e.Member)) + int64(len(e.Value))
		if e.ExpireAt != 0 {
			t.ExpiringFields++
		}
	}
	if r.Type == persist.SortedSet {
		t.Bytes += 8 * t.Elements
	}
	return t, nil
}

// at returns an element of a slice that grows to have it.
func at[T any](s *[]T, i int) *T {
	if i >= len(*s) {
		*s = append(*s, make([]T, i+1-len(*s))...)
	}
	return &(*s)[i]
}

func (c *census) database(number int) *databaseTally {
	if c.last == nil || c.last.DB != number {
		c.last = cmp.Or(c.databases[number], &databaseTally{DB: number})
		c.databases[number] = c.last
	}
	return c.last
}

func (c *census) band(meta persist.Meta) int {
	if !meta.HasExpiry {
		return bandNone
	}
	for i := range bandLonger {
		if meta.ExpireAt < c.now+ttlBands[i].limit.Milliseconds() {
			return i
		}
	}
	return bandLonger
}

// rank keeps the biggest candidates, in order. Of two with one size, the earlier wins.
func (c *census) rank() {
	slices.SortStableFunc(c.biggest, func(a, b bigKey) int { return cmp.Compare(b.Bytes, a.Bytes) })
	if len(c.biggest) >= c.top {
		c.biggest, c.floor = slices.Delete(c.biggest, c.top, len(c.biggest)), math.MaxInt64
		if c.top > 0 {
			c.floor = c.biggest[c.top-1].Bytes
		}
	}
}

// summary is what a census has found.
type summary struct {
	tally
	Libraries int64            `json:"libraries,omitzero"`
	Databases []*databaseTally `json:"databases"`
	Types     []typeTally      `json:"types"`
	TTLsAt    time.Time        `json:"ttls_at"`
	TTLs      []ttlTally       `json:"ttls"`
	Biggest   []bigKey         `json:"biggest"`
}

func (c *census) summary() summary {
	c.rank()
	// An empty list is [] in JSON, and a nil one null.
	s := summary{Databases: []*databaseTally{}, Types: []typeTally{}, Biggest: append([]bigKey{}, c.biggest...)}
	s.TTLsAt, s.Libraries = time.UnixMilli(c.now).UTC(), c.libraries
	for _, number := range slices.Sorted(maps.Keys(c.databases)) {
		s.Databases = append(s.Databases, c.databases[number])
		s.add(c.databases[number].tally)
	}
	for typ, encodings := range c.types {
		for encoding, t := range encodings {
			if t.Keys > 0 {
				s.Types = append(s.Types, typeTally{persist.Type(typ).String(), persist.Encoding(encoding).String(), t})
			}
		}
	}
	for i, t := range c.ttls {
		s.TTLs = append(s.TTLs, ttlTally{ttlBands[i].name, t})
	}
	return s
}
