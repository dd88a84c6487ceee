package describe

import (
	"encoding/binary"
	"strconv"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/sds"
	"github.com/redkit/redkit/ziplist"
)

// block builds a layout.Block, a field at a time.
type block struct{ layout.Block }

func newBlock(kind string) *block { return &block{layout.Block{Kind: kind}} }

// add appends a field, unless it is empty and means nothing. Its bytes may be absent.
func (b *block) add(name string, element, size int, bytes []byte, value string) {
	if size == 0 && value == "" {
		return
	}
	shown := append([]byte(nil), bytes[:min(len(bytes), layout.MaxShown)]...)
	b.Fields = append(b.Fields, layout.Field{Name: name, Element: element, Offset: b.Size, Size: size, Bytes: shown, Value: value})
	b.Size += size
}

func (b *block) text(name, text string) { b.add(name, -1, len(text), view.Bytes(text), Text(text)) }

func (b *block) opaque(name string, size int) { b.add(name, -1, size, nil, "") }

// number appends a little-endian field.
func (b *block) number(name string, size, n int) {
	b.add(name, -1, size, binary.LittleEndian.AppendUint64(nil, uint64(n))[:size], strconv.Itoa(n))
}

func (b *block) word(name string, word uint64, value string) {
	b.add(name, -1, 8, binary.NativeEndian.AppendUint64(nil, word), value)
}

func entryBlock(e keyspace.EntryLayout, r keyspace.Record) layout.Block {
	b := newBlock("entry")
	if e.Box > 0 {
		b.add("pointer", -1, e.Box, nil, "to the value, with its counts")
	}
	deadline := "none"
	if e.Deadline != expire.None {
		deadline = time.UnixMilli(e.Deadline).UTC().Format("2006-01-02 15:04:05.000")
	}
	b.word("deadline", uint64(e.Deadline), deadline)
	b.word("state", e.State, "lengths, flags, usage")
	if e.KeyRef > 0 {
		b.add("pointer", -1, e.KeyRef, nil, "to the key")
	} else {
		b.text("key", r.Key)
	}
	if e.Box == 0 {
		b.text("data", r.Text)
	}
	b.opaque("spare", e.Size-b.Size)
	return b.Block
}

func textBlock(text string) layout.Block {
	b := newBlock("text")
	b.text("data", text)
	return b.Block
}

func sdsBlock(l sds.Layout, content string) layout.Block {
	b := newBlock("sds")
	if width := l.Header / 2; width > 0 {
		b.number("width", 1, width)
		b.number("length", width, l.Len)
		b.number("capacity", width, l.Len+l.Spare)
	}
	b.text("data", content)
	b.opaque("spare", l.Spare)
	return b.Block
}

func intsetBlock(s *intset.Set) layout.Block {
	b, l := newBlock("intset"), s.Layout()
	b.number("width", 4, l.Width)
	b.number("count", 4, l.Len)
	for i := range l.Len {
		b.add("data", i, l.Width, s.Bytes()[b.Size:][:l.Width], strconv.FormatInt(s.At(i), 10))
	}
	return b.Block
}

func ziplistBlock(l *ziplist.List) layout.Block {
	b := newBlock("ziplist")
	for _, f := range l.Layout().Fields {
		b.add(f.Name, f.Entry, len(f.Bytes), f.Bytes, Text(f.Value))
	}
	return b.Block
}
