package layout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/stream"
)

func TestStreamNode(t *testing.T) {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	_, _, err = db.XAddWith("s", redkit.XAddOptions{ID: stream.ID{Ms: 5}}, "temp", "21")
	require.NoError(t, err)
	key, _, err := db.Layout("s")
	require.NoError(t, err)
	require.Len(t, key.Blocks, 2)
	var bytes []byte
	for _, f := range key.Blocks[1].Fields {
		bytes = append(bytes, f.Bytes...)
	}
	assert.Equal(t, "\x04temp\x06\x00\x00\x0221", string(bytes))
	assert.Contains(t, key.String(), "5-0")
}
