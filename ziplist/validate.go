package ziplist

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrCorrupt is wrapped by every error about bytes that are not a valid ziplist.
var ErrCorrupt = errors.New("ziplist: corrupt")

// FromBytes returns a list holding a copy of b, after checking every field of
// it. It is safe on any input. O(len(b)).
func FromBytes(b []byte) (List, error) {
	n, err := validate(b)
	if err != nil || n == 0 {
		return List{}, err
	}
	var l List
	l.adopt(b, 0)
	l.setCount(l.bytes(), n)
	return l, nil
}

// Borrow is FromBytes without the copy. The list is for reading only, and b must
// not change while it is in use. O(len(b)).
func Borrow(b []byte) (List, error) {
	n, err := validate(b)
	if err != nil {
		return List{}, err
	}
	return List{start: &b[0], count: uint32(n)}, nil
}

// Check verifies the list's invariants. O(n).
func (l *List) Check() error {
	n, err := validate(l.encoded())
	if err == nil && n != l.Len() {
		return corrupt("%d entries, but Len is %d", n, l.Len())
	}
	return err
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// validate returns the number of entries in b, or the first fault in it.
func validate(b []byte) (int, error) {
	if len(b) < EmptySize || len(b) > MaxSize {
		return 0, corrupt("size %d is outside %d to %d", len(b), EmptySize, MaxSize)
	}
	if size := binary.LittleEndian.Uint32(b); size != uint32(len(b)) {
		return 0, corrupt("header claims %d bytes of %d", size, len(b))
	}
	end := len(b) - 1
	if b[end] != endMarker {
		return 0, corrupt("no end marker")
	}
	n, last, p := 0, headerSize, headerSize
	for ; p < end; n++ {
		q := skipPrevlen(b, p)
		if b[p] == endMarker || q >= end {
			return 0, corrupt("entry at offset %d is cut short", p)
		}
		if b[q] >= str14 && !validEncoding(b[q:end]) {
			return 0, corrupt("bad encoding field at offset %d", q)
		}
		_, next := payload(b, q)
		if next > end {
			return 0, corrupt("entry at offset %d runs past the end", p)
		}
		if claimed := prevlen(b, p); claimed != p-last {
			return 0, corrupt("entry at offset %d has prevlen %d, want %d", p, uint32(claimed), p-last)
		}
		last, p = p, next
	}
	if tail := tailOf(b); tail != last {
		return 0, corrupt("header puts the last entry at offset %d, want %d", uint32(tail), last)
	}
	if claimed := int(binary.LittleEndian.Uint16(b[countOffset:])); claimed != n && claimed != manyEntries {
		return 0, corrupt("header claims %d entries of %d", claimed, n)
	}
	return n, nil
}

// validEncoding reports whether rest starts with a whole encoding field that
// payload can read without overflow.
func validEncoding(rest []byte) bool {
	switch tag := rest[0]; {
	case tag < str32:
		return len(rest) >= 2
	case tag < int16Tag:
		return len(rest) >= 5 && binary.BigEndian.Uint32(rest[1:]) <= uint32(len(rest)-5)
	case tag < int24Tag:
		return tag&0x0F == 0
	default:
		return tag != endMarker
	}
}
