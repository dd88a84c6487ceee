package stream

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// An ID names an entry, and gives its place in the stream. The zero ID, 0-0, comes before every entry.
type ID struct {
	Ms  uint64 // usually when the entry was added, in Unix milliseconds
	Seq uint64 // orders the entries of one millisecond
}

// MaxIDLen is the most bytes in the text of an ID.
const MaxIDLen = 41

// MaxID returns the last possible ID, which Redis writes as "+".
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// ParseID reads "ms-seq", or "ms" for "ms-0". The error wraps [ErrInvalidID].
func ParseID(text string) (id ID, err error) {
	ms, seq, hasSeq := strings.Cut(text, "-")
	if id.Ms, err = strconv.ParseUint(ms, 10, 64); err == nil && hasSeq {
		id.Seq, err = strconv.ParseUint(seq, 10, 64)
	}
	if err != nil {
		return ID{}, fmt.Errorf("%w: %.64q", ErrInvalidID, text)
	}
	return id, nil
}

// String returns the ID as "ms-seq".
func (id ID) String() string {
	var text [MaxIDLen]byte
	return string(id.AppendTo(text[:0]))
}

// AppendTo appends the ID as "ms-seq".
func (id ID) AppendTo(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return id.AppendTo(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := ParseID(string(text))
	if err == nil {
		*id = parsed
	}
	return err
}

// Time returns when an entry with a generated ID was added.
func (id ID) Time() time.Time { return time.UnixMilli(int64(min(id.Ms, math.MaxInt64))) }

// IsZero reports whether the ID is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// Compare returns -1, 0 or 1 as id comes before other, equals it or comes after it.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Ms, other.Ms), cmp.Compare(id.Seq, other.Seq))
}

// Next returns the ID straight after id. There is none after [MaxID].
func (id ID) Next() (ID, bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Prev returns the ID straight before id. There is none before 0-0.
func (id ID) Prev() (ID, bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID()
}
