package codec

import (
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/zset"
)

// maxGathered is the size past which entries no longer wait for a ziplist, with one byte more for each.
const maxGathered = 8 << 10

// scratch holds the elements of a value until it is built in one step. Adding them
// one by one would search a ziplist, and allocate it anew, for each.
type scratch struct {
	pairs   []zset.Pair // a sorted set's members, or a hash's deadlines
	entries []string    // the first of a hash or a set
	room    int         // for more entries
	texts   view.Arena  // the bytes of both
}

// reset starts a value, and says whether to gather its entries.
func (s *scratch) reset(gather bool) {
	clear(s.pairs)
	s.texts.Reset()
	s.pairs, s.entries, s.room = s.pairs[:0], s.entries[:0], 0
	if gather {
		s.room = maxGathered
	}
}

// gather keeps an element's entries, unless they or any before them have found no room.
func (s *scratch) gather(entries ...string) bool {
	for _, entry := range entries {
		s.room = max(0, s.room-len(entry)-1)
	}
	if s.room == 0 {
		return false
	}
	for _, entry := range entries {
		s.entries = append(s.entries, s.texts.Keep(entry))
	}
	return true
}

// pack passes on the gathered entries, if there are any. An error from fill means that they are damaged.
func (s *scratch) pack(fill func(entries []string) error) error {
	if len(s.entries) == 0 {
		return nil
	}
	err := fill(s.entries)
	clear(s.entries)
	s.entries = s.entries[:0]
	return corrupt(err)
}
