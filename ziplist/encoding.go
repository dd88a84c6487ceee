package ziplist

import (
	"encoding/binary"
	"math"

	"github.com/redkit/redkit/internal/number"
)

// The header is zlbytes, zltail and zllen. An empty list is a header and the end marker.
const (
	tailOffset  = 4
	countOffset = 8
	headerSize  = 10
	endMarker   = 0xFF
	emptyList   = "\x0b\x00\x00\x00\x0a\x00\x00\x00\x00\x00\xff"

	// manyEntries in zllen means that a reader has to count.
	manyEntries = math.MaxUint16
)

// A prevlen field is one byte below wideMarker, or wideMarker and four bytes.
const (
	wideMarker = 0xFE
	wideSize   = 5
	widening   = wideSize - 1
)

// The first byte of an encoding field.
const (
	str14    = 0x40 // anything below is a 6-bit length
	str32    = 0x80
	int16Tag = 0xC0 // anything below is text
	int32Tag = 0xD0
	int64Tag = 0xE0
	int24Tag = 0xF0
	tinyZero = 0xF1 // 0xF1 to 0xFD are the integers 0 to maxTiny
	int8Tag  = 0xFE

	maxTiny  = 12
	maxStr6  = 1<<6 - 1
	maxStr14 = 1<<14 - 1
)

func tailOf(b []byte) int {
	return int(binary.LittleEndian.Uint32(b[tailOffset:]))
}

func setTail(b []byte, p int) {
	binary.LittleEndian.PutUint32(b[tailOffset:], uint32(p))
}

// prevlenSize returns the width of the shortest prevlen field that holds n.
func prevlenSize(n int) int {
	if n < wideMarker {
		return 1
	}
	return wideSize
}

// skipPrevlen returns the offset of the encoding field of the entry at p.
func skipPrevlen(b []byte, p int) int {
	if b[p] < wideMarker {
		return p + 1
	}
	return p + wideSize
}

// prevlen returns the size of the entry before the one at p.
func prevlen(b []byte, p int) int {
	if b[p] < wideMarker {
		return int(b[p])
	}
	return int(binary.LittleEndian.Uint32(b[p+1:]))
}

// putPrevlen writes n at p in its shortest form and returns the offset after it.
func putPrevlen(b []byte, p, n int) int {
	if n < wideMarker {
		b[p] = byte(n)
		return p + 1
	}
	putWidePrevlen(b, p, n)
	return p + wideSize
}

func putWidePrevlen(b []byte, p, n int) {
	b[p] = wideMarker
	binary.LittleEndian.PutUint32(b[p+1:], uint32(n))
}

// intWidths holds the payload size for the low six bits of each integer tag.
var intWidths = [64]uint8{
	int8Tag % 64: 1, int16Tag % 64: 2, int24Tag % 64: 3, int32Tag % 64: 4, int64Tag % 64: 8,
}

// intWidth returns the size of the payload that follows an integer's tag.
func intWidth(tag byte) int {
	return int(intWidths[tag%64])
}

// payload returns the bounds of the payload whose encoding field is at q.
// It is kept small enough to inline.
func payload(b []byte, q int) (from, to int) {
	n := int(b[q])
	switch {
	case n < str14:
	case n >= int16Tag:
		n = int(intWidths[n%64])
	case n < str32:
		q++
		n = (n-str14)<<8 | int(b[q])
	default:
		n = int(binary.BigEndian.Uint32(b[q+1:]))
		q += 4
	}
	return q + 1, q + 1 + n
}

// skipEntry returns the offset just past the entry at p.
func skipEntry(b []byte, p int) int {
	_, to := payload(b, skipPrevlen(b, p))
	return to
}

// wordEndingAt loads the eight bytes before to. The header guarantees that many
// before the end of any entry, so one load serves payloads of every width.
func wordEndingAt(b []byte, to int) uint64 {
	return binary.LittleEndian.Uint64(b[to-8 : to])
}

// intEndingAt returns the integer with the given tag whose payload ends at to.
func intEndingAt(b []byte, tag byte, to int) int64 {
	width := intWidth(tag)
	if width == 0 {
		return int64(tag - tinyZero)
	}
	return int64(wordEndingAt(b, to)) >> (uint(64-8*width) & 63)
}

// decode returns the entry at p and the offset just past it.
func decode(b []byte, p int) (Entry, int) {
	q := skipPrevlen(b, p)
	tag := b[q]
	from, to := payload(b, q)
	if tag < int16Tag {
		return Entry{text: b[from:to:to]}, to
	}
	return Entry{n: intEndingAt(b, tag, to)}, to
}

// A form is the encoding chosen for a value.
type form struct {
	n    int64 // the integer, if tag says that it is one
	size int   // of the encoding field and the payload
	tag  byte
}

// formOf picks the shortest encoding of s.
func formOf(s string) form {
	if mayBeInt(s) {
		if n, ok := number.ParseInt(s); ok {
			tag := intTag(n)
			return form{n: n, size: 1 + intWidth(tag), tag: tag}
		}
	}
	switch {
	case len(s) <= maxStr6:
		return form{size: 1 + len(s), tag: byte(len(s))}
	case len(s) <= maxStr14:
		return form{size: 2 + len(s), tag: str14 | byte(len(s)>>8)}
	}
	return form{size: 5 + len(s), tag: str32}
}

func intTag(n int64) byte {
	switch {
	case uint64(n) <= maxTiny:
		return tinyZero + byte(n)
	case n == int64(int8(n)):
		return int8Tag
	case n == int64(int16(n)):
		return int16Tag
	case n == n<<40>>40:
		return int24Tag
	case n == int64(int32(n)):
		return int32Tag
	}
	return int64Tag
}

// put writes s, whose form is f, at q and returns the offset after it.
func (f form) put(b []byte, q int, s string) int {
	b = b[q : q+f.size]
	b[0] = f.tag
	switch {
	case f.tag < str14:
		copy(b[1:], s)
	case f.tag >= int16Tag:
		for i, n := 1, f.n; i < len(b); i, n = i+1, n>>8 {
			b[i] = byte(n)
		}
	case f.tag < str32:
		b[1] = byte(len(s))
		copy(b[2:], s)
	default:
		binary.BigEndian.PutUint32(b[1:], uint32(len(s)))
		copy(b[5:], s)
	}
	return q + f.size
}

// mayBeInt rules out most text without a call.
func mayBeInt(s string) bool {
	return len(s) > 0 && len(s) <= number.MaxIntLen && s[0] <= '9' && s[len(s)-1]-'0' <= 9
}
