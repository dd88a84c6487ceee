package aof

import (
	"bytes"
	"io"
	"math"
	"slices"
)

const readSize = 256 << 10

// window is a buffer that slides over a file. After a failed read, the file seems to end there.
type window struct {
	r      io.ReaderAt
	offset int64 // of ahead[0]
	end    int64
	ahead  []byte
	buffer []byte // what ahead is part of
	err    error
}

// left returns how much of the file is yet to be skipped.
func (w *window) left() int64 { return w.end - w.offset }

// peek returns at least the next n bytes, or all that are left. They are valid until the next call.
func (w *window) peek(n int64) []byte {
	have := len(w.ahead)
	if int64(have) >= min(n, w.left()) || w.err != nil {
		return w.ahead
	}
	size := int(min(max(n, readSize), w.left(), math.MaxInt))
	w.buffer = slices.Grow(w.buffer[:0], size)[:size]
	copy(w.buffer, w.ahead)
	got, err := w.r.ReadAt(w.buffer[have:], w.offset+int64(have))
	if w.ahead = w.buffer[:have+got]; len(w.ahead) < size {
		w.err = err
	}
	return w.ahead
}

// grow reads further, and reports whether there was more.
func (w *window) grow() bool {
	have := len(w.ahead)
	return len(w.peek(2*int64(have)+1)) > have
}

func (w *window) skip(n int) {
	w.offset += int64(n)
	w.ahead = w.ahead[n:]
}

// trimZeros moves the end before any zeros there. Whatever is whole ends in a line feed.
func (w *window) trimZeros() {
	block := make([]byte, 4096)
	for w.left() > 0 {
		block = block[:min(int64(len(block)), w.left())]
		if n, err := w.r.ReadAt(block, w.end-int64(len(block))); n < len(block) {
			w.err = err
			return
		}
		kept := len(bytes.TrimRight(block, "\x00"))
		if w.end -= int64(len(block) - kept); kept > 0 {
			return
		}
	}
}
