package ziplist

// An edit at either end usually touches one short entry and the header. Each
// method here does just that when it can, and leaves the rest to splice.

// PushBack appends values. O(their size) while there is spare room, else O(size).
func (l *List) PushBack(values ...string) {
	if len(values) == 1 && l.count > 0 {
		b, f := l.bytes(), formOf(values[0])
		at, size := len(b)-1, 1+f.size
		before := at - tailOf(b)
		if before < wideMarker && size <= MaxSize-len(b) && (size <= int(l.back) || l.gather(false, size, values[0])) {
			b = l.extend(0, size)
			b[at] = byte(before)
			b[f.put(b, at+1, values[0])] = endMarker
			setTail(b, at)
			l.setCount(b, l.Len()+1)
			return
		}
	}
	l.Insert(None, values...)
}

// PushFront puts values, in the order given, before the first entry.
// O(their size) while there is spare room in front, else O(size).
func (l *List) PushFront(values ...string) {
	if len(values) == 1 && l.count > 0 {
		b, f := l.bytes(), formOf(values[0])
		size := 1 + f.size
		narrow, tail := size < wideMarker && b[headerSize] < wideMarker, tailOf(b)+size
		if narrow && size <= MaxSize-len(b) && (size <= int(l.front) || l.gather(true, size, values[0])) {
			b = l.extend(size, 0)
			b[headerSize] = 0
			b[f.put(b, headerSize+1, values[0])] = byte(size)
			setTail(b, tail)
			l.setCount(b, l.Len()+1)
			return
		}
	}
	l.Insert(l.First(), values...)
}

// DropFront removes the first entry, if any, and keeps its bytes as spare room:
// the header moves up and the other entries stay. O(1) amortized.
func (l *List) DropFront() {
	if l.count == 0 {
		return
	}
	b := l.bytes()
	_, next := payload(b, skipPrevlen(b, headerSize))
	size := next - headerSize
	if b[next] >= wideMarker || size > maxSpare-int(l.front) {
		l.splice(headerSize, next, 1, nil)
		return
	}
	tail := tailOf(b) - size
	b = l.extend(-size, 0)
	b[headerSize] = 0
	setTail(b, tail)
	l.setCount(b, l.Len()-1)
}

// DropBack removes the last entry, if any, and keeps its bytes as spare room. O(1) amortized.
func (l *List) DropBack() {
	if l.count == 0 {
		return
	}
	b := l.bytes()
	tail, end := tailOf(b), len(b)-1
	if end-tail > maxSpare-int(l.back) {
		l.splice(tail, end, 1, nil)
		return
	}
	setTail(b, tail-prevlen(b, tail))
	b = l.extend(0, tail-end)
	b[tail] = endMarker
	l.setCount(b, l.Len()-1)
}
