package str

import "math/bits"

// Run is a stretch of bytes that two strings share.
type Run struct {
	First, Second int // where it starts in each string
	Len           int
}

// lcsTable is the classic table of common-subsequence lengths, at one bit a cell.
// Along a row the length rises by 0 or 1, so a row needs only to say where: bit j
// of row i is clear if b[j] lengthens what b[:j] has in common with a[:i+1]. One
// addition then works out 64 cells (Crochemore, Iliopoulos, Pinzon and Reid).
type lcsTable struct {
	words  int // in a row
	rows   []uint64
	length int // of the whole subsequence
}

// newLCSTable keeps every row, or without all just the last.
func newLCSTable(a, b string, all bool) lcsTable {
	t := lcsTable{words: (len(b) + 63) / 64}
	var places [256][]uint64 // for each byte of a, where b has it
	for i := range len(a) {
		if places[a[i]] == nil {
			places[a[i]] = make([]uint64, t.words)
		}
	}
	for j := range len(b) {
		if p := places[b[j]]; p != nil {
			p[j/64] |= 1 << (j % 64)
		}
	}
	row := make([]uint64, t.words)
	for w := range row {
		row[w] = ^uint64(0)
	}
	if all {
		t.rows = make([]uint64, 0, len(a)*t.words)
	}
	for i := range len(a) {
		var sum, carry uint64
		for w, matches := range places[a[i]] {
			sum, carry = bits.Add64(row[w], row[w]&matches, carry)
			row[w] = sum | row[w]&^matches
		}
		if all {
			t.rows = append(t.rows, row...)
		}
	}
	for _, word := range row {
		t.length += bits.OnesCount64(^word)
	}
	return t
}

func (t *lcsTable) rises(i, j int) bool { return t.rows[i*t.words+j/64]>>(j%64)&1 == 0 }

// LCSLen returns the length of a longest common subsequence. O(len(a) * len(b) / 64).
func LCSLen(a, b string) int { return newLCSTable(a, b, false).length }

// LCS returns a longest common subsequence, the one that Redis picks, and its
// runs from last to first. O(len(a) * len(b) / 64) in time and in words of memory.
func LCS(a, b string) (common string, runs []Run) {
	t := newLCSTable(a, b, true)
	text, filled := make([]byte, t.length), t.length
	for i, j := len(a)-1, len(b)-1; filled > 0; {
		switch {
		case a[i] == b[j]:
			n := 1
			for n <= min(i, j) && a[i-n] == b[j-n] {
				n++
			}
			i, j, filled = i-n, j-n, filled-n
			copy(text[filled:], a[i+1:][:n])
			runs = append(runs, Run{First: i + 1, Second: j + 1, Len: n})
		case t.rises(i, j):
			i--
		default:
			j--
		}
	}
	return string(text), runs
}
