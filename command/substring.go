package command

import (
	"strings"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
)

// StrLen returns the bytes in a key's string, or 0 for a missing key. O(1).
func (c *Reads) StrLen(key string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "STRLEN", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	text, _, err := op.PeekText(key)
	return len(text), err
}

// GetRange returns the bytes of a key's string from start to end inclusive. A
// negative index counts from the end, and one beyond either end moves to that
// end. A missing key reads as empty. O(bytes returned).
func (c *Reads) GetRange(key string, start, end int) (part string, err error) {
	err = c.handle().ViewText("GETRANGE", key, func(text string, _ bool) { part = strings.Clone(str.Range(text, start, end)) })
	return part, err
}

// Append adds to the end of a key's string, which starts empty if it is missing,
// and returns the new length. A TTL is kept. O(len(suffix)) amortised.
func (c *Commands) Append(key, suffix string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "APPEND", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	text, found, err := op.PeekText(key)
	switch {
	case err != nil:
	case found:
		err = writeIntoText(&op, key, text, len(text), suffix)
	default:
		err = op.SetText(key, suffix, expire.None)
	}
	if err != nil {
		return 0, err
	}
	op.Log("APPEND", key, suffix)
	op.Changed(key, "append")
	return len(text) + len(suffix), nil
}

// SetRange overwrites a key's string from offset on, fills any gap with zero
// bytes, and returns the new length. A missing key starts empty, but an empty part
// changes nothing. A negative offset is ErrOutOfRange. O(gap + len(part)) amortised.
func (c *Commands) SetRange(key string, offset int, part string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SETRANGE", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if offset < 0 {
		return 0, ErrOutOfRange
	}
	text, _, err := op.PeekText(key)
	if err != nil || part == "" {
		return len(text), err
	}
	if err = writeIntoText(&op, key, text, offset, part); err != nil {
		return 0, err
	}
	op.Log("SETRANGE", key)
	op.LogInt(int64(offset))
	op.LogMore(part)
	op.Changed(key, "setrange")
	return max(len(text), offset+len(part)), nil
}

// bufferBoxing is the most that moving a key's string into a str.Buffer adds, apart from the buffer's block.
const bufferBoxing = 192

// writeIntoText writes part at offset into text, the key's string, which becomes a str.Buffer.
func writeIntoText(op *keyspace.Op, key, text string, offset int, part string) error {
	if offset > str.MaxLen-len(part) {
		return ErrTooLong
	}
	length := max(len(text), offset+len(part))
	b, _ := keyspace.Get[*str.Buffer](op, key) // nil for a string that was written whole
	if b == nil {
		if err := op.Reserve(key, bufferBoxing+str.BufferSize(length)-len(text)); err != nil {
			return err
		}
		b = keyspace.Create(op, key, str.NewBuffer(text, length))
	} else {
		if err := op.Reserve(key, b.Growth(length)); err != nil {
			return err
		}
		b = keyspace.Edit[*str.Buffer](op, key)
		if op.Undoing(key) {
			op.Undo(key, b.Undo(offset, len(part)))
		}
	}
	b.WriteAt(offset, part)
	return nil
}
