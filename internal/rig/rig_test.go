package rig

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
)

func TestDiffSeesEveryDifference(t *testing.T) {
	key, elems := Key{0, "k"}, []Elem{{"f", "v", 0}}
	base := Contents{key: {keyspace.TypeHash, 5, elems}}
	require.NoError(t, base.Diff(Contents{key: {keyspace.TypeHash, 15, elems}}, 10))
	for _, other := range []Contents{
		{},
		{Key{1, "k"}: base[key]},
		{key: {keyspace.TypeZSet, 5, elems}},
		{key: {keyspace.TypeHash, 16, elems}},
		{key: {keyspace.TypeHash, 0, elems}},
		{key: {keyspace.TypeHash, 5, []Elem{{"f", "w", 0}}}},
		{key: {keyspace.TypeHash, 5, []Elem{{"f", "v", 1}}}},
		{key: {keyspace.TypeHash, 5, []Elem{{"f", "v", 0}, {"g", "v", 0}}}},
	} {
		assert.Error(t, base.Diff(other, 10), "%v", other)
		assert.Error(t, other.Diff(base, 10), "%v", other)
	}
}

func TestShrinkKeepsOnlyTheCause(t *testing.T) {
	var commands []history.Command
	for i := range 100 {
		commands = append(commands, history.Command{Args: []string{strconv.Itoa(i)}})
	}
	property := func(commands []history.Command) error {
		if len(slices.DeleteFunc(slices.Clone(commands), func(c history.Command) bool { return c.Args[0] != "17" && c.Args[0] != "80" })) == 2 {
			panic("both")
		}
		return nil
	}
	commands, err := shrink(commands, errors.New("first"), property)
	assert.Equal(t, "17\n80\n", listing(commands))
	assert.ErrorContains(t, err, "panic: both")
}
