package stream

import "fmt"

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// Check verifies the invariants, and describes the first that is broken. O(n).
func (s *Stream) Check() error {
	length, bytes, last := 0, 0, ID{}
	for key, n := range s.nodes.all {
		if key != n.base || !last.Less(n.base) {
			return corrupt("node %v is filed under %v, after entry %v", n.base, key, last)
		}
		live := 0
		for at := (slot{to: int(n.start)}); at.to < len(n.block); {
			n.decode(at.to, &at)
			e := n.entry(&at)
			if !last.Less(e.ID) || n.last.Less(e.ID) || e.Len() == 0 {
				return corrupt("entry %v follows %v in a node that ends at %v", e, last, n.last)
			}
			last = e.ID
			live++
		}
		if live == 0 || live != int(n.live) || n.given < n.live {
			return corrupt("node %v has %d entries, but counts %d of %d", n.base, live, n.live, n.given)
		}
		length, bytes = length+live, bytes+n.heapSize()
	}
	for g := range s.Groups() {
		if err := g.check(); err != nil {
			return fmt.Errorf("group %.64q: %w", g.name, err)
		}
		bytes += g.heapSize()
	}
	if length != s.length || bytes != s.bytes {
		return corrupt("%d entries in %d bytes are counted as %d in %d", length, bytes, s.length, s.bytes)
	}
	if c := s.counters; c.LastID.Less(last) || c.LastID.Less(c.MaxDeletedID) || c.EntriesAdded < int64(length) {
		return corrupt("the counters are %v with %d entries up to %v", c, length, last)
	}
	return nil
}

func (g *Group) check() error {
	if err := g.pending.check(); err != nil {
		return err
	}
	owned, bytes := 0, 0
	for c := range g.Consumers() {
		err := c.pending.check()
		c.pending.ascend(ID{}, MaxID(), func(id ID, _ *struct{}) bool {
			if d, _ := g.Delivery(id); d.Consumer != c {
				err = corrupt("%v is not pending for consumer %.64q, who has it", id, c.name)
			}
			return err == nil
		})
		if err != nil {
			return err
		}
		owned, bytes = owned+c.pending.len, bytes+c.heapSize()
	}
	if owned != g.pending.len || bytes != g.bytes {
		return corrupt("consumers have %d IDs in %d bytes, not %d in %d", owned, bytes, g.pending.len, g.bytes)
	}
	return nil
}

func (m *idMap[V]) check() error {
	count, bytes, last := 0, 0, ID{}
	for key, p := range m.pages.all {
		if key != p.floor || len(p.items) == 0 || p.items[0].id.Less(key) || count > 0 && !last.Less(key) {
			return corrupt("a page of %d from %v is filed under %v, after %v", len(p.items), p.floor, key, last)
		}
		for _, it := range p.items {
			if count > 0 && !last.Less(it.id) {
				return corrupt("pending %v follows %v", it.id, last)
			}
			count, last = count+1, it.id
		}
		bytes += pageSize[V](cap(p.items))
	}
	if count != m.len || bytes != m.bytes {
		return corrupt("%d pending IDs in %d bytes are counted as %d in %d", count, bytes, m.len, m.bytes)
	}
	return nil
}
