package command

import (
	"errors"
	"slices"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
)

// ErrLCSTooLarge is the cause when the lengths of two strings, each plus one, multiply to more than 2^27.
var ErrLCSTooLarge = errors.New("the strings are too long to compare")

const lcsMaxCells = 1 << 27

// LCSMatch is a run of bytes that two strings share: where it starts in the First and in the Second, and its Len.
type LCSMatch = str.Run

// LCSOptions are the flags of [Reads.LCSWith].
type LCSOptions struct {
	MinMatchLen int // leave shorter runs out of Matches
}

// LCSResult is a longest common subsequence, and where it comes from.
type LCSResult struct {
	Text    string
	Matches []LCSMatch // from last to first
}

// LCS returns a longest common subsequence of the strings at two keys. A missing
// key reads as empty. O(product of the lengths / 64), during which no lock is held.
func (c *Reads) LCS(first, second string) (string, error) {
	result, err := c.LCSWith(first, second, LCSOptions{})
	return result.Text, err
}

// LCSLen returns the length of what [Reads.LCS] returns, and needs far less memory.
func (c *Reads) LCSLen(first, second string) (int, error) {
	a, b, err := c.lcsTexts(first, second)
	return str.LCSLen(a, b), err
}

// LCSWith is [Reads.LCS] that also says where the subsequence lies in both strings.
func (c *Reads) LCSWith(first, second string, options LCSOptions) (LCSResult, error) {
	a, b, err := c.lcsTexts(first, second)
	text, matches := str.LCS(a, b)
	return LCSResult{text, slices.DeleteFunc(matches, func(m LCSMatch) bool { return m.Len < options.MinMatchLen })}, err
}

// lcsTexts returns both strings, or two empty ones with an error.
func (c *Reads) lcsTexts(first, second string) (a, b string, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "LCS", []string{first, second}); err != nil {
		return "", "", err
	}
	defer op.Close(&err)
	if a, _, err = op.Text(first); err != nil {
		return "", "", err
	}
	if b, _, err = op.Text(second); err != nil {
		return "", "", err
	}
	if int64(len(a)+1)*int64(len(b)+1) > lcsMaxCells {
		return "", "", ErrLCSTooLarge
	}
	return a, b, nil
}
