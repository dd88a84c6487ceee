package command

import (
	"cmp"
	"iter"
	"strings"

	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
)

// ScanOptions narrows a scan. The zero value finds everything.
type ScanOptions struct {
	Match      string // a glob pattern for the key, field or member; empty means any
	MatchEmpty bool   // an empty Match is a pattern too, which only the empty name fits
	Count      int    // about how many elements one step looks at, matching or not; 0 means 10, or 256 in an iterator
	Type       Type   // only keys of this type; a scan of one collection ignores it
}

const (
	scanCursorCount   = 10
	scanIteratorCount = 256
)

// count returns how many elements one step looks at.
func (o *ScanOptions) count() (int, error) {
	if o.Count < 0 {
		return 0, ErrOutOfRange
	}
	return cmp.Or(o.Count, scanCursorCount), nil
}

func (o *ScanOptions) matches(name string) bool {
	return o.Match == "" && !o.MatchEmpty || glob.Match(o.Match, name)
}

// scanAll turns the cursor form of a scan into an iterator. No lock is held
// between steps, so the loop body may write. An error is the last thing yielded.
func scanAll[T any](options ScanOptions, step func(cursor uint64, options ScanOptions) (page []T, next uint64, err error)) iter.Seq2[T, error] {
	options.Count = cmp.Or(options.Count, scanIteratorCount)
	return func(yield func(T, error) bool) {
		for cursor := uint64(0); ; {
			page, next, err := step(cursor, options)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, element := range page {
				if !yield(element, nil) {
					return
				}
			}
			if cursor = next; cursor == 0 {
				return
			}
		}
	}
}

// Scan yields the keys of the database, in no order. The loop body may write. A
// key that is there throughout comes exactly once. O(keys) in all, in short steps.
func (c *Reads) Scan(options ScanOptions) iter.Seq2[string, error] {
	return scanAll(options, c.ScanPage)
}

// ScanPage is one step of [Reads.Scan]. Start with cursor 0, and go on until next
// is 0. A page can be empty before then. O(Count).
func (c *Reads) ScanPage(cursor uint64, options ScanOptions) (keys []string, next uint64, err error) {
	var op keyspace.Op
	if err = c.handle().ReadWide(&op, "SCAN"); err != nil {
		return nil, 0, err
	}
	defer op.Close(&err)
	count, err := options.count()
	if err != nil {
		return nil, 0, err
	}
	next = op.Scan(cursor, count, func(r keyspace.Record) {
		if (options.Type == "" || options.Type == r.Type()) && options.matches(r.Key) {
			keys = append(keys, r.Key)
		}
	})
	return detachKeys(keys), next, nil
}

// detachKeys replaces each key with a copy, as the store's own would keep its value alive.
func detachKeys(keys []string) []string {
	for i, key := range keys {
		keys[i] = strings.Clone(key)
	}
	return keys
}
