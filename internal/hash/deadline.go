package hash

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/keyed"
	"github.com/redkit/redkit/zset"
)

// MaxDeadline is the latest deadline that Redis gives a field, in the year 4199. A score holds it exactly.
const MaxDeadline = 1<<46 - 1

// timed is a hash in which at least one field has a deadline.
type timed struct {
	fields    store
	deadlines zset.Set
	soonest   int64 // the lowest score, which every command asks for
}

// deadlineLimits are below a sorted set's own, as a deadline is looked up, and moved, more often than it is listed.
func deadlineLimits() zset.Limits { return zset.Limits{MaxEntries: 64, MaxValue: 64} }

func (t *timed) deadline(field string) int64 {
	score, _ := t.deadlines.Score(field)
	return int64(score)
}

func (t *timed) deadlineAt(rank int) int64 {
	pair, _ := t.deadlines.At(rank)
	return int64(pair.Score)
}

// dead returns the number of fields that are dead at a time.
func (t *timed) dead(now int64) int {
	if !expire.Passed(t.soonest, now) {
		return 0
	}
	_, n := t.deadlines.RanksByScore(zset.ScoreRange{Max: float64(now - 1)})
	return n
}

func (t *timed) check() error {
	if t == nil {
		return nil
	}
	if t.deadlines.Len() == 0 || t.soonest != t.deadlineAt(0) {
		return fmt.Errorf("%d is not the soonest of %d deadlines", t.soonest, t.deadlines.Len())
	}
	for field, deadline := range t.deadlines.All() {
		if deadline < 1 || deadline > MaxDeadline || !t.fields.Contains(field) {
			return fmt.Errorf("field %.64q is missing, or its deadline %v is out of range", field, deadline)
		}
	}
	return t.deadlines.Check()
}

// At returns the hash as it is at a time: h itself or, if fields are dead by then,
// a view that hides them. A view is for reading, and is valid until h changes. O(1).
func (h *Hash) At(now int64) *Hash {
	if t := h.timed(); t != nil && expire.Passed(t.soonest, now) {
		return new(timedHash(t, now))
	}
	return h
}

// Whole returns the hash behind a view, for reading, with nothing hidden.
func (h *Hash) Whole() *Hash {
	if h.IsView() {
		return new(timedHash(h.timed(), 0))
	}
	return h
}

// IsView reports whether h comes from [Hash.At], and hides fields.
func (h *Hash) IsView() bool { return h.timed() != nil && h.overlay().now != 0 }

// Hides reports whether h is a view in which field is dead. O(1).
func (h *Hash) Hides(field string) bool { return h.IsView() && h.isDead(field) }

func (h *Hash) isDead(field string) bool {
	return expire.Passed(h.timed().deadline(field), h.overlay().now)
}

func (h *Hash) hidden() int {
	if !h.IsView() {
		return 0
	}
	return h.timed().dead(h.overlay().now)
}

// Timed reports whether any field, hidden or not, has a deadline. O(1).
func (h *Hash) Timed() bool { return h.timed() != nil }

// IfTimed returns h if it is [Hash.Timed], and otherwise nil.
func (h *Hash) IfTimed() *Hash {
	if h.timed() == nil {
		return nil
	}
	return h
}

// Deadline returns a field's deadline, or [expire.None] if it has none or is missing. O(1).
func (h *Hash) Deadline(field string) int64 {
	if t := h.timed(); t != nil {
		if deadline := t.deadline(field); !expire.Passed(deadline, h.overlay().now) {
			return deadline
		}
	}
	return expire.None
}

// Soonest returns the first deadline, or [expire.None] if no field has one. O(1), or O(log n) for a view.
func (h *Hash) Soonest() int64 {
	switch t := h.timed(); {
	case t == nil:
		return expire.None
	case h.IsView():
		return t.deadlineAt(h.hidden())
	default:
		return t.soonest
	}
}

// End returns the last deadline if every field has one, after which the whole
// hash is dead, and otherwise [expire.None]. O(log n).
func (h *Hash) End() int64 {
	if t := h.timed(); t != nil && t.deadlines.Len() == t.fields.Len() {
		return t.deadlineAt(t.deadlines.Len() - 1)
	}
	return expire.None
}

// SetDeadline changes the deadline of a field that is present, and returns the one
// before. Either may be [expire.None]. Any other is brought within 1 and [MaxDeadline]. O(log n).
func (h *Hash) SetDeadline(field string, deadline int64) (previous int64) {
	t := h.timed()
	if deadline != expire.None {
		if t == nil {
			t = &timed{fields: h.store}
			*h = timedHash(t, 0)
		}
		deadline = min(max(deadline, 1), MaxDeadline)
		// The set lets its argument escape. Without the copy, so would that of every write to a plain hash.
		result, err := t.deadlines.AddWith(strings.Clone(field), float64(deadline), zset.AddOptions{}, deadlineLimits())
		if err != nil {
			panic(err) // no field is longer than a member may be
		}
		previous = int64(result.Previous)
	} else if t != nil {
		score, _ := t.deadlines.Remove(field)
		previous = int64(score)
	}
	switch {
	case previous == deadline:
	case expire.Sooner(deadline, t.soonest):
		t.soonest = deadline
	case previous == t.soonest:
		h.findSoonest()
	}
	return previous
}

