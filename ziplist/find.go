package ziplist

import (
	"math"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// Find returns the position of the first entry that equals s, or None. It starts
// at from, which may be None, and passes over skip entries after each one that it
// compares: Find(l.First(), field, 1) searches the fields of field, value pairs. O(n).
func (l *List) Find(from Pos, s string, skip int) Pos {
	if from == None {
		return None
	}
	b, want := l.bytes(), probe{size: len(s), skip: skip}
	want.suffix, want.mask = lastWord(s)
	if mayBeInt(s) {
		want.n, want.isInt = number.ParseInt(s)
	}
	for p, wait := from.offset(), 0; ; wait = skip {
		at, end := want.scan(b, p, wait)
		if at == None || b[skipPrevlen(b, int(at))] >= int16Tag || string(b[end-len(s):end]) == s {
			return at
		}
		p = end
	}
}

// A probe is what Find can check of an entry without a call. Similar keys tend to
// differ at their end, so the last eight bytes reject nearly all text of the right size.
type probe struct {
	size, skip   int
	suffix, mask uint64
	n            int64
	isInt        bool
}

// scan passes over wait entries from p, then returns the bounds of the first entry
// that fits the probe, or None. It makes no calls, so its state stays in registers.
func (want *probe) scan(b []byte, p, wait int) (at Pos, end int) {
	for ; b[p] != endMarker; p = end {
		q := skipPrevlen(b, p)
		tag := b[q]
		var start int
		start, end = payload(b, q)
		if wait--; wait >= 0 {
			continue
		}
		wait = want.skip
		if tag >= int16Tag {
			if want.isInt && intEndingAt(b, tag, end) == want.n {
				return Pos(p), end
			}
		} else if end-start == want.size && wordEndingAt(b, end)&want.mask == want.suffix {
			return Pos(p), end
		}
	}
	return None, p
}

// lastWord returns up to eight final bytes of s, as a little-endian load that
// ends with them would see them, and a mask of the bits that they fill.
func lastWord(s string) (word, mask uint64) {
	if len(s) >= 8 {
		return wordEndingAt(view.Bytes(s), len(s)), math.MaxUint64
	}
	for i := range len(s) {
		word = word>>8 | uint64(s[i])<<56
	}
	return word, ^(math.MaxUint64 >> (8 * len(s)))
}
