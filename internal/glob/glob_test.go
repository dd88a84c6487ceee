package glob

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"h?llo", "hello", "hllo"}, {"h*llo", "hllo", "hellox"}, {"*a*b", "xaab", "xaba"}, {"a**", "a", "ba"},
		{"[ae]", "e", "i"}, {"[^e]", "a", "e"}, {"[a-c]", "b", "d"}, {"[c-a]", "b", "d"}, {"[!a]", "!", "b"},
		{`\*`, "*", "a"}, {`a\`, `a\`, "a"}, {`[\]]`, "]", `\`}, {`[\a-c]`, "-", "b"}, {`[a\`, `\`, "b"},
		{"[ab", "b", "["}, {"[^]", "x", "xx"}, {"[a-]", "^", "-"}, {"[a-]x]", "x", "ax]"}, {"[a-", "-", "b"},
		{"[a-\xff]", "0", "b"}, {"?", "\xff", "é"}, {"", "", "a"}, {"**", "a", ""}, {"a\x00*", "a\x00b", "ab"},
	} {
		assert.True(t, Match(c.pattern, c.yes), "%q %q", c.pattern, c.yes)
		assert.False(t, Match(c.pattern, c.no), "%q %q", c.pattern, c.no)
	}
	assert.True(t, Match("*", ""))
	assert.False(t, Match("[]", "]"))
}

func TestMatchFold(t *testing.T) {
	assert.True(t, MatchFold(`MAX*[A-C][x]\Y`, "maxmemorybXy"))
	assert.False(t, Match("MAX*", "maxmemory"))
	assert.False(t, MatchFold(`[\A]`, "a"))
	assert.False(t, MatchFold("@", "`"))
}

func TestKindsOfPattern(t *testing.T) {
	assert.True(t, IsLiteral("user:1]^-"))
	for _, pattern := range []string{"a*", "a?", "[a", `\a`} {
		assert.False(t, IsLiteral(pattern), pattern)
		assert.False(t, MatchesAll(pattern), pattern)
	}
	assert.True(t, MatchesAll("*"))
}

func TestManyStars(t *testing.T) {
	assert.False(t, Match(strings.Repeat("a*", 31)+"a", strings.Repeat("a", 30)+"b"))
	long := strings.Repeat("a", 50_000)
	assert.False(t, Match(strings.Repeat("a*", 500)+"b", long))
	assert.True(t, Match(strings.Repeat("*?", maxStars)+"*", long))
	assert.False(t, Match(strings.Repeat("*?", maxStars+1), long))
}

// Stars, question marks and plain classes mean the same to path.Match.
func FuzzAgreesWithPath(f *testing.F) {
	f.Add([]byte{2, 0, 3, 2, 4, 5}, []byte{1, 0, 0, 1, 1, 2})
	f.Add([]byte{2, 0, 1}, []byte{0, 1, 0})
	f.Fuzz(func(t *testing.T, elements, letters []byte) {
		var pattern, s strings.Builder
		for _, e := range elements[:min(len(elements), maxStars)] {
			pattern.WriteString([]string{"a", "b", "*", "?", "[a-b]", "[^a]"}[e%6])
		}
		s.WriteByte('a')
		for _, c := range letters {
			s.WriteByte('a' + c%3)
		}
		want, err := path.Match(pattern.String(), s.String())
		require.NoError(t, err)
		require.Equal(t, want, Match(pattern.String(), s.String()))
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, pattern := range []string{"user:*", "*:profile", "user:[0-9]*:p*e"} {
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				Match(pattern, "user:1234567:profile")
			}
		})
	}
}
