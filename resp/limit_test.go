package resp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/resp"
)

func TestLimitLeavesOutBulkStrings(t *testing.T) {
	w := resp.Writer{Limit: 11}
	w.Bulks([]string{"a", "b"})
	assert.False(t, w.Overflowed)
	w.Bulk("c")
	assert.True(t, w.Overflowed)
	assert.Equal(t, "*2\r\n$1\r\na\r\n$1\r\nb\r\n", string(w.Buf))
	assert.Zero(t, testing.AllocsPerRun(10, func() { resp.AppendCommand(w.Buf[:0], "a", "b") }))
}
