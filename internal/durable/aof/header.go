package aof

import (
	"encoding/binary"
	"hash/crc32"
)

const (
	headerMark  = "#RK:"
	blankHeader = headerMark + "0000000000:00000000:000000000000:00000000\r\n"

	// HeaderSize is the size of a header, and so of a seal.
	HeaderSize = 47
)

// field is where a hexadecimal number is in a header.
type field struct{ from, to int }

var (
	lengthField = field{4, 14}
	sumField    = field{15, 23}
	syncedField = field{24, 36}
	checkField  = field{37, 45}

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func (f field) put(line []byte, n uint64) {
	for i := f.to - 1; i >= f.from; i, n = i-1, n>>4 {
		line[i] = "0123456789abcdef"[n&15]
	}
}

// get leaves it to the header's check to notice a bad digit.
func (f field) get(line []byte) (n uint64) {
	for _, c := range line[f.from:f.to] {
		n = n<<4 | uint64(c+c>>6*9)&15 // a letter has bit 6 set, and its low bits count from 1
	}
	return n
}

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

type header struct {
	length int64
	sum    uint32
	synced int64
}

// put fills in a header. Its check covers the offset, so that a header which is
// part of a value, or has been moved by bytes lost before it, does not pass.
func (h header) put(line []byte, offset int64) {
	copy(line, blankHeader)
	lengthField.put(line, uint64(h.length))
	sumField.put(line, uint64(h.sum))
	syncedField.put(line, uint64(h.synced))
	binary.BigEndian.PutUint64(line[checkField.from:], uint64(offset))
	checkField.put(line, uint64(checksum(line[lengthField.from:checkField.to])))
}

// headerReader holds the room that checking a header needs.
type headerReader struct{ expected [HeaderSize]byte }

// read reports whether b starts with a sound header, or else with one that is sound but for its mark.
func (r *headerReader) read(b []byte, offset int64) (h header, sound, unmarked bool) {
	if len(b) < HeaderSize {
		return header{}, false, false
	}
	h = header{int64(lengthField.get(b)), uint32(sumField.get(b)), int64(syncedField.get(b))}
	h.put(r.expected[:], offset)
	fits := string(b[len(headerMark):HeaderSize]) == string(r.expected[len(headerMark):])
	marked := string(b[:len(headerMark)]) == headerMark
	return h, fits && marked, fits && !marked
}

// Seal returns the seal for the end of a file of this size, all of which is synced.
func Seal(size int64) []byte {
	line := make([]byte, HeaderSize)
	header{synced: size}.put(line, size)
	return line
}
