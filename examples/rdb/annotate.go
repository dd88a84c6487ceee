package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/lzf"
)

// annotate reads a file by hand and prints every byte. It knows only what this
// lesson's file uses, and trusts it; persist.Reader is the whole reader.
func annotate(file []byte) {
	c := cursor{rest: file}
	lesson.Figure()
	c.take(5, "%q", c.rest[:5])
	c.take(4, "format version %s", c.rest[:4])
	for len(c.rest) > 0 {
		lesson.Figure()
		switch code := c.rest[0]; code {
		case 0xfa:
			c.take(1, "a note about the file")
			c.text("name")
			c.text("value")
		case 0xfe:
			c.take(1, "the keys that follow are in")
			c.length("  database %d")
		case 0xfb:
			c.take(1, "sizes, so that no table need grow")
			c.length("  %d keys")
			c.length("  %d with a deadline")
		case 0xfc:
			c.take(1, "the next key has a deadline")
			deadline := time.UnixMilli(int64(binary.LittleEndian.Uint64(c.rest))).UTC()
			c.take(8, "  %s, in Unix milliseconds", deadline.Format(time.DateOnly))
		case 0x00:
			c.take(1, "a key of type string")
			c.text("name")
			c.text("value")
		case 0x0b:
			c.packed("set", "intset")
		case 0x0d:
			c.packed("hash", "ziplist")
		case 0xff:
			c.take(1, "the end")
			c.take(8, "  CRC-64 of all the bytes before")
		default:
			log.Fatalf("this lesson does not know record %#x", code)
		}
	}
}

type cursor struct {
	rest   []byte
	offset int
}

// take prints the next n bytes with their meaning, and passes them.
func (c *cursor) take(n int, format string, args ...any) {
	meaning := fmt.Sprintf(format, args...)
	for row := range slices.Chunk(c.rest[:n], 8) {
		lesson.Row("%3d  %-23s  %s", c.offset, fmt.Sprintf("% x", row), meaning)
		c.offset, meaning = c.offset+len(row), ""
	}
	c.rest = c.rest[n:]
}

// length reads a length below 64, which is one byte.
func (c *cursor) length(format string) int {
	n := int(c.rest[0])
	c.take(1, format, n)
	return n
}

func (c *cursor) text(what string) {
	switch first := c.rest[0]; first {
	case 0xc1:
		c.take(3, "  %s: c1 is a 16-bit integer, %d", what, int16(binary.LittleEndian.Uint16(c.rest[1:])))
	case 0xc2:
		c.take(5, "  %s: c2 is a 32-bit integer, %d", what, int32(binary.LittleEndian.Uint32(c.rest[1:])))
	case 0xc3:
		size, text := int(c.rest[1]), make([]byte, c.rest[2])
		c.take(3, "  %s: c3 is LZF, %d bytes for %d", what, size, len(text))
		lesson.Check(lzf.Decompress(text, c.rest[:size]))
		c.take(size, "  \"%.12s...\"", text)
	default:
		c.take(1+int(first), "  %s: %d bytes, %q", what, first, c.rest[1:1+first])
	}
}

func (c *cursor) packed(kind, encoding string) {
	c.take(1, "a key of type %s, encoded as %s", kind, encoding)
	c.text("name")
	c.take(c.length("  value: %d bytes"), "  the %s", encoding)
}
