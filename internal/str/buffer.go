package str

import (
	"strings"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/sds"
)

// Buffer is a string that is edited in place. It lends its bytes out as Go
// strings, and copies itself before it would change one that it has lent.
// Appending changes none, so a string that only grows is never copied for that.
//
// A long buffer that has had any other edit, such as a bitmap, gives out copies
// instead. Then a read costs what it returns, and a write what it changes.
type Buffer struct {
	bytes   sds.String
	lent    int32 // how many bytes, from the start, are out as strings
	patched bool  // it has had an edit that was not an append
}

// maxPatchedLoan is the most that a patched buffer lends, and so copies for a small edit.
const maxPatchedLoan = 4 << 10

// NewBuffer copies text into a buffer that can reach a length of room without growing.
// It panics if either is past MaxLen.
func NewBuffer(text string, room int) *Buffer {
	b := new(Buffer)
	must(b.bytes.Grow(max(room, len(text))))
	must(b.bytes.Append(text))
	return b
}

// must guards against a caller that has not checked a length against MaxLen.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// BufferSize returns at least the HeapSize of a buffer with this much room.
func BufferSize(room int) int {
	const header = 9
	return alloc.Size(header + room)
}

// Lend returns the content as a string that never changes. It counts as a write to b.
func (b *Buffer) Lend() string {
	if b.patched && b.Len() > maxPatchedLoan {
		return strings.Clone(b.Peek())
	}
	b.lent = max(b.lent, int32(b.Len()))
	return b.Peek()
}

// Peek returns the content, which is valid until the next edit.
func (b *Buffer) Peek() string { return view.String(b.bytes.Bytes()) }

// Len returns the number of bytes.
func (b *Buffer) Len() int { return b.bytes.Len() }

// HeapSize returns the heap bytes of the content and its spare room.
func (b *Buffer) HeapSize() int { return b.bytes.HeapSize() }

// Layout describes the sds.
func (b *Buffer) Layout() sds.Layout { return b.bytes.Layout() }

// Clone returns an independent copy with the same spare room, so that it grows as b would.
func (b *Buffer) Clone() *Buffer {
	c := NewBuffer(b.Peek(), b.bytes.Cap())
	c.patched = b.patched
	return c
}

// Growth returns at least the bytes by which HeapSize grows when the length reaches n.
func (b *Buffer) Growth(n int) int {
	if n <= b.bytes.Cap() {
		return 0
	}
	const maxSpare = 1 << 20
	return BufferSize(n+min(n, maxSpare)) - b.HeapSize()
}

// WriteAt overwrites the content from offset on, and fills any gap with zeros.
// It panics if that would pass MaxLen.
func (b *Buffer) WriteAt(offset int, text string) {
	b.prepare(offset, len(text))
	must(b.bytes.SetRange(int64(offset), text))
}

// Edit returns the first n bytes for changing, until the next call. It pads
// the content with zeros to that length, and panics if that would pass MaxLen.
func (b *Buffer) Edit(n int) []byte {
	b.prepare(0, n)
	b.patched = true
	must(b.bytes.Extend(int64(n)))
	return b.bytes.Bytes()[:n]
}

// prepare comes before a write of n bytes at offset.
func (b *Buffer) prepare(offset, n int) {
	b.patched = b.patched || offset != b.Len()
	if offset+n > b.bytes.Cap() {
		b.lent = 0 // what was lent stays behind in the old block
	} else if min(offset, b.Len()) < int(b.lent) {
		*b = *b.Clone()
	}
}

// Undo returns what takes back a coming write of n bytes at offset, spare room
// included. Writes are undone newest first. O(n).
func (b *Buffer) Undo(offset, n int) func() {
	if offset+n > b.bytes.Cap() {
		before := *b // the write moves to a new block, and leaves this one as it is
		return func() { *b = before }
	}
	length := b.Len()
	covered := strings.Clone(b.Peek()[min(offset, length):min(offset+n, length)])
	return func() {
		if covered != "" {
			b.WriteAt(offset, covered)
		}
		b.bytes.Truncate(length)
	}
}
