package keyed

import (
	"strconv"

	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

// Texts makes many short strings from one allocation. It only ever appends, so
// a string that it has returned never changes.
type Texts struct{ buf []byte }

// NewTexts returns a Texts with room for size bytes. It grows if that is too few.
func NewTexts(size int) Texts { return Texts{make([]byte, 0, size)} }

// Int returns n in decimal.
func (t *Texts) Int(n int64) string {
	if t.buf == nil {
		*t = NewTexts(128)
	}
	return t.extendTo(strconv.AppendInt(t.buf, n, 10))
}

func (t *Texts) entry(e ziplist.Entry) string { return t.extendTo(e.AppendTo(t.buf)) }

func (t *Texts) extendTo(buf []byte) string {
	added := buf[len(t.buf):]
	t.buf = buf
	return view.String(added)
}
