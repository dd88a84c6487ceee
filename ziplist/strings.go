package ziplist

import (
	"strconv"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// AppendStrings appends n entries starting at p, or as many as there are, as
// strings that never change. They are parts of one copy of the entries' bytes,
// which is much faster than a copy of each. O(their size).
func (l *List) AppendStrings(dst []string, p Pos, n int) []string {
	if p == None || n <= 0 {
		return dst
	}
	b, start := l.bytes(), p.offset()
	end := len(b) - 1
	if n < l.Len() {
		end, _ = skipEntries(b, start, n)
	}
	copied := string(b[start:end])
	var digits []byte // only ever appended to
	for at := start; at < end; {
		q := skipPrevlen(b, at)
		from, to := payload(b, q)
		if at = to; b[q] < int16Tag {
			dst = append(dst, copied[from-start:to-start])
			continue
		}
		if cap(digits)-len(digits) < number.MaxIntLen {
			digits = make([]byte, 0, 2*(end-at)+number.MaxIntLen)
		}
		digits = strconv.AppendInt(digits[len(digits):], intEndingAt(b, b[q], to), 10)
		dst = append(dst, view.String(digits))
	}
	return dst
}
