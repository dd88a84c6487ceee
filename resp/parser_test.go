package resp

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func texts(args [][]byte) []string {
	all := []string{}
	for _, arg := range args {
		all = append(all, string(arg))
	}
	return all
}

var commandCases = map[string][]string{
	"*1\r\n$4\r\nPING\r\n":                                {"PING"},
	"*2\r\n$0\r\n\r\n$12\r\n\r\n\x00\xff*1\r\n$1\r\n\r\n": {"", "\r\n\x00\xff*1\r\n$1\r\n"},
	"*0\r\n":                                {},
	"*-10\r\n":                              {},
	"\r\n":                                  {},
	"\v PING\t x\vy \n":                     {"PING", "x\vy"},
	`a"b c" "" 'd "\n\' e'` + "\n":          {"ab c", "", `d "\n' e`},
	`"\x41\x4g\n\r\t\b\a\"\\\q\x"` + "\r\n": {"Ax4g\n\r\t\b\a\"\\qx"},
}

func TestParse(t *testing.T) {
	var p Parser
	for input, want := range commandCases {
		args, n, err := p.Parse([]byte(input + "*1\r\n"))
		require.NoError(t, err, "%q", input)
		assert.Equal(t, want, texts(args), "%q", input)
		assert.Equal(t, len(input), n, "%q", input)
	}
}

var tooLong = strings.Repeat("1", MaxLine+1)

var protocolErrorCases = map[string]string{
	"*x\r\n":                "invalid multibulk length",
	"*01\r\n":               "invalid multibulk length",
	"*\r\n":                 "invalid multibulk length",
	"*1\rx":                 "invalid multibulk length",
	"*3000000000\r\n":       "invalid multibulk length",
	"*1\r\n$-1\r\n":         "invalid bulk length",
	"*1\r\n$+1\r\n":         "invalid bulk length",
	"*1\r\n$536870913\r\n":  "invalid bulk length",
	"*1\r\n$4294967297\r\n": "invalid bulk length",
	"*1\r\nfoo\r\n":         "expected '$', got 'f'",
	"*1\r\n$1\r\nab\r\n":    "expected CRLF after a bulk string",
	"set \"a\n":             "unbalanced quotes in request",
	"set 'a'b\n":            "unbalanced quotes in request",
	"set \"a\\\n":           "unbalanced quotes in request",
	tooLong:                 "too big inline request",
	"*" + tooLong:           "too big mbulk count string",
	"*1\r\n$" + tooLong:     "too big bulk count string",
}

func TestProtocolErrors(t *testing.T) {
	var p Parser
	for input, want := range protocolErrorCases {
		_, _, err := p.Parse([]byte(input))
		assert.EqualError(t, err, "Protocol error: "+want, "%.40q", input)
	}
}

func TestLimits(t *testing.T) {
	p := Parser{MaxArgs: 2, MaxBulk: 3, NoInline: true}
	for input, want := range map[string]error{
		"*2\r\n$3\r\nabc\r\n$0\r\n\r\n": nil,
		"*3\r\n":                        errArrayLength,
		"*1\r\n$4\r\n":                  errBulkLength,
		"PING\r\n":                      ProtocolError("expected '*', got 'P'"),
	} {
		_, _, err := p.Parse([]byte(input))
		assert.Equal(t, want, err, "%q", input)
	}
}

func TestClaimedLengthsAllocateNothing(t *testing.T) {
	var p Parser
	for input, want := range map[string]error{
		"*2147483647\r\n$1\r\na\r\n$536870912\r\nabc": ErrIncomplete,
		"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n":              nil,
		"GET 'k'\r\n":                                 nil,
	} {
		buf := []byte(input)
		var err error
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			p.Reset()
			_, _, err = p.Parse(buf)
		}), "%q", input)
		assert.Equal(t, want, err)
		assert.Less(t, cap(p.args), 10)
	}
}

func TestResumingSkipsWhatWasChecked(t *testing.T) {
	var p Parser
	buf := []byte("*3\r\n$1\r\na\r\n$1\r\nb\r\n$100")
	_, _, err := p.Parse(buf)
	require.ErrorIs(t, err, ErrIncomplete)
	assert.Equal(t, progress{next: bytes.LastIndexByte(buf, '$'), missing: 1, searched: len(buf)}, p.progress)
}

// parseStream feeds input in pieces, each time in a new buffer, and spoils the old one.
func parseStream(input []byte, piece func() int) (commands [][]string, err error) {
	var p Parser
	var buf []byte
	for {
		args, n, err := p.Parse(buf)
		switch {
		case err == nil:
			commands, buf = append(commands, texts(args)), buf[n:]
		case errors.Is(err, ErrIncomplete) && len(input) > 0:
			n = min(piece(), len(input))
			moved := slices.Concat(buf, input[:n])
			clear(buf)
			buf, input = moved, input[n:]
		default:
			return commands, err
		}
	}
}

// However input is split up it gives the same commands, and those survive being written again.
func FuzzParse(f *testing.F) {
	for input := range commandCases {
		f.Add([]byte(input+input), uint8(0))
	}
	for input := range protocolErrorCases {
		f.Add([]byte(input), uint8(len(input)>>9))
	}
	f.Fuzz(func(t *testing.T, input []byte, step uint8) {
		want, wantErr := parseStream(input, func() int { return len(input) })
		got, err := parseStream(input, func() int { return 1 + int(step) })
		require.Equal(t, want, got)
		require.Equal(t, wantErr, err)

		var again []byte
		for _, args := range want {
			again = AppendCommand(again, args...)
		}
		got, err = parseStream(again, func() int { return 1 + int(step) })
		require.Equal(t, want, got)
		require.ErrorIs(t, err, ErrIncomplete)
	})
}

func TestRandomPipelines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var want [][]string
	var input []byte
	for range 100 {
		args := make([]string, []int{0, 1, 3, 9, 10, 99, 100, maxKeptArgs + 1}[rng.IntN(8)])
		for i := range args {
			args[i] = strings.Repeat("\r", rng.IntN(120))
		}
		want, input = append(want, args), AppendCommand(input, args...)
	}
	got, err := parseStream(input, func() int { return 1 + rng.IntN(1<<rng.IntN(14)) })
	require.ErrorIs(t, err, ErrIncomplete)
	require.Equal(t, want, got)
}

func BenchmarkParse(b *testing.B) {
	var p Parser
	buf := AppendCommand(nil, "SET", "key:000000123456", strings.Repeat("v", 32))
	b.SetBytes(int64(len(buf)))
	for b.Loop() {
		if _, _, err := p.Parse(buf); err != nil {
			b.Fatal(err)
		}
	}
}
