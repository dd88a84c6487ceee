package persist

import "github.com/redkit/redkit/internal/view"

// maxPacked keeps a listpack clear of the entries whose back-length is disputed.
const maxPacked = 8 << 10

// AppendPacked appends to dst a payload for RESTORE if the record is an unread collection in one small
// node, with no field TTLs. That spares building the value, and the record stays unread. Nothing more is
// checked than [Reader.Next] has. The payload is in the form that servers keep, and is not compressed, so
// the same entries give the same bytes from a ziplist and from a listpack.
//
// For any other record, and for a target that lacks that form, ok is false and dst is returned as it was.
func (rec *Record) AppendPacked(dst []byte, target Target) (payload []byte, ok bool) {
	r := rec.reader
	c := &r.value
	if rec.Kind != KindKey || rec.FieldTTLs || !c.inOneNode() || len(c.node.data) > maxPacked {
		return dst, false
	}
	switch {
	case rec.Encoding == Intset:
		payload = append(dst, codeSetIntset)
	case rec.Type == Hash:
		payload = append(dst, codeHashListpack)
	case rec.Type == SortedSet:
		payload = append(dst, codeSortedSetListpack)
	case rec.Type == List:
		payload = append(dst, codeListListpacks, 1, containerListpack)
	case rec.Type == Set && target >= Redis72:
		payload = append(dst, codeSetListpack)
	default:
		return dst, false
	}
	data := c.node.data
	if rec.Encoding == Ziplist || rec.Encoding == Zipmap {
		data = r.repacked.convert(&c.node)
	}
	payload = append(appendLength(payload, uint64(len(data))), data...)
	return appendFooter(payload, len(dst), target.version()), true
}

// convert returns a node's entries as a listpack, which is valid until the next reset.
func (b *listpackBuilder) convert(n *node) []byte {
	b.reset()
	_ = n.walk(func(e entry) bool { // it has been opened
		if e.isInt {
			b.ints(e.int)
		} else {
			b.string(view.String(e.bytes))
		}
		return true
	})
	return b.finish()
}
