package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
)

func TestListCommandsInATransaction(t *testing.T) {
	r, err := rig.New(keyspace.Settings{Limits: keyspace.DefaultLimits()}, nil)
	require.NoError(t, err)
	defer func() { require.NoError(t, r.Store.Close()) }()
	require.NoError(t, r.Transact(t.Context(), "EXEC", keyspace.NoRollback, nil, func() error {
		for _, step := range [][2]string{
			{"BLPOP a b 0", "*-1 "},
			{"BLMPOP 0 1 a LEFT", "*-1 "},
			{"BLMOVE a b LEFT LEFT 0", "$-1 "},
			{"RPUSH b x y", ":2 "},
			{"BRPOP a b 0", "*2 $1 b $1 y "},
			{"BRPOPLPUSH b a 0", "$1 x "},
			{"LSET a 4294967296 z", "-ERR index out of range "},
			{"SADD s 9 10", ":2 "},
			{"SORT s BY nosort", "*2 $2 10 $1 9 "},
		} {
			r.Out.Buf = nil
			_ = r.Do(t.Context(), strings.Fields(step[0])...)
			require.Equal(t, step[1], strings.ReplaceAll(string(r.Out.Buf), "\r\n", " "), step[0])
		}
		return nil
	}))
}
