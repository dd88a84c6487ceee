package bitmap

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

// The other tests reach only the widest routine that the processor has.
func TestAVX2AgreesWithPortable(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor has no AVX2")
	}
	rng := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		b := random(rng, 1+block*(1+rng.IntN(20)))[1:]
		require.Equal(t, onesPortable(b), onesAVX2(b))
	}
}
