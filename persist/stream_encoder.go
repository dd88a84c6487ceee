package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/redkit/redkit/internal/view"
)

// A node ends where Redis's would by default.
const (
	maxNodeEntries = 100
	maxNodeBytes   = 4096
)

// nodeBudget decides where nodes end.
type nodeBudget struct{ entries, bytes int }

// admit counts an entry, and reports whether it starts a node.
func (b *nodeBudget) admit(pairs []string) (starts bool) {
	size := len(pairs)
	for _, s := range pairs {
		size += len(s)
	}
	if starts = b.entries == 0 || b.entries == maxNodeEntries || size > maxNodeBytes-b.bytes; starts {
		*b = nodeBudget{}
	}
	b.entries, b.bytes = b.entries+1, b.bytes+size
	return starts
}

// Stream writes a stream. It ranges over entries twice, as the format puts counts first.
// They come in the order of their IDs, each with a field, its value, the next field, and
// so on, and these strings need only last until the next entry.
//
// No encoding of a field or value of exactly 16,378, 2,097,146 or 268,435,450 bytes suits
// every server, and one that meets the wrong one crashes. A chosen target gets its own.
// With AnyTarget the stream takes Redis 8.8's type, which the others refuse to load.
func (e *Encoder) Stream(state *StreamState, entries iter.Seq2[StreamID, []string]) {
	var (
		span     streamSpan
		budget   nodeBudget
		nodes    uint64
		disputed bool
	)
	for id, pairs := range entries {
		if !span.add(id) || id.compare(state.LastID) > 0 || len(pairs) == 0 || len(pairs)%2 != 0 {
			e.reject(fmt.Errorf("stream entry %v is out of order, or lacks a field or a value", id))
			return
		}
		if budget.admit(pairs) {
			nodes++
		}
		disputed = disputed || slices.ContainsFunc(pairs, hasDisputedBackLength)
	}
	if state.EntriesAdded < span.length {
		e.reject(errors.New("the stream holds more entries than were added"))
	}
	code := byte(codeStreamActive)
	switch {
	case disputed && e.options.Target == AnyTarget:
		code = codeStreamReleased
		e.prefer(Redis88)
	case e.options.version() == Redis70:
		code = codeStreamCounted
	}
	if !e.startValue(code) {
		return
	}
	e.putLengths(nodes)
	e.putStreamNodes(entries)
	e.putLengths(span.length, state.LastID.Ms, state.LastID.Seq, span.first.Ms, span.first.Seq,
		state.MaxDeletedID.Ms, state.MaxDeletedID.Seq, state.EntriesAdded, uint64(len(state.Groups)))
	for i := range state.Groups {
		e.putGroup(&state.Groups[i], code)
	}
	switch code {
	case codeStreamCounted:
		e.putActiveTimes(state)
	case codeStreamReleased:
		const seconds, size = 100, 100 // Redis's defaults for idempotent producers, of which there are none
		e.putLengths(seconds, size, 0, 0, 0)
	}
	e.advance(wantRecord)
}

func (e *Encoder) putLengths(numbers ...uint64) {
	for _, n := range numbers {
		e.buf = appendLength(e.buf, n)
	}
	e.flushIfFull()
}

func (e *Encoder) putStreamNodes(entries iter.Seq2[StreamID, []string]) {
	var budget nodeBudget
	b := &e.node
	b.items.wide = e.options.Target != AnyTarget && e.options.Target < Redis88
	b.live = 0
	for id, pairs := range entries {
		if budget.admit(pairs) {
			if e.putStreamNode(); e.err != nil {
				return
			}
			b.start(id, pairs)
		}
		b.add(id, pairs)
	}
	e.putStreamNode()
}

func (e *Encoder) putStreamNode() {
	if b := &e.node; b.live > 0 {
		e.buf = appendRawID(append(e.buf, rawIDSize), b.master)
		e.putString(view.String(b.finish()))
	}
}

// nodeBuilder makes a [streamNode], whose first entry is its master.
type nodeBuilder struct {
	items  listpackBuilder
	master StreamID
	live   byte
	names  []byte // the master's fields, end to end
	ends   []int
}

func (b *nodeBuilder) start(id StreamID, pairs []string) {
	b.master, b.live, b.names, b.ends = id, 0, b.names[:0], b.ends[:0]
	b.items.reset()
	b.items.ints(0, 0, int64(len(pairs)/2))
	for i := 0; i < len(pairs); i += 2 {
		b.items.string(pairs[i])
		b.names = append(b.names, pairs[i]...)
		b.ends = append(b.ends, len(b.names))
	}
	b.items.ints(0)
}

func (b *nodeBuilder) hasMasterFields(pairs []string) bool {
	same, start := len(pairs) == 2*len(b.ends), 0
	for i := 0; same && i < len(b.ends); i++ {
		same, start = string(b.names[start:b.ends[i]]) == pairs[2*i], b.ends[i]
	}
	return same
}

func (b *nodeBuilder) add(id StreamID, pairs []string) {
	ms, seq, had := int64(id.Ms-b.master.Ms), int64(id.Seq-b.master.Seq), b.items.count
	if b.hasMasterFields(pairs) {
		b.items.ints(entrySameFields, ms, seq)
		for i := 1; i < len(pairs); i += 2 {
			b.items.string(pairs[i])
		}
	} else {
		b.items.ints(0, ms, seq, int64(len(pairs)/2))
		for _, s := range pairs {
			b.items.string(s)
		}
	}
	b.items.ints(int64(b.items.count - had))
	b.live++
}

func (b *nodeBuilder) finish() []byte {
	data := b.items.finish()
	data[listpackHeaderSize] = b.live // any count up to maxNodeEntries is one byte, as the 0 there is
	return data
}

func (e *Encoder) putGroup(g *StreamGroup, code byte) {
	e.putString(g.Name)
	e.putLengths(g.LastDelivered.Ms, g.LastDelivered.Seq, uint64(g.EntriesRead), uint64(len(g.Pending)))
	owned := make([][]StreamID, len(g.Consumers))
	for i, p := range g.Pending {
		if p.Consumer < 0 || p.Consumer >= len(owned) || i > 0 && p.ID.compare(g.Pending[i-1].ID) <= 0 {
			e.reject(fmt.Errorf("pending entry %v is out of order, or has no consumer", p.ID))
			return
		}
		owned[p.Consumer] = append(owned[p.Consumer], p.ID)
		e.buf = binary.LittleEndian.AppendUint64(appendRawID(e.buf, p.ID), uint64(p.DeliveredAt))
		e.putLengths(p.Deliveries)
	}
	e.putLengths(uint64(len(g.Consumers)))
	for i, c := range g.Consumers {
		e.putString(c.Name)
		if e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(c.Seen)); code >= codeStreamActive {
			e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(c.Active))
		}
		e.putLengths(uint64(len(owned[i])))
		for _, id := range owned[i] {
			e.buf = appendRawID(e.buf, id)
			e.flushIfFull()
		}
	}
	if code >= codeStreamReleased {
		e.putLengths(0)
	}
}

func (e *Encoder) putActiveTimes(state *StreamState) {
	var times []byte
	differ := false
	for c := range state.consumers {
		times, differ = binary.LittleEndian.AppendUint64(times, uint64(c.Active)), differ || c.Active != c.Seen
	}
	if differ {
		e.putAux(activeTimesAux, view.String(times))
	}
}
