package slot_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/slot"
)

func TestKnownValues(t *testing.T) {
	assert.Equal(t, uint16(0x31c3), slot.CRC16("123456789"), "the check value of CRC-16/XMODEM")
	assert.Equal(t, 12182, slot.Of("foo"))
	assert.Equal(t, 12182, slot.Of("x{foo}y"))
	assert.Equal(t, 0, slot.Of(""))
}

func FuzzTag(f *testing.F) {
	for _, key := range []string{"", "a", "{a}", "a{b}{c}", "a{{b}}", "a{}{c}", "}a{", "}{a}", "{", "{\xff\n}"} {
		f.Add(key)
	}
	model := regexp.MustCompile(`^[^{]*\{([^}]+)\}`)
	f.Fuzz(func(t *testing.T, key string) {
		want := key
		if match := model.FindStringSubmatch(key); match != nil {
			want = match[1]
		}
		assert.Equal(t, want, slot.Tag(key))
	})
}

func BenchmarkOf(b *testing.B) {
	for b.Loop() {
		slot.Of("user:12345678901")
	}
}
