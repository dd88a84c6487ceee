package sds

import (
	"github.com/redkit/redkit/internal/view"
)

// Append adds text to the end. O(len(text)), plus a copy of s when it outgrows its block.
func (s *String) Append(text string) error {
	_, err := s.Write(view.Bytes(text))
	return err
}

// Write appends p. It implements [io.Writer].
func (s *String) Write(p []byte) (int, error) {
	content := s.block.content()
	if len(p) > cap(content)-len(content) {
		return s.WriteAt(p, int64(len(content)))
	}
	s.block.setLen(len(append(content, p...)))
	return len(p), nil
}

// WriteString appends text. It implements [io.StringWriter].
func (s *String) WriteString(text string) (int, error) {
	return s.Write(view.Bytes(text))
}

// SetRange overwrites s with text from offset on, as [String.WriteAt] does.
func (s *String) SetRange(offset int64, text string) error {
	_, err := s.WriteAt(view.Bytes(text), offset)
	return err
}

// WriteAt overwrites s with p from offset on, growing it as needed and filling
// any gap with zeros. As in SETRANGE, an empty p changes nothing. It implements
// [io.WriterAt]. O(gap + len(p)), plus a copy of s when it outgrows its block.
func (s *String) WriteAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < 0:
		return 0, ErrOffset
	case len(p) == 0:
		return 0, nil
	case offset > MaxLen-int64(len(p)):
		return 0, ErrTooLong
	}
	// p may be a view of the old block, which stays intact when s moves.
	s.extend(int(offset) + len(p))
	return copy(s.block.content()[offset:], p), nil
}

// Extend pads s with zeros to at least n bytes, as SETBIT does before it sets a bit.
func (s *String) Extend(n int64) error {
	switch {
	case n < 0:
		return ErrOffset
	case n > MaxLen:
		return ErrTooLong
	}
	s.extend(int(n))
	return nil
}

func (s *String) extend(n int) {
	content := s.block.content()
	switch {
	case n <= len(content):
		return
	case n <= cap(content):
		clear(content[len(content):n]) // an earlier cut may have left bytes here
	case cap(content) == 0:
		s.block = newBlock(nil, n) // a first write creates the string
	default:
		s.block = newBlock(content, min(n+min(n, maxSpare), MaxLen))
	}
	s.block.setLen(n)
}

// Grow makes sure that n more bytes can be appended without allocating. If it
// must allocate, it reserves exactly that much. O(Len + n).
func (s *String) Grow(n int) error {
	switch content := s.block.content(); {
	case n < 0:
		return ErrOffset
	case n > MaxLen-len(content):
		return ErrTooLong
	case n > cap(content)-len(content):
		s.block = newBlock(content, len(content)+n)
	}
	return nil
}

// Clip gives back all spare room. O(n) if there is any.
func (s *String) Clip() {
	if s.Cap() > s.Len() {
		*s = s.Clone()
	}
}

// Truncate keeps at most the first n bytes. It panics if n is negative.
// O(1) amortised.
func (s *String) Truncate(n int) {
	content := s.block.content()
	s.keep(content[:min(n, len(content))])
}

// Keep cuts s down to its [String.Range] from start to end. O(bytes kept).
func (s *String) Keep(start, end int) {
	s.keep(s.Range(start, end))
}

// Trim removes from both ends every byte that occurs in cutset. Unlike
// bytes.Trim, it gives UTF-8 no meaning. O(n + len(cutset)).
func (s *String) Trim(cutset string) {
	var cut [256]bool
	for i := range len(cutset) {
		cut[cutset[i]] = true
	}
	part := s.block.content()
	for len(part) > 0 && cut[part[0]] {
		part = part[1:]
	}
	for len(part) > 0 && cut[part[len(part)-1]] {
		part = part[:len(part)-1]
	}
	s.keep(part)
}

// keep makes part, a piece of the content, the whole of it.
func (s *String) keep(part []byte) {
	content := s.block.content()
	switch {
	case len(part) == len(content):
		return
	case 4*int64(len(part)) < int64(cap(content)):
		s.block = newBlock(part, len(part))
	case &part[0] != &content[0]:
		copy(content, part)
	}
	s.block.setLen(len(part))
}
