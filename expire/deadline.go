package expire

// None is the deadline of a key that never expires. Any other deadline is positive, and no time is negative.
const None int64 = 0

// Passed reports whether a key with this deadline is dead at now.
func Passed(deadline, now int64) bool { return deadline != None && now > deadline }

// Sooner reports whether deadline a comes before deadline b. None comes last.
func Sooner(a, b int64) bool { return uint64(a-1) < uint64(b-1) }
