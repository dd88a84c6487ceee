package persist

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
)

// UnknownEntriesRead is the [StreamGroup.EntriesRead] of a group that has lost count.
const UnknownEntriesRead = -1

// StreamID identifies an entry of a stream.
type StreamID struct{ Ms, Seq uint64 }

// String returns the ID as commands spell it, such as "1700000000000-3".
func (id StreamID) String() string {
	return strconv.FormatUint(id.Ms, 10) + "-" + strconv.FormatUint(id.Seq, 10)
}

func (id StreamID) compare(other StreamID) int {
	return cmp.Or(cmp.Compare(id.Ms, other.Ms), cmp.Compare(id.Seq, other.Seq))
}

// StreamState is all that a stream has besides its entries.
type StreamState struct {
	LastID       StreamID // the highest ID that it has had
	MaxDeletedID StreamID
	EntriesAdded uint64 // over its whole life
	Groups       []StreamGroup
}

// StreamGroup is a consumer group.
type StreamGroup struct {
	Name          string
	LastDelivered StreamID
	EntriesRead   int64
	Consumers     []StreamConsumer
	Pending       []StreamPending // in the order of their IDs
}

// StreamConsumer is a member of a group. Its times are Unix milliseconds.
type StreamConsumer struct {
	Name   string
	Seen   int64 // when it last tried to read or claim
	Active int64 // when that last got it an entry, or -1 for never
}

// StreamPending is a delivery that has not been acknowledged. Its entry may have been deleted.
type StreamPending struct {
	ID          StreamID
	Consumer    int   // an index into the group's Consumers
	DeliveredAt int64 // Unix milliseconds
	Deliveries  uint64
}

// activeTimesAux names the aux field that follows a stream whose format has no
// place for active times. It holds eight bytes for each consumer, in their order.
// Servers ignore it in a file, and never look past the value in a payload.
const activeTimesAux = "redkit-active-times"

const rawIDSize = 16

func appendRawID(dst []byte, id StreamID) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.Ms), id.Seq)
}

func (s *source) parseRawID(raw []byte) StreamID {
	if len(raw) != rawIDSize {
		s.corrupt(fmt.Errorf("a stream ID has %d bytes", len(raw)))
		return StreamID{}
	}
	return StreamID{binary.BigEndian.Uint64(raw), binary.BigEndian.Uint64(raw[8:])}
}

// consumers yields the consumers of all groups.
func (s *StreamState) consumers(yield func(*StreamConsumer) bool) {
	for _, g := range s.Groups {
		for i := range g.Consumers {
			if !yield(&g.Consumers[i]) {
				return
			}
		}
	}
}

// streamSpan sums up a stream's live entries.
type streamSpan struct {
	length      uint64
	first, last StreamID
}

// add reports whether id may come next.
func (s *streamSpan) add(id StreamID) bool {
	ordered := id.compare(s.last) > 0
	if s.length == 0 {
		s.first = id
	}
	s.length, s.last = s.length+1, id
	return ordered
}
