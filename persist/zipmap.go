package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A zipmap, the small hash of Redis before 2.6, is:
//
//	count | length field length free value padding | ... | ff
//
// The byte free gives the size of the padding that a shrunken value left behind.
// A length of zipmapBig says that the real one follows in four bytes, and a count
// of zipmapBig that the pairs were not counted.
const zipmapBig = 254

// walkZipmap checks data and passes each field and value to yield, until that returns false.
func walkZipmap(data []byte, yield func(entry) bool) error {
	if len(data) < 2 || data[len(data)-1] != packedEnd {
		return errors.New("zipmap: it has no end mark")
	}
	count := 0
	for rest := data[1 : len(data)-1]; len(rest) > 0; count++ {
		text, size := zipmapEntry(rest, count%2 == 1)
		if size == 0 {
			return fmt.Errorf("zipmap: entry %d has a bad length", count)
		}
		if !yield(entry{bytes: text}) {
			return nil
		}
		rest = rest[size:]
	}
	if stated := int(data[0]); stated != zipmapBig && stated != count/2 {
		return fmt.Errorf("zipmap: it holds %d pairs, not the stated %d", count/2, stated)
	}
	return nil
}

// zipmapEntry decodes the field or value that starts b. Its size is 0 if it is bad.
func zipmapEntry(b []byte, isValue bool) (text []byte, size int) {
	head, length, padding := 1, uint64(b[0]), 0
	if length >= zipmapBig {
		if length == packedEnd || len(b) < 5 {
			return nil, 0
		}
		head, length = 5, uint64(binary.LittleEndian.Uint32(b[1:]))
	}
	if isValue {
		if head == len(b) {
			return nil, 0
		}
		head, padding = head+1, int(b[head])
	}
	if length+uint64(padding) > uint64(len(b)-head) {
		return nil, 0
	}
	end := head + int(length)
	return b[head:end], end + padding
}
