// Package pattern matches Lua 5.1's patterns. Unlike gopher-lua's matcher, it can be
// interrupted, and its recursion is bounded: a pattern may take exponential time.
package pattern

import "strings"

const (
	maxCaptures = 32
	maxDepth    = 1000 // of items that may backtrack
	stepsAtOnce = 256

	open     = -1 // a capture's end until its ) is reached
	position = -2 // the end of the capture ()
)

// Error is a malformed pattern, in Lua's words.
type Error string

func (e Error) Error() string { return string(e) }

// Matcher matches one pattern against one subject.
type Matcher struct {
	Subject, Pattern string
	// Work hears of steps as they are taken. It may panic to end the match.
	Work func(steps int)

	captures [maxCaptures]struct{ start, end int }
	count    int
	depth    int
	steps    int
	err      error
}

// MatchAt returns the end of the match that starts at this offset, or -1. A ^ is an ordinary character.
func (m *Matcher) MatchAt(start int) (end int, err error) {
	m.count, m.err = 0, nil
	end = m.match(start, 0)
	for _, c := range m.captures[:m.count] {
		if end >= 0 && c.end == open {
			m.fail("unfinished capture")
		}
	}
	if m.err != nil {
		return -1, m.err
	}
	return end, nil
}

// Captures returns how many the last match has.
func (m *Matcher) Captures() int { return m.count }

// Capture returns a capture's text or, for (), its position from 1, which is otherwise 0.
func (m *Matcher) Capture(i int) (text string, at int) {
	c := m.captures[i]
	if c.end == position {
		return "", c.start + 1
	}
	return m.Subject[c.start:c.end], 0
}

// IsPlain reports whether a pattern has no special character.
func IsPlain(pattern string) bool { return !strings.ContainsAny(pattern, "^$*+?.([%-") }

func (m *Matcher) fail(why Error) int {
	if m.err == nil {
		m.err = why
	}
	return -1
}

func (m *Matcher) step(n int) {
	if m.steps += n; m.steps >= stepsAtOnce {
		m.Work(m.steps)
		m.steps = 0
	}
}

// match returns the end of a match of the pattern from p on, with the subject from s on.
func (m *Matcher) match(s, p int) int {
	if m.depth == maxDepth {
		return m.fail("pattern too complex")
	}
	m.depth++
	end := m.sequence(s, p)
	m.depth--
	return end
}

func (m *Matcher) sequence(s, p int) int {
	for m.err == nil && s >= 0 {
		m.step(1)
		switch rest := m.Pattern[p:]; {
		case rest == "":
			return s
		case rest[0] == '(':
			return m.openCapture(s, p+1)
		case rest[0] == ')':
			return m.closeCapture(s, p+1)
		case rest == "$":
			if s < len(m.Subject) {
				return -1
			}
			return s
		case strings.HasPrefix(rest, "%b"):
			s, p = m.balanced(s, rest[2:]), p+4
		case strings.HasPrefix(rest, "%f"):
			s, p = m.frontier(s, p+2)
		case len(rest) > 1 && rest[0] == '%' && rest[1]-'0' < 10:
			s, p = m.backReference(s, int(rest[1])-'1'), p+2
		default:
			item := m.item(p)
			p += len(item)
			if item != "" && p < len(m.Pattern) && strings.IndexByte("?*+-", m.Pattern[p]) >= 0 {
				return m.repeat(s, item, m.Pattern[p], p+1)
			}
			if item == "" || !m.accepts(item, s) {
				return -1
			}
			s++
		}
	}
	return -1
}

func (m *Matcher) repeat(s int, item string, quantifier byte, p int) int {
	if quantifier == '-' {
		for ; ; s++ {
			if end := m.match(s, p); end >= 0 || m.err != nil || !m.accepts(item, s) {
				return end
			}
		}
	}
	shortest, longest := s, s
	if quantifier == '+' {
		shortest++
	}
	for m.accepts(item, longest) && (quantifier != '?' || longest == s) {
		longest++
	}
	for s = longest; s >= shortest && m.err == nil; s-- {
		if end := m.match(s, p); end >= 0 {
			return end
		}
	}
	return -1
}

