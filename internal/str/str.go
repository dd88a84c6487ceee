// Package str holds the string values that do not sit inside their key's entry:
// long ones, and those that have been appended to or edited.
package str

import (
	"strings"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/sds"
)

// MaxLen is the most bytes that a string holds.
const MaxLen = sds.MaxLen

const maxEmbedded = 44

// Encoding returns what OBJECT ENCODING calls a string that was written whole.
func Encoding(text string) string {
	if _, ok := number.ParseInt(text); ok {
		return "int"
	}
	if len(text) <= maxEmbedded {
		return "embstr"
	}
	return "raw"
}

// Fixed is a string that never changes, so it can be read without a lock.
type Fixed struct{ text string }

// NewFixed copies text.
func NewFixed(text string) *Fixed { return &Fixed{strings.Clone(text)} }

// String returns the text without copying it.
func (f *Fixed) String() string { return f.text }

// Len returns the number of bytes.
func (f *Fixed) Len() int { return len(f.text) }

// HeapSize returns the heap bytes of the text.
func (f *Fixed) HeapSize() int { return alloc.Size(len(f.text)) }

// Buffer is a string that is edited in place. It lends its bytes out as Go
// strings, and copies itself before it would change one that it has lent.
// Appending changes none, so a string that only grows is never copied for that.
type Buffer struct {
	bytes sds.String
	lent  int // how many bytes, from the start, are out as strings
}

// NewBuffer copies text.
func NewBuffer(text string) (*Buffer, error) {
	bytes, err := sds.New(text)
	return &Buffer{bytes: bytes}, err
}

// Lend returns the content as a string that never changes. It counts as a write to b.
func (b *Buffer) Lend() string {
	b.lent = max(b.lent, b.Len())
	return b.Peek()
}

// Peek returns the content, which is valid until the next edit.
func (b *Buffer) Peek() string { return view.String(b.bytes.Bytes()) }

// Len returns the number of bytes.
func (b *Buffer) Len() int { return b.bytes.Len() }

// HeapSize returns the heap bytes of the content and its spare room.
func (b *Buffer) HeapSize() int { return b.bytes.HeapSize() }

// Clone returns an independent copy.
func (b *Buffer) Clone() *Buffer { return &Buffer{bytes: b.bytes.Clone()} }

// Growth returns at least the bytes by which HeapSize grows when the length reaches n.
func (b *Buffer) Growth(n int) int {
	if n <= b.bytes.Cap() {
		return 0
	}
	const header, step = 16, 1 << 20
	return alloc.Size(header+n+min(n, step)) - b.HeapSize()
}

// WriteAt overwrites the content from offset on, and fills any gap with zeros.
func (b *Buffer) WriteAt(offset int, text string) error {
	if min(offset, b.Len()) < b.lent {
		*b = *b.Clone()
	}
	before := b.bytes.Cap()
	err := b.bytes.SetRange(int64(offset), text)
	if b.bytes.Cap() != before {
		b.lent = 0 // what was lent stays behind in the old block
	}
	return err
}

// Truncate keeps the first n bytes.
func (b *Buffer) Truncate(n int) { b.bytes.Truncate(n) }
