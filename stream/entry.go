package stream

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
)

// An Entry is an ID with fields. Their names may repeat, and their order is kept.
//
// It is a view of bytes that never change, so getting one copies nothing, and it
// stays valid whatever happens to the stream. It and its strings keep their
// node's bytes alive: clone a string that you keep for long.
type Entry struct {
	ID ID

	names string // the node's names, if the body has only values
	body  string
}

// Len returns the number of fields. It is 0 only where a pending list names an entry that is gone. O(fields).
func (e Entry) Len() (n int) {
	for rest := e.body; rest != ""; n++ {
		_, rest = cutText(rest)
	}
	if e.names == "" {
		return n / 2
	}
	return n
}

// Fields yields each field's name and value, in order.
func (e Entry) Fields() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for names, body := e.names, e.body; body != ""; {
			var name, value string
			if e.names == "" {
				name, body = cutText(body)
			} else {
				name, names = cutText(names)
			}
			if value, body = cutText(body); !yield(name, value) {
				return
			}
		}
	}
}

// Get returns the value of the first field with this name. O(fields).
func (e Entry) Get(name string) (value string, ok bool) {
	for field, value := range e.Fields() {
		if field == name {
			return value, true
		}
	}
	return "", false
}

// AppendFields appends names and values in turn, as [Stream.Add] takes them.
func (e Entry) AppendFields(dst []string) []string {
	for name, value := range e.Fields() {
		dst = append(dst, name, value)
	}
	return dst
}

// String returns the ID and the quoted fields.
func (e Entry) String() string { return fmt.Sprintf("%v %q", e.ID, e.AppendFields(nil)) }

// A text is a string behind its length.

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func textSize(text string) int { return uvarintSize(uint64(len(text))) + len(text) }

func cutText(s string) (text, rest string) {
	n, at := uvarint(s, 0)
	return s[at : at+int(n)], s[at+int(n):]
}

func uvarintSize(n uint64) int { return (bits.Len64(n|1) + 6) / 7 }

// uvarint reads a number that this package has written, so it checks nothing, and is inlined.
func uvarint(s string, at int) (n uint64, next int) {
	for shift := uint(0); ; shift += 7 {
		b := s[at]
		at++
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return n, at
		}
	}
}
