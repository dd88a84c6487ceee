package clock

const hasCounter = true

// cycles reads the time-stamp counter. It touches no memory.
func cycles() uint64
