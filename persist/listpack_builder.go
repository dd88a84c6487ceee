package persist

import (
	"encoding/binary"
	"math/bits"

	"github.com/redkit/redkit/internal/number"
)

// longStringHead is the size of what precedes a string of more than 4,095 bytes in a listpack.
const longStringHead = 5

// isDisputed reports whether servers disagree on the back-length of an entry of this size.
// It is the largest size of each width but the first, and older servers put a zero before it.
func isDisputed(size int) bool { return size == 1<<14-1 || size == 1<<21-1 || size == 1<<28-1 }

func hasDisputedBackLength(s string) bool { return isDisputed(longStringHead + len(s)) }

// listpackBuilder makes a listpack from front to back.
type listpackBuilder struct {
	data  []byte
	count int
	wide  bool // disputed back-lengths are as older servers have them
}

func (b *listpackBuilder) reset() {
	b.data, b.count = append(b.data[:0], make([]byte, listpackHeaderSize)...), 0
}

func (b *listpackBuilder) ints(numbers ...int64) {
	for _, n := range numbers {
		start := len(b.data)
		switch width := bits.Len64(uint64(n^n>>63)) + 1; {
		case n >= 0 && n < 0x80:
			b.data = append(b.data, byte(n))
		case width <= 13:
			b.data = append(b.data, 0xc0|byte(n>>8)&0x1f, byte(n))
		case width <= 32:
			size := (width + 7) / 8
			b.data = binary.LittleEndian.AppendUint32(append(b.data, 0xf1+byte(size-2)), uint32(n))[:start+1+size]
		default:
			b.data = binary.LittleEndian.AppendUint64(append(b.data, 0xf4), uint64(n))
		}
		b.endEntry(start)
	}
}

func (b *listpackBuilder) string(s string) {
	if n, ok := number.ParseInt(s); ok {
		b.ints(n)
		return
	}
	start := len(b.data)
	switch n := len(s); {
	case n < 1<<6:
		b.data = append(b.data, 0x80|byte(n))
	case n < 1<<12:
		b.data = append(b.data, 0xe0|byte(n>>8), byte(n))
	default:
		b.data = binary.LittleEndian.AppendUint32(append(b.data, 0xf0), uint32(n))
	}
	b.data = append(b.data, s...)
	b.endEntry(start)
}

// endEntry adds the back-length.
func (b *listpackBuilder) endEntry(start int) {
	size := len(b.data) - start
	shift := (bits.Len(uint(size)) - 1) / 7 * 7
	if b.wide && isDisputed(size) {
		shift += 7
	}
	b.data = append(b.data, byte(size>>shift))
	for shift > 0 {
		shift -= 7
		b.data = append(b.data, byte(size>>shift)|0x80)
	}
	b.count++
}

// finish returns the listpack, which is valid until the next reset.
func (b *listpackBuilder) finish() []byte {
	b.data = append(b.data, packedEnd)
	binary.LittleEndian.PutUint32(b.data, uint32(len(b.data)))
	binary.LittleEndian.PutUint16(b.data[4:], uint16(min(b.count, listpackUnknownCount)))
	return b.data
}
