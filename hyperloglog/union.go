package hyperloglog

// Union is several sketches taken together: the highest rank of each register.
// The zero value is empty. It takes 16 KiB, and can live on the stack.
type Union struct {
	ranks ranks
	dense bool // one of the sketches is
}

// Add includes a sketch. O(Registers).
func (u *Union) Add(s *Sketch) error {
	if s.Dense() {
		u.dense = true
		u.ranks.mergeDense(s.body())
		return nil
	}
	if err := checkRuns(s.body()); err != nil {
		return err
	}
	for first, r := range allRuns(s.body()) {
		if r.rank > 0 {
			for i := first; i < first+r.length; i++ {
				u.ranks[i] = max(u.ranks[i], r.rank)
			}
		}
	}
	return nil
}

// Count estimates how many distinct elements the sketches have been given between them. O(Registers).
func (u *Union) Count() int64 {
	h := u.ranks.histogram()
	return h.estimate()
}

// Merge makes s count the elements of a union too. It stays sparse if all the
// sketches are, and the limits allow. O(Registers), plus a [Sketch.Add] for each register that a sparse one gains.
func (s *Sketch) Merge(u *Union, limits Limits) error {
	dense := u.dense || s.Dense()
	if !dense {
		var own Union
		if err := own.Add(s); err != nil {
			return err
		}
		for register, rank := range u.ranks.raised() {
			if rank <= own.ranks[register] {
				continue
			}
			if _, err := s.raiseSparse(register, rank, limits); err != nil {
				dense = true // it is outgrown, as damage would have shown above
				break
			}
		}
	}
	if dense {
		all := *u
		if err := all.Add(s); err != nil {
			return err
		}
		s.setDense(&all.ranks)
	}
	s.Invalidate()
	return nil
}
