package ziplist

import (
	"bytes"
	"strconv"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// An Entry is one element, either text or an integer. It borrows the list's
// bytes, so it is valid only until the list changes. The zero Entry is the integer 0.
type Entry struct {
	text []byte // nil for an integer
	n    int64
}

// TextEntry returns an Entry that borrows text, for containers that keep some
// of their elements outside a ziplist.
func TextEntry(text []byte) Entry {
	if text == nil {
		text = []byte{}
	}
	return Entry{text: text[:len(text):len(text)]}
}

// Int returns the entry's value if it is stored as an integer.
func (e Entry) Int() (n int64, ok bool) {
	return e.n, e.text == nil
}

// Text returns the entry's bytes if it is stored as text. They belong to the
// list: do not change them, or keep them after the list changes.
func (e Entry) Text() (text []byte, ok bool) {
	return e.text, e.text != nil
}

// String returns the entry as text that the caller owns.
func (e Entry) String() string {
	if e.text == nil {
		return strconv.FormatInt(e.n, 10)
	}
	return string(e.text)
}

// AppendTo appends the entry's text to dst.
func (e Entry) AppendTo(dst []byte) []byte {
	if e.text == nil {
		return strconv.AppendInt(dst, e.n, 10)
	}
	return append(dst, e.text...)
}

// Equal reports whether the entry's text is s. It does not allocate.
func (e Entry) Equal(s string) bool {
	if e.text == nil {
		n, ok := number.ParseInt(s)
		return ok && n == e.n
	}
	return string(e.text) == s
}

// Compare orders the entry's text against s, as strings.Compare does. It does not allocate.
func (e Entry) Compare(s string) int {
	text := e.text
	if text == nil {
		text = strconv.AppendInt(make([]byte, 0, number.MaxIntLen), e.n, 10)
	}
	return bytes.Compare(text, view.Bytes(s))
}
