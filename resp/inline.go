package resp

import (
	"encoding/hex"
	"slices"
	"strings"
)

const errQuotes = ProtocolError("unbalanced quotes in request")

func (p *Parser) inline(buf []byte) (int, error) {
	end, err := p.find(buf, 0, '\n', ProtocolError("too big inline request"))
	if err != nil {
		return 0, err
	}
	p.words = slices.Grow(p.words[:0], end)
	p.args, err = split(p.args, p.words, buf[:end])
	return end + 1, err
}

// Split cuts a line into words as Redis does for an inline command, in
// redis-cli and in redis.conf. The words are copies.
//
// Double quotes take the escapes \n, \r, \t, \b, \a and \xHH, and a backslash
// before any other byte stands for that byte. Single quotes take only \'. A quote
// that is not closed, or is followed by more of its word, is a [ProtocolError].
func Split(line []byte) ([][]byte, error) {
	return split(nil, make([]byte, 0, len(line)), line)
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// split appends to args the words of a line, whose bytes it stores in room.
func split(args [][]byte, room, line []byte) ([][]byte, error) {
	for len(line) > 0 {
		if isSpace(line[0]) {
			line = line[1:]
			continue
		}
		// A vertical tab or a form feed is a space between words, but not inside one.
		n := 0
		for n < len(line) && strings.IndexByte(" \t\r\n\"'", line[n]) < 0 {
			n++
		}
		word := append(room, line[:n]...)
		if line = line[n:]; len(line) > 0 && !isSpace(line[0]) {
			var ok bool
			if word, line, ok = unquote(word, line); !ok {
				return nil, errQuotes
			}
		}
		args, room = append(args, slices.Clip(word)), word[len(word):]
	}
	return args, nil
}

// unquote appends to word the quoted text that starts line, and returns what follows it.
func unquote(word, line []byte) (result, rest []byte, ok bool) {
	quote := line[0]
	for i := 1; i < len(line); i++ {
		c := line[i]
		if c == quote {
			rest = line[i+1:]
			return word, rest, len(rest) == 0 || isSpace(rest[0])
		}
		if c == '\\' && i+1 < len(line) && (quote == '"' || line[i+1] == quote) {
			var n int
			c, n = unescape(line[i+1:])
			i += n
		}
		word = append(word, c)
	}
	return nil, nil, false
}

// unescape returns the byte that the text after a backslash stands for, and how much of the text that takes.
func unescape(text []byte) (c byte, n int) {
	if text[0] == 'x' && len(text) >= 3 {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[1:3]); err == nil {
			return decoded[0], 3
		}
	}
	if i := strings.IndexByte("nrtba", text[0]); i >= 0 {
		return "\n\r\t\b\a"[i], 1
	}
	return text[0], 1
}
