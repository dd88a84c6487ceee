package layout_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/layout"
)

type store struct {
	*redkit.DB
	t *testing.T
}

func open(t *testing.T, limits redkit.Limits) store {
	db, err := redkit.Open(redkit.Options{Limits: limits})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return store{db, t}
}

func (s store) must(_ int, err error) { require.NoError(s.t, err) }

// layout also checks what holds for every key.
func (s store) layout(key string) layout.Key {
	k, ok, err := s.Layout(key)
	require.NoError(s.t, err)
	require.True(s.t, ok)
	usage, _, err := s.MemoryUsage(key)
	require.NoError(s.t, err)
	assert.Equal(s.t, usage, k.Bytes)
	total := 0
	for _, b := range k.Blocks {
		offset := 0
		for _, f := range b.Fields {
			assert.Equal(s.t, offset, f.Offset)
			assert.GreaterOrEqual(s.t, f.Size, len(f.Bytes))
			assert.LessOrEqual(s.t, len(f.Bytes), layout.MaxShown)
			offset += f.Size
		}
		assert.Equal(s.t, b.Size, offset)
		total += b.Size
	}
	assert.LessOrEqual(s.t, total, k.Bytes)
	assert.Less(s.t, strings.Count(k.String(), "\n"), 200)
	return k
}

func numbered(prefix string, n int) (texts []string) {
	for i := range n {
		texts = append(texts, prefix+strconv.Itoa(i))
	}
	return texts
}

func TestStrings(t *testing.T) {
	db := open(t, redkit.Limits{})
	_, ok, err := db.Layout("k")
	require.NoError(t, err)
	assert.False(t, ok)

	require.NoError(t, db.Set("k", "hi"))
	k := db.layout("k")
	require.Len(t, k.Blocks, 1)
	assert.Equal(t, k.Bytes, k.Blocks[0].Size)

	db.must(db.Append("k", "!"))
	assert.Equal(t, "hi", string(k.Blocks[0].Fields[3].Bytes), "a layout is a copy")
	assert.Regexp(t, `sds, \d+ bytes\n +0 +width +01 +1\n +1 +length +03 +3\n(.*\n) +3 +data +68 69 21 +hi!\n`, db.layout("k").String())

	for _, keyLen := range []int{0, 16, 17, 254, 255, 5000} {
		for _, textLen := range []int{0, 8191, 1 << 23} {
			key := strings.Repeat("k", keyLen)
			require.NoError(t, db.Set(key, strings.Repeat("v", textLen)))
			assert.Equal(t, textLen, db.layout(key).Len)
		}
	}
}

func TestZiplistBytes(t *testing.T) {
	db := open(t, redkit.Limits{})
	db.must(db.RPush("l", "hi", "7", "1000"))
	var bytes []byte
	for _, f := range db.layout("l").Blocks[1].Fields {
		bytes = append(bytes, f.Bytes...)
	}
	assert.Equal(t, "15000000100000000300"+"00026869"+"04f8"+"02c0e803"+"ff", fmt.Sprintf("%x", bytes))
}

func TestListNodes(t *testing.T) {
	db := open(t, redkit.Limits{ListFill: 10, ListCompressDepth: 1})
	db.must(db.RPush("l", numbered("the same words ", 30)...))
	db.must(db.LPush("l", strings.Repeat("x", 9000)))
	k := db.layout("l")
	require.Len(t, k.Nodes, 4)
	assert.Equal(t, "the same words 10", k.Nodes[2].First)
	assert.Equal(t, "the same words 19", k.Nodes[2].Last)
	assert.Contains(t, k.String(), "plain, 9000 bytes")
	assert.Equal(t, 2, strings.Count(k.String(), "LZF"))
}

func TestTableHasEveryMemberThroughARehash(t *testing.T) {
	db := open(t, redkit.Limits{SetEntries: -1})
	members, rehashing := numbered("m", 100), 0
	for i, member := range members {
		db.must(db.SAdd("s", member))
		k := db.layout("s")
		var seen []string
		for _, chain := range slices.Concat(k.Table.Old, k.Table.Next) {
			seen = append(seen, slices.Concat(chain...)...)
		}
		require.ElementsMatch(t, members[:i+1], seen)
		rehashing += strings.Count(k.String(), "next array")
	}
	assert.Positive(t, rehashing)
}

func TestPathAddsUpToTheRank(t *testing.T) {
	db := open(t, redkit.Limits{})
	for i, member := range numbered("m", 1000) {
		db.must(db.ZAdd("z", redkit.Z{Member: member, Score: float64(i)}))
	}
	assert.Empty(t, db.layout("z").Path)
	k, _, err := db.LayoutWith("z", layout.Options{Search: true, Member: "m777"})
	require.NoError(t, err)
	require.Len(t, k.Path, len(k.Skiplist.Levels))
	last := k.Path[len(k.Path)-1]
	assert.Equal(t, "m777", k.Skiplist.Levels[0][last.Node].Members[last.Slot])
	assert.Contains(t, k.String(), "rank 777\n")
}

func TestASetOfTwoTablesIsPartial(t *testing.T) {
	db := open(t, redkit.Limits{})
	db.must(db.SAdd("set", numbered("m", 200)...))
	assert.False(t, db.layout("set").Partial)
	db.must(db.SAdd("set", "7"))
	assert.True(t, db.layout("set").Partial)
}

func TestHugeValuesArePartial(t *testing.T) {
	db := open(t, redkit.Limits{ListFill: 1})
	db.must(db.SAdd("many", numbered("m", layout.MaxElements+1)...))
	db.must(db.SAdd("large", strings.Repeat("x", layout.MaxBytes+1)))
	db.must(db.RPush("long", numbered("e", layout.MaxNodes+1)...))
	for _, key := range []string{"many", "large", "long"} {
		k := db.layout(key)
		assert.True(t, k.Partial, key)
		assert.Nil(t, k.Table)
		assert.LessOrEqual(t, len(k.Nodes), layout.MaxNodes)
	}
}

func TestTextsAreSafeToPrint(t *testing.T) {
	const hostile = "\x1b[2J\t\xff\u202e"
	for _, entries := range []int{0, -1} {
		db := open(t, redkit.Limits{SetEntries: entries, ZSetEntries: entries})
		db.must(db.SAdd("s"+hostile, hostile))
		db.must(db.ZAdd("z"+hostile, redkit.Z{Member: hostile}))
		db.must(db.RPush("l"+hostile, hostile))
		for _, key := range []string{"s", "z", "l"} {
			diagram := db.layout(key + hostile).String()
			assert.Regexp(t, `^[ -~\n]+$`, diagram)
			assert.Contains(t, diagram, `\x1b[2J\t\xff\u202e`)
		}
	}
}
