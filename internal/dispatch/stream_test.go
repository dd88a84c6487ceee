package dispatch_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
)

// streamGroups describes the groups of a history's streams, with the times that a dump leaves out.
func streamGroups(r *rig.Rig) (groups []string, err error) {
	for i := range 4 {
		reply, err := r.Send("XINFO", "STREAM", fmt.Sprint("stream:", i), "FULL", "COUNT", "0")
		if err != nil {
			return nil, err
		}
		if n := len(reply.Elems); n > 0 {
			groups = append(groups, reply.Elems[n-1].String())
		}
	}
	return groups, nil
}

var seenDigits = regexp.MustCompile(`("seen-time" :\d+)\d{4}`)

// roughlySeen cuts seen times to the ten seconds that the log keeps.
func roughlySeen(groups []string) string {
	return seenDigits.ReplaceAllString(fmt.Sprint(groups), "$1")
}

func TestAnIdleConsumerIsSeldomLogged(t *testing.T) {
	require.NoError(t, withTrial(keyspace.Settings{Limits: keyspace.DefaultLimits()}, func(tr *trial) error {
		send := func(line string) string {
			reply, err := tr.Send(strings.Fields(line)...)
			require.NoError(t, err)
			return reply.String()
		}
		send("XGROUP CREATE s g $ MKSTREAM")
		send("XGROUP CREATECONSUMER s g c")
		require.NoError(t, tr.replica.Replay(tr.TakeLog()))
		for range 150 {
			tr.now += 100
			send("XREADGROUP GROUP g c STREAMS s >")
			tr.now += 100
			send("XAUTOCLAIM s g c 0 0")
			require.Contains(t, send("XINFO CONSUMERS s g"), `"idle" :0 `)
		}
		require.Len(t, tr.TakeLog(), 3)
		return nil
	}))
}

func TestStreamTimesSurviveRollbackAndReplay(t *testing.T) {
	commands, err := history.New(history.Options{Seed: 1, Length: 3000, Families: []string{"stream"}, Now: epoch})
	require.NoError(t, err)
	onStreams := slices.DeleteFunc(slices.Collect(commands), func(c history.Command) bool { return c.Args[0][0] != 'X' })
	require.NoError(t, withTrial(keyspace.Settings{Limits: keyspace.DefaultLimits()}, func(tr *trial) error {
		for chunk := range slices.Chunk(onStreams, 25) {
			for _, c := range chunk {
				if _, err := tr.step(c); err != nil {
					return err
				}
			}
			tr.now++
			before, beforeErr := streamGroups(tr.Rig)
			rollErr := tr.rollBack(t, chunk)
			after, afterErr := streamGroups(tr.Rig)
			replayed, err := streamGroups(tr.replica)
			require.NoError(t, errors.Join(beforeErr, rollErr, afterErr, err))
			require.Equal(t, before, after)
			require.Equal(t, roughlySeen(after), roughlySeen(replayed))
		}
		return nil
	}))
}

func BenchmarkXAdd(b *testing.B) {
	store, err := keyspace.New(keyspace.Config{Databases: 1}, keyspace.Settings{Limits: keyspace.DefaultLimits()})
	require.NoError(b, err)
	defer func() { require.NoError(b, store.Close()) }()
	h, err := store.Handle(0)
	require.NoError(b, err)
	s, args := dispatch.NewTable().NewSession(h), strings.Fields("XADD s MAXLEN ~ 10000 * sensor kitchen reading 000000123456")
	b.ReportAllocs()
	for b.Loop() {
		s.Out.Buf = s.Out.Buf[:0]
		if err := s.Do(b.Context(), args...); err != nil {
			b.Fatal(err)
		}
	}
}
