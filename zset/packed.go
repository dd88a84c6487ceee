package zset

import (
	"math"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/ziplist"
)

// packed is the small encoding: member, score, member, score, in order.
// A position is always that of a member.
type packed struct {
	list ziplist.List
}

// packedOverhead is the most that a member adds to its own bytes: the longest
// score, the headers of two entries, and a wider header on the next.
const packedOverhead = 48

func (z *packed) len() int { return z.list.Len() / 2 }

func (z *packed) find(member string) ziplist.Pos {
	return z.list.Find(z.list.First(), member, 1)
}

// back returns the position k members before p. Walking backwards is the fast
// direction: each entry starts with the size of the one before it.
func (z *packed) back(p ziplist.Pos, k int) ziplist.Pos {
	for range 2 * k {
		p = z.list.Prev(p)
	}
	return p
}

func (z *packed) score(p ziplist.Pos) float64 {
	return decodeScore(z.list.Get(z.list.Next(p)))
}

// decodeScore returns NaN for an entry that is not a score.
func decodeScore(e ziplist.Entry) float64 {
	if n, ok := e.Int(); ok {
		return float64(n)
	}
	text, _ := e.Text()
	if score, ok := number.ParseFloat(view.String(text)); ok {
		return plainZero(score)
	}
	return math.NaN()
}

func (z *packed) rank(p ziplist.Pos) (rank int) {
	for first := z.list.First(); p != first; rank++ {
		p = z.back(p, 1)
	}
	return rank
}

// search returns the first member for which reached is true, or the end.
// Stepping over entries is cheap and parsing a score is not, so it pays to
// bisect even a list that has to be walked.
func (z *packed) search(reached func(ziplist.Pos) bool) (rank int, p ziplist.Pos) {
	rank = z.len()
	if p = z.list.Last(); rank == 0 || !reached(z.list.Prev(p)) {
		return rank, ziplist.None
	}
	rank, p = rank-1, z.list.Prev(p)
	for lo := 0; lo < rank; {
		middle := (lo + rank) / 2
		if q := z.back(p, rank-middle); reached(q) {
			rank, p = middle, q
		} else {
			lo = middle + 1
		}
	}
	return rank, p
}

// place returns the position before which a member with this score belongs.
func (z *packed) place(member string, score float64) ziplist.Pos {
	_, p := z.search(func(p ziplist.Pos) bool {
		other := z.score(p)
		return other > score || other == score && z.list.Get(p).Compare(member) > 0
	})
	return p
}

func (z *packed) insert(before ziplist.Pos, member string, score float64) {
	var buf [number.MaxFloatLen]byte
	z.list.Insert(before, member, view.String(number.AppendFloat(buf[:0], score)))
}

// rescore changes the score of the member at p. Of its two edits it makes the
// later one first, which keeps the other's position valid.
func (z *packed) rescore(p ziplist.Pos, member string, score float64) {
	switch to := z.place(member, score); {
	case to == p || to == z.list.Next(z.list.Next(p)):
		var buf [number.MaxFloatLen]byte
		z.list.Replace(z.list.Next(p), view.String(number.AppendFloat(buf[:0], score)))
	case to == ziplist.None || to > p:
		z.insert(to, member, score)
		z.list.Delete(p, 2)
	default:
		z.list.Delete(p, 2)
		z.insert(to, member, score)
	}
}

// walk yields the members with ranks in [lo, hi), which is not empty.
// Members are copies, as the next write moves the list's bytes, and share a
// buffer that is only appended to. Scores are parsed only if scored is set.
func (z *packed) walk(lo, hi int, backward, scored bool, yield func(string, float64) bool) {
	texts := make([]byte, 0, z.list.Size()/z.len()*(hi-lo))
	p := z.list.Index(2 * lo)
	if backward {
		p = z.list.Index(2*hi - 2)
	}
	for left := hi - lo; left > 0; left-- {
		member, next := z.list.Read(p)
		encoded, next := z.list.Read(next)
		start, score := len(texts), 0.0
		if texts = member.AppendTo(texts); scored {
			score = decodeScore(encoded)
		}
		if !yield(view.String(texts[start:]), score) {
			return
		}
		if backward && left > 1 {
			next = z.back(p, 1)
		}
		p = next
	}
}
