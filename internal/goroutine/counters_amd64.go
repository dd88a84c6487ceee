package goroutine

// Raise adds one to count 0 or count 1.
func (c *Counters) Raise(which int) { raise(c, which) }

// raise is sound because one goroutine alone writes a slot's own counts, and an
// aligned word is read and written whole.
//
//go:noescape
func raise(c *Counters, which int)
