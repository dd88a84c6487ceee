// Package glob matches the patterns of KEYS, SCAN and PSUBSCRIBE.
//
// Patterns work on bytes:
//
//	a*b     any run of bytes between a and b
//	a?b     any one byte between them
//	[abc]   one of these bytes; [^abc] is any other, and [a-c] a range
//	\x      the byte x itself
//
// No pattern is malformed. The odd corners follow Redis:
//
//   - A class that is never closed runs to the end of the pattern, and a final
//     backslash stands for itself.
//   - [] matches nothing and [^] any byte. In [a-] the bracket ends the range,
//     not the class.
//   - A range may run backwards. Its ends compare as signed bytes, as on x86.
//   - The empty string matches only "" and "*", not "**".
//   - A pattern with more than 1000 runs of stars before its end matches nothing.
package glob

import "strings"

// maxStars is Redis's bound on recursion, kept so that answers agree.
const maxStars = 1000

// Match reports whether all of s matches pattern. It does not allocate or
// recurse, and takes O(len(pattern) * len(s)) at worst.
func Match(pattern, s string) bool { return match(pattern, s, false) }

// MatchFold is [Match], ignoring the case of ASCII letters. As in Redis, an
// escaped letter in a class keeps its case.
func MatchFold(pattern, s string) bool { return match(pattern, s, true) }

// MatchesAll reports whether every string matches pattern.
func MatchesAll(pattern string) bool { return pattern == "*" }

// IsLiteral reports whether pattern has no special bytes, and so matches only itself.
func IsLiteral(pattern string) bool { return !strings.ContainsAny(pattern, `*?[\`) }

// match remembers only the latest star. Whatever an earlier star could gain by
// taking more bytes, the latest can gain too, so no other needs a second try.
func match(pattern, s string, fold bool) bool {
	if s == "" {
		return pattern == "" || MatchesAll(pattern)
	}
	var afterStar string // the pattern that follows the latest star
	var stars, resume int
	for i := 0; i < len(s); {
		if pattern != "" && pattern[0] == '*' {
			if afterStar = strings.TrimLeft(pattern, "*"); afterStar == "" {
				return true
			}
			if stars++; stars > maxStars {
				return false
			}
			pattern, resume = afterStar, i
		}
		if pattern != "" && pattern[0] == s[i] && isPlain(s[i]) { // the usual case, with no call
			pattern, i = pattern[1:], i+1
			continue
		}
		if rest, ok := matchByte(pattern, s[i], fold); ok {
			pattern, i = rest, i+1
			continue
		}
		if stars == 0 {
			return false
		}
		resume++ // the star takes one more byte
		for next := afterStar[0]; !fold && isPlain(next) && resume < len(s) && s[resume] != next; {
			resume++ // and each that what follows it cannot start with
		}
		pattern, i = afterStar, resume
	}
	return strings.TrimLeft(pattern, "*") == ""
}

// isPlain reports whether a byte of a pattern that is not a star stands for itself.
func isPlain(c byte) bool { return c != '?' && c != '[' && c != '\\' }

// matchByte matches c with the first element of pattern, which is not a star.
func matchByte(pattern string, c byte, fold bool) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchClass(pattern[1:], c, fold)
	case pattern[0] == '\\' && len(pattern) > 1:
		pattern = pattern[1:]
	}
	return pattern[1:], folded(pattern[0], fold) == folded(c, fold)
}

// matchClass matches c with a class whose opening bracket is already consumed.
func matchClass(class string, c byte, fold bool) (rest string, ok bool) {
	class, negated := strings.CutPrefix(class, "^")
	key, found := folded(c, fold), false
	for class != "" && class[0] != ']' {
		switch {
		case len(class) >= 2 && class[0] == '\\':
			found = found || class[1] == c
			class = class[2:]
		case len(class) >= 3 && class[1] == '-':
			a, b := int8(class[0]), int8(class[2])
			found = found || folded(byte(min(a, b)), fold) <= key && key <= folded(byte(max(a, b)), fold)
			class = class[3:]
		default:
			found = found || folded(class[0], fold) == key
			class = class[1:]
		}
	}
	return strings.TrimPrefix(class, "]"), found != negated
}

// folded returns c as a signed byte, in lower case if fold is set.
func folded(c byte, fold bool) int8 {
	if fold && 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	return int8(c)
}
