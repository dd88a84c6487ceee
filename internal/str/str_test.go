package str

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWritesAreUndoneAndLentStringsNeverChange(t *testing.T) {
	type saved struct {
		text string
		size int
		undo func()
	}
	rng := rand.New(rand.NewPCG(7, 8))
	b := NewBuffer("", 0)
	var lent, copies []string
	var history []saved
	for step := range 5000 {
		switch choice := rng.IntN(5); {
		case choice == 0:
			lent, copies = append(lent, b.Lend()), append(copies, strings.Clone(b.Peek()))
		case choice <= 2 && len(history) > 0:
			last := history[len(history)-1]
			history = history[:len(history)-1]
			last.undo()
			require.Equal(t, last.text, b.Peek())
			require.Equal(t, last.size, b.HeapSize())
		default:
			offset, text := rng.IntN(b.Len()+5), strings.Repeat(string(rune('a'+step%26)), 1+rng.IntN(30))
			limit := b.HeapSize() + b.Growth(offset+len(text))
			history = append(history, saved{strings.Clone(b.Peek()), b.HeapSize(), b.Undo(offset, len(text))})
			b.WriteAt(offset, text)
			require.Equal(t, text, b.Peek()[offset:offset+len(text)])
			require.LessOrEqual(t, b.HeapSize(), limit)
		}
	}
	require.Equal(t, copies, lent)
}

func TestEncoding(t *testing.T) {
	require.Equal(t, "int", Encoding("-12"))
	require.Equal(t, "embstr", Encoding("012"))
	require.Equal(t, "raw", Encoding(strings.Repeat("x", 45)))
}

// plainLCS fills the whole table, and returns the matched positions from last to first.
func plainLCS(a, b string) (pairs [][2]int) {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := 1; i > 0 && j <= len(b); j++ {
			table[i][j] = max(table[i-1][j], table[i][j-1])
			if a[i-1] == b[j-1] {
				table[i][j] = table[i-1][j-1] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			i, j = i-1, j-1
			pairs = append(pairs, [2]int{i, j})
		case table[i-1][j] > table[i][j-1]:
			i--
		default:
			j--
		}
	}
	return pairs
}

func randomText(rng *rand.Rand, n, letters int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = byte(255 - rng.IntN(letters))
	}
	return string(text)
}

func TestLCSAgreesWithThePlainTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		letters := 1 << rng.IntN(9)
		a, b := randomText(rng, rng.IntN(200), letters), randomText(rng, rng.IntN(200), letters)
		common, runs := LCS(a, b)
		var pairs [][2]int
		for _, run := range runs {
			for k := run.Len - 1; k >= 0; k-- {
				pairs = append(pairs, [2]int{run.First + k, run.Second + k})
			}
		}
		require.Equal(t, plainLCS(a, b), pairs)
		var want []byte
		for _, pair := range slices.Backward(pairs) {
			want = append(want, a[pair[0]])
		}
		require.Equal(t, string(want), common)
		require.Equal(t, len(want), LCSLen(a, b))
	}
}
