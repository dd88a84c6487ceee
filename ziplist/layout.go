package ziplist

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// A Layout describes how a list is stored.
type Layout struct {
	Fields                []Field // in order, covering every byte once
	SpareFront, SpareBack int     // unused bytes of the block
}

// A Field is a run of bytes with one meaning.
type Field struct {
	Name   string // zlbytes, zltail, zllen, prevlen, encoding, data or zlend
	Entry  int    // the index of the entry that it belongs to, or -1
	Offset int
	Bytes  []byte // a copy
	Value  string // a number, an element, or an encoding such as str6, int16 or immediate
}

// Layout names every byte of the list. O(size).
func (l *List) Layout() Layout {
	b := slices.Clone(l.encoded())
	layout := Layout{SpareFront: int(l.front), SpareBack: int(l.back)}
	p := 0
	add := func(name string, entry, end int, value string) {
		layout.Fields = append(layout.Fields, Field{Name: name, Entry: entry, Offset: p, Bytes: b[p:end:end], Value: value})
		p = end
	}
	add("zlbytes", -1, tailOffset, strconv.Itoa(len(b)))
	add("zltail", -1, countOffset, strconv.Itoa(tailOf(b)))
	add("zllen", -1, headerSize, strconv.Itoa(int(binary.LittleEndian.Uint16(b[countOffset:]))))
	for i := range l.Len() {
		e, _ := decode(b, p)
		add("prevlen", i, skipPrevlen(b, p), strconv.Itoa(prevlen(b, p)))
		from, to := payload(b, p)
		add("encoding", i, from, encodingName(b[p]))
		add("data", i, to, e.String())
	}
	add("zlend", -1, len(b), "")
	return layout
}

func encodingName(tag byte) string {
	switch {
	case tag < str14:
		return "str6"
	case tag < str32:
		return "str14"
	case tag < int16Tag:
		return "str32"
	case intWidth(tag) == 0:
		return "immediate"
	}
	return "int" + strconv.Itoa(8*intWidth(tag))
}
