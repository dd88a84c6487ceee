package evict

const poolSize = 8

// A pool holds the best candidates that the hand has passed, the best one last.
type pool[K comparable] struct {
	len     int
	entries [poolSize]pooled[K]
}

type pooled[K comparable] struct {
	key  K
	mark int64
}

// best returns the entry to evict next. The pool must not be empty.
func (p *pool[K]) best() pooled[K] { return p.entries[p.len-1] }

func (p *pool[K]) dropBest() {
	p.len--
	p.entries[p.len] = pooled[K]{}
}

// insert adds an entry in order, pushing out the worst if the pool is full.
// The caller lends scores, which runs parallel to the entries.
func (p *pool[K]) insert(entry pooled[K], score float64, scores *[poolSize]float64) {
	n := p.len
	for i := range n {
		if p.entries[i].key == entry.key {
			return
		}
	}
	i := n
	if n < poolSize {
		p.len++
		for ; i > 0 && scores[i-1] >= score; i-- {
			p.entries[i], scores[i] = p.entries[i-1], scores[i-1]
		}
	} else {
		for i = 0; i+1 < n && scores[i+1] < score; i++ {
			p.entries[i], scores[i] = p.entries[i+1], scores[i+1]
		}
	}
	p.entries[i], scores[i] = entry, score
}
