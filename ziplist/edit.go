package ziplist

import "encoding/binary"

// Insert puts values before the entry at p, or at the end if p is None, in one
// move. It returns the position of the first of them. O(size).
func (l *List) Insert(p Pos, values ...string) Pos {
	if len(values) == 0 {
		return p
	}
	if l.start == nil {
		size, _ := measure(0, values)
		l.adopt(l.encoded(), size)
	}
	at := l.zlbytes() - 1
	if p != None {
		at = p.offset()
	}
	l.splice(at, at, 0, values)
	return Pos(at)
}

// Replace sets the entry at p to s; p stays valid. O(len(s)) if the encoded size
// stays the same, else O(size).
func (l *List) Replace(p Pos, s string) {
	b := l.bytes()
	q := skipPrevlen(b, p.offset())
	_, end := payload(b, q)
	if f := formOf(s); f.size == end-q && !l.holds(s) {
		f.put(b, q, s)
		return
	}
	l.splice(int(p), end, 1, []string{s})
	l.shrink()
}

// Delete removes n entries starting at p, or as many as there are, and returns
// the position of the entry that followed them, or None. O(size).
func (l *List) Delete(p Pos, n int) Pos {
	if p == None || n <= 0 {
		return p
	}
	end, removed := skipEntries(l.bytes(), p.offset(), n)
	l.splice(int(p), end, removed, nil)
	next := posAt(l.bytes(), int(p))
	l.shrink()
	return next
}

// DeleteAt removes n entries starting at index i, or as many as there are. O(size).
func (l *List) DeleteAt(i, n int) {
	l.Delete(l.Index(i), n)
}

// Split removes the entries from p on and returns them as a new list. O(size).
func (l *List) Split(p Pos) List {
	var rest List
	if p != None {
		b := l.bytes()
		end, n := skipEntries(b, p.offset(), l.Len())
		rest.appendEntries(b, int(p), n)
		l.splice(int(p), end, n, nil)
		l.shrink()
	}
	return rest
}

// Merge appends a copy of the entries of other. O(size of both).
func (l *List) Merge(other *List) {
	if other.count == 0 {
		return
	}
	if other.start == l.start {
		c := other.Clone()
		other = &c
	}
	l.appendEntries(other.bytes(), headerSize, other.Len())
}

// appendEntries appends the last n entries of the list src, which start at p.
func (l *List) appendEntries(src []byte, p, n int) {
	q := skipPrevlen(src, p)
	if l.start == nil {
		l.adopt(l.encoded(), len(src)-q)
	}
	b := l.bytes()
	at := len(b) - 1
	before := sizeBefore(b, at)
	b = l.resize(at, at, prevlenSize(before)+len(src)-1-q)
	copy(b[putPrevlen(b, at, before):], src[q:])
	l.setCount(b, l.Len()+n)
	l.relink(b, at, len(src)-tailOf(src), n == 1)
}

// measure returns the bytes that values take after an entry of size before, and
// the size of the entry that then comes last.
func measure(before int, values []string) (total, last int) {
	last = before
	for _, v := range values {
		if len(v) > MaxSize-total {
			panic(tooLarge)
		}
		last = prevlenSize(last) + formOf(v).size
		total += last
	}
	return total, last
}

// sizeBefore returns the size of the entry that ends at p, or 0 if none does.
func sizeBefore(b []byte, p int) int {
	if p == len(b)-1 {
		return p - tailOf(b)
	}
	return prevlen(b, p)
}

func (l *List) setCount(b []byte, n int) {
	l.count = uint32(n)
	binary.LittleEndian.PutUint16(b[countOffset:], uint16(min(n, manyEntries)))
}

// splice replaces the removed entries in the bytes [from, to) with values.
func (l *List) splice(from, to, removed int, values []string) {
	values = l.detach(values)
	b := l.bytes()
	before := sizeBefore(b, from)
	size, last := measure(before, values)

	// The entry that follows needs a new prevlen, which may differ in width,
	// so that field is replaced along with the entries.
	atEnd, tail := to == len(b)-1, tailOf(b)
	beforeTail, tailFromEnd := to == tail, len(b)-tail
	if !atEnd {
		to = skipPrevlen(b, to)
		size += prevlenSize(last)
	}
	b = l.resize(from, to, size)
	l.setCount(b, l.Len()-removed+len(values))

	p := from
	for _, v := range values {
		end := formOf(v).put(b, putPrevlen(b, p, before), v)
		before, p = end-p, end
	}
	if atEnd {
		setTail(b, p-last)
		return
	}
	putPrevlen(b, p, last)
	l.relink(b, p, tailFromEnd, beforeTail)
}

// relink repairs the list after the entry at p has had its prevlen rewritten.
// Unless that entry is the last, the last one is tailFromEnd bytes from the end.
func (l *List) relink(b []byte, p, tailFromEnd int, isLast bool) {
	if isLast {
		setTail(b, p)
		return
	}
	setTail(b, len(b)-tailFromEnd)
	next := skipEntry(b, p)
	if prevlen(b, next) != next-p {
		l.cascade(next, next-p)
	}
}

// cascade stores size in the prevlen at p. If that field has to widen, its entry
// grows, so the next field may have to widen too, and so on. One pass finds where
// this stops and a second moves each entry once, which keeps the cost linear.
//
// A wide field is never narrowed here, or edits could make the run flap.
func (l *List) cascade(p, size int) {
	b := l.bytes()
	stop, last, widened := p, p, 0
	for size >= wideMarker && b[stop] < wideMarker {
		last, stop = stop, skipEntry(b, stop)
		size = stop - last + widening
		widened++
	}
	growth := widened * widening
	tail := tailOf(b) + growth
	b = l.resize(stop, stop, growth)
	switch at := stop + growth; b[at] {
	case endMarker:
		tail -= widening // the last entry grew, which does not move its own start
	case wideMarker:
		putWidePrevlen(b, at, size)
	default:
		b[at] = byte(size)
	}
	setTail(b, tail)

	// Back to front, so that no entry lands on one that has yet to move. Each
	// follows an entry that has grown by one widening, the first included.
	for ; growth > 0; growth -= widening {
		before := int(b[last])
		copy(b[last+1+growth:], b[last+1:stop])
		putWidePrevlen(b, last+growth-widening, before+widening)
		last, stop = last-before, last
	}
}
