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

// Layout returns the sketch's present layout, as far as its runs are sound. O(Registers).
func (s *Sketch) Layout() Layout {
	u := new(Union)
	_ = u.Add(s) // Check reports damage
	l := Layout{Dense: s.Dense(), Bytes: len(s.Bytes()), Ranks: u.ranks[:]}
	if !l.Dense {
		_ = eachRun(s.body(), func(_ int, r run) { l.Runs = append(l.Runs, Run{r.rank, r.length, r.size}) })
	}
	return l
}

// Check verifies the invariants. O(bytes).
func (s *Sketch) Check() error {
	if _, err := Wrap(s.Bytes()); err != nil || s.Dense() {
		return err
	}
	return eachRun(s.body(), func(int, run) {})
}
