package zset

import (
	"iter"

	"github.com/redkit/redkit/internal/view"
)

// Where is [Set.Ascend] for the members whose score keep accepts. It calls keep just
// before it would yield, and spends nothing on the names of the others.
func (s *Set) Where(lo, hi int, keep func(score float64) bool) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		switch lo, hi := s.clamp(lo, hi); {
		case lo == hi:
		case s.large != nil:
			s.large.where(lo, hi, keep, yield)
		default:
			s.small.where(lo, hi, keep, yield)
		}
	}
}

func (x *indexed) where(lo, hi int, keep func(float64) bool, yield func(string, float64) bool) {
	for scores, records := range x.order.Runs(lo, hi, false) {
		for i, score := range scores {
			if keep(score) && !yield(records[i].member(), score) {
				return
			}
		}
	}
}

// where copies members into buffers that are only appended to, each twice the size of the last.
func (z *packed) where(lo, hi int, keep func(float64) bool, yield func(string, float64) bool) {
	const smallest, spare = 128, 24
	var texts []byte
	for p := z.list.Index(2 * lo); lo < hi; lo++ {
		member, next := z.list.Read(p)
		encoded, next := z.list.Read(next)
		if p = next; !keep(decodeScore(encoded)) {
			continue
		}
		if cap(texts)-len(texts) < spare {
			texts = make([]byte, 0, max(smallest, 2*cap(texts)))
		}
		start := len(texts)
		if texts = member.AppendTo(texts); !yield(view.String(texts[start:]), decodeScore(encoded)) {
			return
		}
	}
}
