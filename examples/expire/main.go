// This lesson shows the two ways that a key with a TTL goes: on access, and by a sweep.
package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/expire"
)

func main() {
	lesson.Title("expire: lazy and active", `
		A key with a TTL has no timer. It has a deadline, which is just a number kept
		beside it, and nothing happens when that passes. Two mechanisms notice later.
		In this lesson time is a variable too, in milliseconds from 0.`)
	lazy()
	active()
	needles()
}

// store is a keyspace in small, made of the same parts as the real one.
type store struct {
	keys     dict.Table[entry]
	index    expire.Index
	examined int // keys that sweeps have looked at
}

type entry struct {
	key      string
	deadline int64
}

func newStore() *store {
	s := new(store)
	s.keys.Init(func(e *entry) uint64 { return dict.StableHash(e.key) })
	return s
}

// add stores a new key, at time 0.
func (s *store) add(key string, deadline int64) {
	s.keys.Insert(dict.StableHash(key), entry{key, deadline})
	s.index.Add(dict.StableHash(key), deadline, 0)
	s.index.Fit(s.keys.Len())
}

func (s *store) remove(key string) {
	s.keys.Remove(dict.StableHash(key), func(e *entry) bool { return e.key == key })
}

// get is lazy expiry.
func (s *store) get(key string, now int64) string {
	e := s.keys.Find(dict.StableHash(key), func(e *entry) bool { return e.key == key })
	switch {
	case e == nil:
		return "miss"
	case expire.Passed(e.deadline, now):
		s.remove(key)
		return "miss, and removed"
	}
	return "hit"
}

// sweep is active expiry.
func (s *store) sweep(now int64) (removed []string) {
	for s.index.HasWork(now) {
		due, ok := s.index.Pop(now)
		if !ok {
			continue
		}
		for _, e := range s.keys.AppendRange(nil, due.Lo, due.Hi) {
			s.examined++
			if expire.Passed(e.deadline, now) {
				s.remove(e.key)
				removed = append(removed, e.key)
			} else {
				s.index.Add(dict.StableHash(e.key), e.deadline, now)
			}
		}
	}
	return removed
}

func lazy() {
	lesson.Section("Lazy: check on every access", `
		Every command first compares the key's deadline with the time, so a dead key
		is never served. Both of these keys have the deadline 100.`)
	s := newStore()
	s.add("asked", 100)
	s.add("forgotten", 100)
	lesson.Figure()
	lesson.Row("%7s  %-20s %s", "time", "GET asked", "in memory")
	for _, now := range []int64{50, 100, 101, 999_999} {
		result := s.get("asked", now)
		var held []string
		for e := range s.keys.All() {
			held = append(held, e.key)
		}
		lesson.Row("%7d  %-20s %s", now, result, strings.Join(held, ", "))
	}
	lesson.Say(`The answers are right, but the key that nobody asks for never goes.`)
}

func active() {
	lesson.Section("Active: sweep for the dead", `
		So something must look for dead keys, without looking at every key. Our index
		cuts the hashes into ranges, and keeps one number for each: its bound, a time
		before which no key in it dies. Of these 64 keys, "soon" dies at 20, "later" at
		5000 and the rest after a minute. Each o is a live key, and X a dead one.`)
	s := newStore()
	for i := range 62 {
		s.add(fmt.Sprint("key:", i), 60_000+100*int64(i))
	}
	s.add("soon", 20)
	s.add("later", 5000)
	for _, now := range []int64{21, 5001} {
		s.examined = 0
		lesson.Say(fmt.Sprintf("At time %d:", now))
		draw(s, now)
		removed := s.sweep(now)
		lesson.Say(fmt.Sprintf("The sweep looks at %d keys, removes %q, and raises that bound.", s.examined, removed))
	}
	lesson.Say(`
		A bound may be too early, which costs only a wasted look. So deleting a key or
		extending its TTL needs no work in the index. To find the due ranges quickly,
		the index files them in a B-tree under a rounded time, "visit at". A range
		that is visited before it is due is filed again, more exactly.`)
}

func draw(s *store, now int64) {
	type row struct {
		expire.Bound
		visit int64
	}
	var rows []row
	for _, group := range s.index.Layout() {
		for _, bound := range group.Ranges {
			rows = append(rows, row{bound, group.Time})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return int(a.Lo>>56) - int(b.Lo>>56) })
	lesson.Figure()
	lesson.Row("%-11s  %-23s %6s  %8s", "hashes", "keys", "bound", "visit at")
	for _, r := range rows {
		keys, note := "", ""
		for _, e := range s.keys.AppendRange(nil, r.Lo, r.Hi) {
			if expire.Passed(e.deadline, now) {
				keys += "X"
			} else {
				keys += "o"
			}
		}
		if expire.Passed(r.Time, now) {
			note = "<- due"
		}
		lesson.Row("%02x.. - %02x..  %-23s %6d  %8d  %s", r.Lo>>56, r.Hi>>56, keys, r.Time, r.visit, note)
	}
}

func needles() {
	const living, dying, tick, seconds = 100_000, 1000, 100, 20
	lesson.Section("How ours differs from Redis's", `
		Redis has no index. Ten times a second it samples 20 keys that have a TTL, and
		goes on only while over a tenth of them are dead. That bounds the share of dead
		keys, but not how long one stays. Here 1000 keys die during the first second,
		among 100,000 that live on. Redis's rule is simulated; our sweep is real.`)
	s := newStore()
	var deadlines []int64
	for i := range living + dying {
		deadline := int64(3_600_000)
		if i >= living {
			deadline = int64(i - living + 1)
		}
		s.add(fmt.Sprint("key:", i), deadline)
		deadlines = append(deadlines, deadline)
	}
	redis := sampler{deadlines: deadlines, rng: rand.New(rand.NewPCG(1, 2))}
	lesson.Figure()
	lesson.Row("%8s  %21s  %21s", "", "----- sampling -----", "----- our index ----")
	lesson.Row("%8s  %10s %10s  %10s %10s", "time", "dead left", "looked at", "dead left", "looked at")
	for now := int64(tick); now <= seconds*1000; now += tick {
		redis.sweep(now)
		s.sweep(now)
		if now == 1100 || now%5000 == 0 {
			lesson.Row("%8d  %10d %10d  %10d %10d", now, len(redis.deadlines)-living, redis.examined, s.keys.Len()-living, s.examined)
		}
	}
	lesson.Say(fmt.Sprintf(`
		Sampling does little work and frees little. The index works only when a key is
		due, and takes %s bytes a key. In a redkit.DB a goroutine runs this sweep.`,
		lesson.About(float64(s.index.HeapSize())/living)))
}

// sampler follows Redis's rule for active expiry.
type sampler struct {
	deadlines []int64
	rng       *rand.Rand
	examined  int
}

func (s *sampler) sweep(now int64) {
	const sample = 20
	for dead := sample; dead > sample/10; {
		dead = 0
		for range sample {
			s.examined++
			if i, last := s.rng.IntN(len(s.deadlines)), len(s.deadlines)-1; expire.Passed(s.deadlines[i], now) {
				s.deadlines[i], s.deadlines = s.deadlines[last], s.deadlines[:last]
				dead++
			}
		}
	}
}
