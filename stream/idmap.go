package stream

import (
	"slices"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// pageItems is the most items in a page. With the allocator's header, a page of deliveries fills a size class.
const pageItems = 51

// idMap is an ordered map from IDs, in pages. It is made for IDs that arrive in
// order and leave from near the front: neither searches the tree much, nor allocates often.
type idMap[V any] struct {
	pages index[page[V]]
	len   int
	bytes int // of the pages
}

// page holds the items from its floor up to the next page's. It is never empty.
type page[V any] struct {
	floor ID
	items []item[V]
}

type item[V any] struct {
	value V // first, as an empty field at the end would be padded
	id    ID
}

func pageSize[V any](room int) int {
	size := room * int(unsafe.Sizeof(item[V]{}))
	if unsafe.Sizeof(item[V]{}) == unsafe.Sizeof(ID{}) {
		return alloc.Of[page[V]]() + alloc.Size(size)
	}
	return alloc.Of[page[V]]() + alloc.Scanned(size)
}

func (m *idMap[V]) heapSize() int { return m.bytes + m.pages.heapSize() }

// search returns where id is in the page, or would go.
func (p *page[V]) search(id ID) (at int, found bool) {
	lo, hi := 0, len(p.items)
	if p.items[hi-1].id.Less(id) {
		return hi, false
	}
	for lo < hi {
		if mid := (lo + hi) / 2; p.items[mid].id.Less(id) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, p.items[lo].id == id
}

// get returns the value at id, or nil. It is valid until the map changes.
func (m *idMap[V]) get(id ID) *V {
	if p := m.pages.floor(id); p != nil {
		if at, found := p.search(id); found {
			return &p.items[at].value
		}
	}
	return nil
}

// last returns the greatest ID, or 0-0.
func (m *idMap[V]) last() ID {
	if p := m.pages.tail.value; p != nil {
		return p.items[len(p.items)-1].id
	}
	return ID{}
}

// put sets the value at id, and returns the one that was there.
func (m *idMap[V]) put(id ID, value V) (old V, found bool) {
	added := item[V]{value, id}
	p := m.pages.floor(id)
	if p == nil {
		m.len++
		m.addPage(ID{}, 1, added)
		return old, false
	}
	at, found := p.search(id)
	if found {
		old, p.items[at].value = p.items[at].value, value
		return old, true
	}
	m.len++
	switch n := len(p.items); {
	case at == pageItems && p == m.pages.tail.value:
		m.addPage(id, pageItems, added)
		return old, false
	case n == pageItems:
		const half = pageItems / 2
		upper := m.addPage(p.items[half].id, pageItems, p.items[half:]...)
		if p.items = slices.Delete(p.items, half, n); at > half {
			p, at = upper, at-half
		}
	case n == cap(p.items):
		m.resize(p, min(2*n, pageItems))
	}
	if p.items = append(p.items, added); at < len(p.items)-1 {
		copy(p.items[at+1:], p.items[at:])
		p.items[at] = added
	}
	return old, false
}

// growth returns what n more items, none before first, add to heapSize, at most.
func (m *idMap[V]) growth(n int, first ID) int {
	if n == 0 {
		return 0
	}
	// Each page that is there may grow or split once. More pages take half a page of items each.
	pages := min(n, m.pages.len()+1)
	if tail := m.pages.tail.value; tail != nil && !first.Less(tail.floor) {
		if n <= cap(tail.items)-len(tail.items) {
			return 0
		}
		pages = 1
	}
	if m.len+n > pageItems {
		pages = min(n, 2*pages+n/(pageItems/2))
	}
	return pages*pageSize[V](min(2*(m.len+n), pageItems)) + m.pages.growth(pages)
}

func (m *idMap[V]) addPage(floor ID, room int, items ...item[V]) *page[V] {
	p := &page[V]{floor, append(make([]item[V], 0, room), items...)}
	m.pages.insert(floor, p)
	m.bytes += pageSize[V](room)
	return p
}

func (m *idMap[V]) resize(p *page[V], room int) {
	m.bytes += pageSize[V](room) - pageSize[V](cap(p.items))
	p.items = append(make([]item[V], 0, room), p.items...)
}

// remove takes out id, and returns its value.
func (m *idMap[V]) remove(id ID) (old V, found bool) {
	p := m.pages.floor(id)
	if p == nil {
		return old, false
	}
	at, found := p.search(id)
	if !found {
		return old, false
	}
	old = p.items[at].value
	p.items = slices.Delete(p.items, at, at+1)
	m.len--
	switch n := len(p.items); {
	case n == 0:
		m.pages.remove(p.floor)
		m.bytes -= pageSize[V](cap(p.items))
	case n <= cap(p.items)/8:
		m.resize(p, n)
	}
	return old, true
}

// ascend yields the items from lo to hi. The map must not change meanwhile.
func (m *idMap[V]) ascend(lo, hi ID, yield func(ID, *V) bool) {
	for p := m.pages.from(lo); p != nil; p = m.pages.after(p.floor) {
		for at, _ := p.search(lo); at < len(p.items); at++ {
			if it := &p.items[at]; hi.Less(it.id) || !yield(it.id, &it.value) {
				return
			}
		}
	}
}
