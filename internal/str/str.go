// Package str holds the string values that do not sit inside their key's entry:
// long ones, and those that have been appended to or edited.
package str

import (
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

// Range returns the part of text that GETRANGE does, as a view.
func Range(text string, start, end int) string {
	if end < start && start < 0 {
		return ""
	}
	fromStart := func(index int) int {
		if index < 0 {
			return max(index+len(text), 0)
		}
		return index
	}
	if start, end = fromStart(start), min(fromStart(end), len(text)-1); start > end {
		return ""
	}
	return text[start : end+1]
}

// Fixed is a string that is only ever written whole.
type Fixed struct{ text []byte }

// NewFixed copies text.
func NewFixed(text string) *Fixed { return &Fixed{append([]byte(nil), text...)} }

// String returns the text without copying it. It changes only with [Fixed.Overwrite].
func (f *Fixed) String() string { return view.String(f.text) }

// Overwrite replaces the text in place, if that leaves HeapSize as it is, and reports whether it did.
// A new block would cost several times the copy, in page faults and garbage collection.
func (f *Fixed) Overwrite(text string) bool {
	if len(text) > cap(f.text) || alloc.Size(len(text)) != f.HeapSize() {
		return false
	}
	f.text = append(f.text[:0], text...)
	return true
}

// Len returns the number of bytes.
func (f *Fixed) Len() int { return len(f.text) }

// HeapSize returns the heap bytes of the text.
func (f *Fixed) HeapSize() int { return alloc.Size(len(f.text)) }
