package expire

import "fmt"

// Group is the ranges that the sweep looks at, at one time.
type Group struct {
	Time   int64
	Ranges []Bound
}

// Bound is a range, and a time no later than any deadline in it.
type Bound struct {
	Range
	Time int64
}

// Layout returns the groups, soonest first. O(ranges).
func (x *Index) Layout() []Group {
	var groups []Group
	if x.ranges == 0 {
		return nil
	}
	x.groups.Ascend(func(g group) bool {
		out := Group{Time: g.time}
		for i := x.links[g.link].next; i != g.link; i = x.links[i].next {
			out.Ranges = append(out.Ranges, Bound{x.hashesOf(i), x.links[i].time})
		}
		groups = append(groups, out)
		return true
	})
	return groups
}

// Covers reports whether a sweep will find the key with this hash and deadline in time. O(1).
func (x *Index) Covers(hash uint64, deadline int64) bool {
	return deadline == None || x.ranges != 0 && !Sooner(deadline, x.links[x.rangeOf(hash)].time)
}

// Check verifies the invariants, but for the one that [Index.Covers] checks for each key. O(ranges).
func (x *Index) Check() error {
	unfiled := 0
	for _, l := range x.links[:x.ranges] {
		if l.time != None {
			unfiled++
		}
	}
	for _, g := range x.Layout() {
		if len(g.Ranges) == 0 {
			return fmt.Errorf("expire: the group at %d is empty", g.Time)
		}
		for _, b := range g.Ranges {
			if g.Time-1 > b.Time {
				return fmt.Errorf("expire: the bound %d waits until %d", b.Time, g.Time)
			}
		}
		unfiled -= len(g.Ranges)
	}
	if unfiled != 0 {
		return fmt.Errorf("expire: %d ranges are in no group", unfiled)
	}
	return nil
}
