package compat

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/slot"
)

func TestSlotAgreesWithClusterKeyslot(t *testing.T) {
	for _, product := range realserver.All {
		client := product.StartNode(t)
		random := rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			key := make([]byte, random.IntN(12))
			for i := range key {
				key[i] = []byte{'{', '}', byte(random.Uint32()), byte(random.Uint32())}[random.IntN(4)]
			}
			require.EqualValues(t, client.Must("CLUSTER", "KEYSLOT", string(key)).Int, slot.Of(string(key)), "%s: %q", product.Name, key)
		}
	}
}
