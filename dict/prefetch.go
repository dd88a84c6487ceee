package dict

import "runtime"

// Candidates appends the elements that [Table.Find] would offer its callback for
// these hashes. It goes through them a step at a time, so that their cache misses
// overlap: use it ahead of a run of lookups in a large table. O(hashes).
func (t *Table[E]) Candidates(dst []E, hashes []uint64) []E {
	if t.len == 0 {
		return dst
	}
	for _, hash := range hashes {
		runtime.KeepAlive(t.head(hash).tags)
	}
	for _, hash := range hashes {
		if b := t.head(hash).next; b != nil {
			runtime.KeepAlive(b.tags)
		}
	}
	for _, hash := range hashes {
		for b := t.head(hash); b != nil; b = b.next {
			for m := matches(b.tags, hash); m != 0; m &= m - 1 {
				dst = append(dst, b.slots[firstSlot(m)])
			}
		}
	}
	return dst
}
