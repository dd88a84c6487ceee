package main

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
)

func TestInspectDrawsTables(t *testing.T) {
	path := writeFile(t, "dump.rdb", sample(t))
	_, tables, _ := strings.Cut(succeed(t, "", "inspect", "--top=2", path, "--at", "2199-12-30"), "\n")
	assert.Equal(t, `Saved by Redis 7.0.0 at 1970-01-02T00:00:00Z.
6 keys, 2 with a TTL, 55 B of data

DB  KEYS  WITH TTL  ELEMENTS  SIZE
0      4         2         5  32 B
3      2         0         2  23 B

TYPE    ENCODING  KEYS  ELEMENTS  SIZE
string  plain        2         2  14 B
list    plain        1         2   6 B
set     plain        1         1   7 B
hash    plain        1         1  12 B
zset    plain        1         1  16 B

TTL AT 2199-12-30T00:00:00Z  KEYS  SIZE
expired                         1   5 B  #####
under a week                    1   9 B  #####
none                            4  41 B  ####################

BIGGEST KEYS  DB  TYPE  ELEMENTS  SIZE
"board"       3   zset         1  16 B
"user:2"      0   hash         1  12 B
`, tables)
}

type inspected struct {
	Keys    int
	TTLs    []struct{ Keys int }
	Biggest []struct{ Key exportedBytes }
}

func inspectJSON(t *testing.T, args ...string) (report inspected) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "", append([]string{"inspect", "--json"}, args...)...)), &report))
	return report
}

func TestInspectFindsTheBiggestKeys(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	sizes, keys := map[string]int{}, []string{}
	path := writeFile(t, "dump.rdb", snapshot(t, func(w *persist.Writer) {
		for i := range 500 {
			key, value := strconv.Itoa(i), strings.Repeat("v", rng.IntN(100))
			putString(w, key, value, persist.Meta{})
			sizes[key], keys = len(key+value), append(keys, key)
		}
	}))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, top := range []int{0, 1, 7, 500, math.MaxInt} {
		got := []string{}
		for _, k := range inspectJSON(t, path, "--top", strconv.Itoa(top)).Biggest {
			got = append(got, string(k.Key))
		}
		assert.Equal(t, keys[:min(top, len(keys))], got)
	}
}

func TestInspectBandsTTLs(t *testing.T) {
	path := writeFile(t, "dump.rdb", snapshot(t, func(w *persist.Writer) {
		for i, deadline := range []int64{math.MinInt64, farFuture - 1, farFuture, farFuture + 59_999, farFuture + 60_000, math.MaxInt64} {
			putString(w, strconv.Itoa(i), "", expiring(deadline))
		}
	}))
	assert.Equal(t, []struct{ Keys int }{{2}, {2}, {1}, {0}, {0}, {0}, {1}, {0}}, inspectJSON(t, path, "--at", "2200-01-01T01:00:00+01:00").TTLs)
}

func TestInspectEscapesWhatTheFileSays(t *testing.T) {
	key := hostile + "\xff" + strings.Repeat("k", 100)
	path := writeFile(t, "dump.rdb", snapshot(t, func(w *persist.Writer) {
		w.Aux("redis-ver", hostile)
		w.Aux("ctime", "999999999999999")
		putString(w, key, "", persist.Meta{})
	}))
	assert.Contains(t, succeed(t, "", "inspect", path), `"\x1b]0;x\a\xc2\x9b2J\xe2\x80\xae\x7f\xffkkk`)
	assert.Equal(t, key, string(inspectJSON(t, path).Biggest[0].Key))
	assert.NotContains(t, succeed(t, "", "inspect", path, "--json", "--match", "none"), "null")
}
