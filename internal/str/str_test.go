package str

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLentStringsNeverChange(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	b, err := NewBuffer("")
	require.NoError(t, err)
	var lent, copies []string
	for step := range 3000 {
		switch rng.IntN(4) {
		case 0:
			lent, copies = append(lent, b.Lend()), append(copies, strings.Clone(b.Peek()))
		case 1:
			b.Truncate(rng.IntN(b.Len() + 1))
		default:
			offset, text := rng.IntN(b.Len()+5), strings.Repeat(string(rune('a'+step%26)), 1+rng.IntN(9))
			limit := b.HeapSize() + max(b.Growth(offset+len(text)), b.Clone().Growth(offset+len(text)))
			require.NoError(t, b.WriteAt(offset, text))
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