func (m *Matcher) openCapture(s, p int) int {
	if m.count == maxCaptures {
		return m.fail("too many captures")
	}
	c := &m.captures[m.count]
	c.start, c.end = s, open
	if strings.HasPrefix(m.Pattern[p:], ")") {
		c.end, p = position, p+1
	}
	m.count++
	end := m.match(s, p)
	if end < 0 {
		m.count--
	}
	return end
}

func (m *Matcher) closeCapture(s, p int) int {
	for i := m.count - 1; i >= 0; i-- {
		if c := &m.captures[i]; c.end == open {
			c.end = s
			end := m.match(s, p)
			if end < 0 {
				c.end = open
			}
			return end
		}
	}
	return m.fail("invalid pattern capture")
}

func (m *Matcher) backReference(s, i int) int {
	if i < 0 || i >= m.count || m.captures[i].end == open {
		return m.fail("invalid capture index")
	}
	text, at := m.Capture(i)
	m.step(len(text) / 16)
	if at != 0 || !strings.HasPrefix(m.Subject[s:], text) {
		return -1
	}
	return s + len(text)
}

// balanced matches from the first byte of pair to the second one that closes it.
func (m *Matcher) balanced(s int, pair string) int {
	if len(pair) < 2 {
		return m.fail("unbalanced pattern")
	}
	if s == len(m.Subject) || m.Subject[s] != pair[0] {
		return -1
	}
	for depth := 1; s+1 < len(m.Subject); {
		m.step(1)
		switch s++; m.Subject[s] {
		case pair[1]:
			if depth--; depth == 0 {
				return s + 1
			}
		case pair[0]:
			depth++
		}
	}
	return -1
}

// frontier matches where the subject enters a set. Beyond its ends are zero bytes.
func (m *Matcher) frontier(s, p int) (end, next int) {
	if !strings.HasPrefix(m.Pattern[p:], "[") {
		return m.fail("missing '[' after '%f' in pattern"), p
	}
	var before, after byte
	if s > 0 {
		before = m.Subject[s-1]
	}
	if s < len(m.Subject) {
		after = m.Subject[s]
	}
	set := m.item(p)
	if set == "" || inSet(set, before) || !inSet(set, after) {
		return -1, p
	}
	return s, p + len(set)
}

// item returns the part of the pattern at p that matches one byte, or "" if it is malformed.
func (m *Matcher) item(p int) string {
	rest := m.Pattern[p:]
	switch rest[0] {
	case '%':
		if len(rest) == 1 {
			m.fail("malformed pattern (ends with '%')")
			return ""
		}
		return rest[:2]
	case '[':
		first := len(rest) - len(strings.TrimPrefix(rest[1:], "^")) // where a ] does not close the set
		for i := first; i < len(rest); i++ {
			if rest[i] == '%' {
				i++
			} else if rest[i] == ']' && i > first {
				m.step(i)
				return rest[:i+1]
			}
		}
		m.fail("malformed pattern (missing ']')")
		return ""
	}
	return rest[:1]
}

func (m *Matcher) accepts(item string, s int) bool {
	if s >= len(m.Subject) {
		return false
	}
	m.step(len(item))
	switch c := m.Subject[s]; item[0] {
	case '.':
		return true
	case '%':
		return inClass(item[1], c)
	case '[':
		return inSet(item, c)
	default:
		return item[0] == c
	}
}

func inSet(set string, c byte) bool {
	set, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for set != "" {
		found, width := set[0] == c, 1
		switch {
		case set[0] == '%' && len(set) > 1:
			found, width = inClass(set[1], c), 2
		case len(set) > 2 && set[1] == '-':
			found, width = set[0] <= c && c <= set[2], 3
		}
		if found {
			return !negated
		}
		set = set[width:]
	}
	return negated
}

// inClass tests a byte against %class, as in C's locale. A capital letter means the complement.
func inClass(class, c byte) bool {
	const lowerCase = 'a' - 'A'
	letter, digit := (c|lowerCase)-'a' < 26, c-'0' < 10
	var in bool
	switch class | lowerCase {
	case 'a':
		in = letter
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = digit
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = '!' <= c && c <= '~' && !letter && !digit
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = letter || digit
	case 'x':
		in = digit || (c|lowerCase)-'a' < 6
	case 'z':
		in = c == 0
	default:
		return class == c
	}
	return in == (class&lowerCase != 0)
}
