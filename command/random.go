package command

import "fmt"

// MaxRandomRepeats is the most elements that a negative count may ask of
// HRANDFIELD, SRANDMEMBER or ZRANDMEMBER. Elements can then repeat, so the size
// of the collection does not bound the result.
const MaxRandomRepeats = 1 << 20

// randomCount reads the count of a command that picks random elements. A positive
// count asks for up to n distinct ones, a negative count for exactly n that may repeat.
func randomCount(count int) (n int, repeats bool, err error) {
	switch {
	case count >= 0:
		return count, false, nil
	case count < -MaxRandomRepeats:
		return 0, false, fmt.Errorf("%w: at most %d random elements may repeat", ErrOutOfRange, MaxRandomRepeats)
	}
	return -count, true, nil
}
