package hyperloglog

// Layout describes how a [Sketch] is stored.
type Layout struct {
	Dense bool
	Bytes int     // with the header's 16
	Ranks []uint8 // of each register
	Runs  []Run   // the sparse encoding, in order
}

// Run is neighbouring registers of one rank, in the sparse encoding.
type Run struct {
	Rank      uint8
	Registers int
	Bytes     int // 1, or 2 for a long run of zeros
}

// Layout returns the sketch's present layout. A damaged one has no runs, and ranks of 0. O(Registers).
func (s *Sketch) Layout() Layout {
	u := new(Union)
	l := Layout{Dense: s.Dense(), Bytes: len(s.Bytes()), Ranks: u.ranks[:]}
	if u.Add(s) == nil && !l.Dense {
		for _, r := range allRuns(s.body()) {
			l.Runs = append(l.Runs, Run{r.rank, r.length, r.size})
		}
	}
	return l
}

// Check verifies the invariants. O(bytes).
func (s *Sketch) Check() error {
	if _, err := Wrap(s.Bytes()); err != nil || s.Dense() {
		return err
	}
	return checkRuns(s.body())
}
