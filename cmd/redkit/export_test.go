package main

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
)

func TestExportWritesEveryType(t *testing.T) {
	want := `{"db":0,"key":"user:1","type":"string","expire_ms":7258118400000,"value":"ada"}
{"db":0,"key":"gone","type":"string","expire_ms":1000,"value":"x"}
{"db":0,"key":"user:2","type":"hash","idle_s":7,"value":[["name",{"base64":"/wA="}]]}
{"db":0,"key":"queue","type":"list","freq":5,"value":["b",""]}
{"db":3,"key":"tags","type":"set","value":["é\n"]}
{"db":3,"key":"board","type":"zset","value":[["top",1.5]]}
`
	assert.Equal(t, want, succeed(t, "", "export", writeFile(t, "dump.rdb", sample(t))))
}

func TestExportFilters(t *testing.T) {
	path := writeFile(t, "dump.rdb", sample(t))
	for flags, want := range map[string]string{
		"--match user:*":               "user:1 user:2",
		"--match user:[^1] --match t*": "user:2 tags",
		"--db 3,9":                     "tags board",
		"--db 0 --type string,ZSET":    "user:1 gone",
		"--skip-expired --type string": "user:1",
		"--match=":                     "",
	} {
		var keys []string
		for line := range strings.Lines(succeed(t, "", append([]string{"export", path}, strings.Fields(flags)...)...)) {
			var key struct{ Key string }
			require.NoError(t, json.Unmarshal([]byte(line), &key))
			keys = append(keys, key.Key)
		}
		assert.Equal(t, want, strings.Join(keys, " "), flags)
	}
}

// exportedBytes reads either form of a string.
type exportedBytes string

func (b *exportedBytes) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(b))
	}
	var binary struct{ Base64 []byte }
	err := json.Unmarshal(text, &binary)
	*b = exportedBytes(binary.Base64)
	return err
}

func TestExportLosesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", `"`, `\`, "\x00", "\r\n\t\v", "é", "😀", "\U000e0001", "\ufffd", "\u2028", hostile, "\xff", "\xed\xa0\x80", "\xc3"}
	members := []string{strings.Repeat("\xfe", 100_001), strings.Repeat("é\n", 50_000)}
	scores := []float64{math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, 5e-324, math.MaxFloat64, 1 << 62, 0.1}
	for len(members) < 2000 {
		var member string
		for range rng.IntN(5) {
			member += pieces[rng.IntN(len(pieces))]
		}
		members = append(members, member)
		scores = append(scores, math.Float64frombits(rng.Uint64()&^(1<<52))) // never NaN
	}
	path := writeFile(t, "dump.rdb", snapshot(t, func(w *persist.Writer) {
		w.Key(hostile, persist.Meta{})
		w.Begin(persist.SortedSet, len(members))
		for i, member := range members {
			w.Scored(member, scores[i])
		}
	}))

	var line struct {
		Key   exportedBytes
		Value [][2]json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "", "export", path)), &line))
	assert.Equal(t, hostile, string(line.Key))
	require.Len(t, line.Value, len(members))
	for i, pair := range line.Value {
		var member exportedBytes
		require.NoError(t, json.Unmarshal(pair[0], &member))
		require.Equal(t, members[i], string(member))
		score, err := strconv.ParseFloat(strings.Trim(string(pair[1]), `"`), 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(scores[i]), math.Float64bits(score), "%s", pair[1])
	}
}

func TestCutSnapshotNeverExportsAPartOfAKey(t *testing.T) {
	whole := sample(t)
	good := succeed(t, "", "export", writeFile(t, "dump.rdb", whole))
	for size := len("REDIS0010"); size < len(whole); size++ {
		got := invoke(t, "", "export", writeFile(t, "dump.rdb", whole[:size]))
		got.assertFailure(t, exitFailure, "unexpected EOF")
		assert.Equal(t, got.out != "", strings.Contains(got.err, "the output is incomplete"))
		for line := range strings.Lines(got.out) {
			assert.Equal(t, strings.Contains(good, line), json.Valid([]byte(line)), line)
		}
	}
}

func TestSnapshotsAreStreamed(t *testing.T) {
	const n = 100_000
	contents := snapshot(t, func(w *persist.Writer) {
		for i := range n {
			putString(w, "key:"+strconv.Itoa(i), "thirty-two bytes of a plain text", expiring(int64(i)))
		}
		w.Key("huge", persist.Meta{})
		w.Begin(persist.Hash, n)
		for i := range n {
			w.Field("field:"+strconv.Itoa(i), "\xff\n")
		}
	})
	path := writeFile(t, "dump.rdb", contents)
	for _, name := range []string{"inspect", "export"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.Equal(t, exitOK, run(t.Context(), &console{nil, io.Discard, io.Discard}, []string{name, path}))
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(contents)/5), name)
	}
}
