package suite

import (
	"time"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// batch is how many operations a structure does between two looks at the clock, and thus how
// many elements it gains before they are taken out again.
const batch = 64

// structureSuite plans a structure's operations at a small and a large size.
func structureSuite(name, title string, ops ...string) harness.Suite {
	full := harness.Plan{Sizes: []int{1_000, 1_000_000}, Ops: ops, Rounds: 12, Length: 30 * time.Millisecond}
	return harness.Suite{
		Name: name, Title: title, Metrics: []harness.Metric{harness.Throughput, harness.Memory},
		Full: full, Quick: full.With(harness.Plan{Sizes: []int{1_000, 100_000}, Rounds: 8, Length: 10 * time.Millisecond}),
	}
}

// operation is done on elements in a random order, and says whether the answer was right.
// Element number id has the key of that id.
type operation struct {
	absent   bool // it is given keys that the structure does not hold
	do, undo func(key string, id int) bool
}

// structure is a fixture that keeps its size and contents, as each change is undone off the clock.
type structure struct {
	ops             map[string]operation
	footprint       harness.Footprint
	ids             []uint32
	present, absent workload.Keys
	next            int
}

func openStructure[T any](library Library[T], size int, add func(t T, key string, id int), ops func(T) map[string]operation) (harness.Fixture, error) {
	// The sequence is too long for a branch predictor to learn, and its first pass only fills.
	ids := workload.Shuffled(size, 1+max(1, 1<<16/size))
	made, footprint, err := fill(library, Spec{}, size, func(t T) {
		for _, id := range ids[:size] {
			add(t, workload.Key(int(id)), int(id))
		}
	})
	if err != nil {
		return nil, err
	}
	s := &structure{ops: ops(made), footprint: footprint, ids: ids[size:], present: workload.Render(ids[size:])}
	beyond := make([]uint32, len(s.ids))
	for i, id := range s.ids {
		beyond[i] = id + uint32(size)
	}
	s.absent = workload.Render(beyond)
	return s, nil
}

func (s *structure) Round(r harness.Round) (harness.Sample, error) {
	op, keys := s.ops[r.Op], s.present
	if op.absent {
		keys = s.absent
	}
	var wrong int64
	var first int
	apply := func(f func(string, int) bool) {
		for i := first; i < s.next; i++ {
			if !f(keys.At(i), int(s.ids[i])) {
				wrong++
			}
		}
	}
	loop := harness.Loop{Batch: batch, Step: func(_, n int) {
		// A batch stays within one pass, so that it has no element twice.
		if left := r.Size - s.next%r.Size; left < n {
			s.next += left
		}
		first = s.next % len(s.ids)
		s.next = first + n
		apply(op.do)
	}}
	if op.undo != nil {
		loop.Undo = func() { apply(op.undo) }
	}
	sample := loop.Time(r.Length)
	sample.Footprint, sample.Wrong = s.footprint, wrong
	return sample, nil
}

// Map is a hash table.
type Map interface {
	Get(key string) (value int, ok bool)
	Set(key string, value int)
	Delete(key string)
}

// Maps measures lookups that hit and that miss, overwrites, inserts and deletes.
func Maps(libraries ...Library[Map]) harness.Suite {
	s := structureSuite("dict", "Hash tables from string to int", "hit", "miss", "overwrite", "insert", "delete")
	return with(s, libraries, func(library Library[Map], data harness.Data) (harness.Fixture, error) {
		return openStructure(library, data.Size, Map.Set, func(m Map) map[string]operation {
			holds := func(key string, want int) bool { value, ok := m.Get(key); return ok && value == want }
			lacks := func(key string, _ int) bool { _, ok := m.Get(key); return !ok }
			change := func(key string, id int) bool { m.Set(key, id+1); return true }
			remove := func(key string, _ int) bool { m.Delete(key); return true }
			// A restored key gets its own allocation again, or comparing it would stop missing the cache.
			restore := func(_ string, id int) bool { m.Set(workload.Key(id), id); return true }
			changed := func(key string, id int) bool { return holds(key, id+1) }
			return map[string]operation{
				"hit":       {do: holds},
				"miss":      {do: lacks, absent: true},
				"overwrite": {do: change, undo: both(changed, restore)},
				"insert":    {do: change, undo: both(changed, remove), absent: true},
				"delete":    {do: remove, undo: both(lacks, restore)},
			}
		})
	})
}

// both does one thing and then another, whatever the first answers.
func both(first, second func(string, int) bool) func(string, int) bool {
	return func(key string, id int) bool {
		ok := first(key, id)
		return second(key, id) && ok
	}
}

// SortedSet orders unique members by score.
type SortedSet interface {
	// Add inserts a member, or changes its score.
	Add(member string, score float64)
	Remove(member string)
	Score(member string) (score float64, ok bool)
	Rank(member string) (rank int, ok bool)
	// Range appends the members of rank lo up to, but without, hi.
	Range(dst []string, lo, hi int) []string
}

// SortedSets measures adding a member, moving one far, ranking one, and reading ten from a rank.
func SortedSets(libraries ...Library[SortedSet]) harness.Suite {
	s := structureSuite("zset", "Sorted sets", "rank", "range", "add", "update")
	return with(s, libraries, func(library Library[SortedSet], data harness.Data) (harness.Fixture, error) {
		// A member's score, and thus its rank, is its id.
		add := func(z SortedSet, member string, id int) { z.Add(member, float64(id)) }
		return openStructure(library, data.Size, add, func(z SortedSet) map[string]operation {
			elsewhere := func(id int) float64 { return float64(workload.Scatter(uint64(id))*uint64(data.Size)>>32) + 0.5 }
			put := func(member string, id int) bool { z.Add(member, elsewhere(id)); return true }
			isPut := func(member string, id int) bool { score, ok := z.Score(member); return ok && score == elsewhere(id) }
			members := make([]string, 0, 10)
			return map[string]operation{
				"rank": {do: func(member string, id int) bool { rank, ok := z.Rank(member); return ok && rank == id }},
				"range": {do: func(member string, id int) bool {
					end := min(id+cap(members), data.Size)
					got := z.Range(members, id, end)
					return len(got) == end-id && got[0] == member
				}},
				"add":    {do: put, undo: both(isPut, func(member string, _ int) bool { z.Remove(member); return true }), absent: true},
				"update": {do: put, undo: both(isPut, func(_ string, id int) bool { add(z, workload.Key(id), id); return true })},
			}
		})
	})
}

// Index orders pairs of score and member, and cannot find a member without its score.
type Index interface {
	Insert(score float64, member string)
	Delete(score float64, member string) bool
	// Find reports whether the pair is there. An index with ranks works out the pair's rank too.
	Find(score float64, member string) bool
}

// Indexes measures inserts and searches.
func Indexes(libraries ...Library[Index]) harness.Suite {
	s := structureSuite("skiplist", "Ordered indexes", "find", "insert")
	s.Note = "To find a pair, the skiplist also computes its rank, which google/btree cannot."
	return with(s, libraries, func(library Library[Index], data harness.Data) (harness.Fixture, error) {
		add := func(x Index, member string, id int) { x.Insert(float64(id), member) }
		return openStructure(library, data.Size, add, func(x Index) map[string]operation {
			return map[string]operation{
				"find": {do: func(member string, id int) bool { return x.Find(float64(id), member) }},
				"insert": {
					do:   func(member string, id int) bool { x.Insert(float64(id)+0.5, member); return true },
					undo: func(member string, id int) bool { return x.Delete(float64(id)+0.5, member) }, absent: true,
				},
			}
		})
	})
}