// findSoonest follows the loss of the first deadline. With the last, a hash stops being timed.
func (h *Hash) findSoonest() {
	t := h.timed()
	if t.soonest = t.deadlineAt(0); t.soonest == expire.None {
		*h = Hash{t.fields}
	}
}

// RemoveDead removes at most limit fields that are dead at now, soonest first,
// and appends their names to dst. O(log n + limit).
func (h *Hash) RemoveDead(dst []string, now int64, limit int) []string {
	t := h.timed()
	if t == nil {
		return dst
	}
	had, n := len(dst), min(limit, t.dead(now))
	dst = t.deadlines.AppendMembers(dst, 0, n, false)
	t.fields.Prefetch(dst[had:])
	for _, field := range dst[had:] {
		t.fields.Remove(field, nil)
	}
	t.deadlines.RemoveRange(0, n)
	h.findSoonest()
	return dst
}

// Fields is [Hash.All] with deadlines.
func (h *Hash) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		// In a large hash each deadline is a miss in the processor's cache, so a run of them is asked for at once.
		var names, values [16]string
		n := 0
		flush := func() bool {
			if t := h.timed(); t != nil {
				t.deadlines.Prefetch(names[:n], false, nil)
			}
			for i, name := range names[:n] {
				if !yield(Field{name, values[i], h.Deadline(name)}) {
					return false
				}
			}
			n = 0
			return true
		}
		for name, value := range h.All() {
			names[n], values[n] = name, value
			if n++; n == len(names) && !flush() {
				return
			}
		}
		flush()
	}
}

// Deadlines returns the sorted set of fields by deadline, hidden ones included, for reading only. It is nil unless [Hash.Timed].
func (h *Hash) Deadlines() *zset.Set {
	if t := h.timed(); t != nil {
		return &t.deadlines
	}
	return nil
}

// DeadlineGrowth returns an upper bound on what [Hash.HeapSize] gains from giving fields
// this deadline, apart from their values. O(fields).
func (h *Hash) DeadlineGrowth(fields []string, deadline int64) int {
	t, growth := h.timed(), 0
	if t == nil {
		t, growth = new(timed), alloc.Of[timed]()
	}
	var added, moved []zset.Pair
	for _, field := range fields {
		switch pair, had := (zset.Pair{Member: field, Score: float64(deadline)}), h.Deadline(field); had {
		case deadline:
		case expire.None:
			added = append(added, pair)
		default:
			moved = append(moved, pair)
		}
	}
	if len(added)+len(moved) == 0 {
		return 0
	}
	return growth + t.deadlines.Growth(added, moved, deadlineLimits())
}

// allTimed reports whether every field has a deadline. The live ones are then
// the last by deadline, and finding them takes no look at the dead.
func (h *Hash) allTimed() bool { return h.End() != expire.None }

// fromLast returns the field that has i later deadlines.
func (h *Hash) fromLast(i int) (field, value string) {
	t := h.timed()
	pair, _ := t.deadlines.At(t.deadlines.Len() - 1 - i)
	value, _ = t.fields.Get(pair.Member)
	return pair.Member, value
}

// live is [Hash.All] for a view, in any order.
func (h *Hash) live() iter.Seq2[string, string] {
	if !h.allTimed() {
		return h.All()
	}
	return func(yield func(field, value string) bool) {
		for i, n := 0, h.Len(); i < n && yield(h.fromLast(i)); i++ {
		}
	}
}

// drawLive picks n fields of a view. It draws and throws the dead ones back, unless
// that would take more draws than one pass over all the fields takes steps.
func (h *Hash) drawLive(n int, repeats bool, rng *rand.Rand) iter.Seq2[string, string] {
	return func(yield func(field, value string) bool) {
		live := h.Len()
		if h.Encoding() == "ziplist" || !keyed.Few(n, live) {
			var all store
			for field, value := range h.live() {
				all.Put(field, value, DefaultLimits(), nil)
			}
			if repeats {
				all.Draw(n, rng)(yield)
			} else {
				all.Sample(n, rng)(yield)
			}
			return
		}
		seen := map[string]bool{}
		for left := n; left > 0; {
			var field, value string
			if h.allTimed() {
				field, value = h.fromLast(rng.IntN(live))
			} else {
				field, value, _ = h.fields().Random(rng)
			}
			if h.isDead(field) || seen[field] {
				continue
			}
			if !yield(field, value) {
				return
			}
			left--
			seen[field] = !repeats
		}
	}
}
