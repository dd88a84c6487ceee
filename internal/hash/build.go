package hash

import "github.com/redkit/redkit/zset"

// Fill is [keyed.Store.Fill], for an empty hash.
func (h *Hash) Fill(entries []string, limits Limits) error { return h.store.Fill(entries, limits) }

// AdoptDeadlines is [Hash.SetDeadline] for many fields of a hash that has no deadline yet, in one step.
// Each pair is a field and its deadline. It reorders them, and fails if one is repeated. O(n log n).
func (h *Hash) AdoptDeadlines(pairs []zset.Pair) error {
	if len(pairs) == 0 {
		return nil
	}
	for i := range pairs {
		pairs[i].Score = min(max(pairs[i].Score, 1), MaxDeadline)
	}
	deadlines, err := zset.Build(pairs, deadlineLimits())
	if err == nil {
		t := &timed{fields: h.store, deadlines: deadlines}
		t.soonest = t.deadlineAt(0)
		*h = timedHash(t, 0)
	}
	return err
}
