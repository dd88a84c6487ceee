package stream

import (
	"encoding/binary"
	"slices"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/view"
)

const (
	// maxBlock bounds an entry and a node, as in Redis.
	maxBlock = 1 << 30
	// An entry takes more bytes in a file than here, and must stay within maxBlock there too.
	nodeMargin, fieldMargin = 128, 20
	// maxHeader bounds what an entry takes besides its fields.
	maxHeader = binary.MaxVarintLen32 + 2*binary.MaxVarintLen64
)

// node is a run of entries in one block. A byte of the block never changes once it is written.
type node struct {
	block []byte // the names, then the entries
	base  ID     // of the first entry that it was given, which the others' are relative to
	last  ID     // of the last one, which may be gone
	names int32  // where the names end
	start int32  // where the first live entry starts
	live  int32
	given int32 // the entries that it has ever had

	// shared says that the spare room is not the node's to write in: it is
	// another stream's, or holds an entry that was undone and may still be viewed.
	shared bool
}

func (n *node) heapSize() int { return alloc.Of[node]() + cap(n.block) }

// slot is where an entry lies in its block.
type slot struct {
	id             ID
	from, body, to int
	ownNames       bool
}

// decode reads the header of the entry that starts at an offset.
func (n *node) decode(from int, s *slot) {
	block := view.String(n.block)
	head, at := uvarint(block, from)
	ms, at := uvarint(block, at)
	seq, at := uvarint(block, at)
	if ms == 0 {
		seq += n.base.Seq
	}
	s.id, s.from, s.body, s.to, s.ownNames = ID{n.base.Ms + ms, seq}, from, at, at+int(head>>1), head&1 != 0
}

// seek finds the first entry that is not before id.
func (n *node) seek(id ID, s *slot) bool {
	if n.last.Less(id) {
		return false
	}
	for at := int(n.start); at < len(n.block); at = s.to {
		if n.decode(at, s); !s.id.Less(id) {
			return true
		}
	}
	return false
}

func (n *node) entry(s *slot) Entry {
	block := view.String(n.block)
	if s.ownNames {
		return Entry{ID: s.id, body: block[s.body:s.to]}
	}
	return Entry{s.id, block[:n.names], block[s.body:s.to]}
}

// forward yields the entries from lo to hi, and reports whether a later node should go on.
func (n *node) forward(lo, hi ID, yield func(Entry) bool) bool {
	var s slot
	if !n.seek(lo, &s) {
		return true
	}
	for !hi.Less(s.id) && yield(n.entry(&s)) {
		if s.to == len(n.block) {
			return true
		}
		n.decode(s.to, &s)
	}
	return false
}

// backward is forward from hi down. Entries have no back links, so it first notes where they start.
func (n *node) backward(lo, hi ID, yield func(Entry) bool) bool {
	var s slot
	starts := make([]int32, 0, 128)
	for at := int(n.start); at < len(n.block); at = s.to {
		if n.decode(at, &s); hi.Less(s.id) {
			break
		}
		starts = append(starts, int32(at))
	}
	for _, at := range slices.Backward(starts) {
		if n.decode(int(at), &s); s.id.Less(lo) || !yield(n.entry(&s)) {
			return false
		}
	}
	return true
}

// measure returns the bytes that the names and the values of an entry take in a block.
func measure(fields []string) (names, values int, err error) {
	if len(fields) == 0 || len(fields)%2 != 0 {
		return 0, 0, ErrFields
	}
	room := maxBlock - nodeMargin
	for i := 0; i < len(fields); i += 2 {
		name, value := textSize(fields[i]), textSize(fields[i+1])
		if room -= fieldMargin; name > room || value > room-name {
			return 0, 0, ErrTooLarge
		}
		names, values, room = names+name, values+value, room-name-value
	}
	return names, values, nil
}

// takes reports whether the node has room for one more entry with this many bytes of fields.
func (n *node) takes(size int, limits Limits) bool {
	maxBytes := maxBlock
	if limits.NodeBytes > 0 {
		maxBytes = min(limits.NodeBytes, maxBlock)
	}
	return size < maxBytes-len(n.block) && (limits.NodeEntries <= 0 || int(n.given) < limits.NodeEntries)
}

// newNode returns a node with the names of an entry, and at least this much room in all.
func newNode(id ID, fields []string, room int) *node {
	block := alloc.Bytes(room)[:0]
	for i := 0; i < len(fields); i += 2 {
		block = appendText(block, fields[i])
	}
	return &node{block: block, base: id, names: int32(len(block)), start: int32(len(block))}
}

func (n *node) hasNames(fields []string) bool {
	names := view.String(n.block[:n.names])
	for i := 0; i < len(fields); i += 2 {
		var name string
		if name, names = cutText(names); name != fields[i] {
			return false
		}
	}
	return names == ""
}

// roomFor returns the capacity that the block needs for this many more bytes.
func (n *node) roomFor(size int) int {
	if size <= cap(n.block)-len(n.block) {
		return cap(n.block)
	}
	used := n.used()
	return alloc.Size(min(used+size+used/4, max(used+size, maxBlock)))
}

// used returns the bytes of the names and the live entries.
func (n *node) used() int { return int(n.names) + len(n.block) - int(n.start) }

// append writes an entry, whose names and values take so many bytes.
func (n *node) append(id ID, fields []string, names, values int) {
	head, first, step := uint64(values)<<1, 1, 2
	if names != int(n.names) || !n.hasNames(fields) {
		head, first, step = uint64(names+values)<<1|1, 0, 1
	}
	ms, seq := id.Ms-n.base.Ms, id.Seq
	if ms == 0 {
		seq -= n.base.Seq
	}
	if size := uvarintSize(head) + uvarintSize(ms) + uvarintSize(seq) + int(head>>1); n.shared || size > cap(n.block)-len(n.block) {
		n.move(n.roomFor(size))
	}
	b := binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(n.block, head), ms), seq)
	for i := first; i < len(fields); i += step {
		b = appendText(b, fields[i])
	}
	n.block, n.last = b, id
	n.live++
	n.given++
}

// move copies the names and the live entries to a new block with this much room.
func (n *node) move(room int) { n.rebuild(room, n.block[n.start:], nil) }

func (n *node) rebuild(room int, front, back []byte) {
	block := append(alloc.Bytes(room)[:0], n.block[:n.names]...)
	n.block, n.start, n.shared = append(append(block, front...), back...), n.names, false
}

// fit gives back spare room, unless there is too little to be worth a copy.
func (n *node) fit() {
	if used := n.used(); alloc.Size(used+used/16) < cap(n.block) {
		n.move(used)
	}
}

// remove takes out an entry. The first is only stepped over, so trimming copies nothing.
func (n *node) remove(s *slot) {
	n.live--
	if s.from == int(n.start) {
		n.start = int32(s.to)
		return
	}
	n.rebuild(n.used()-(s.to-s.from), n.block[n.start:s.from], n.block[s.to:])
}
