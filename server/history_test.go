package server_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
)

var search = rig.NewSearch(4, 1500)

// route runs commands on a store, and returns their replies.
type route func(t *testing.T, db *redkit.DB, commands []history.Command) []resp.Value

func direct(t *testing.T, db *redkit.DB, commands []history.Command) (replies []resp.Value) {
	session := db.NewSession()
	for _, c := range commands {
		reply, _ := session.Do(t.Context(), c.Args...)
		replies = append(replies, reply)
	}
	return replies
}

// inUpdate runs them as DB.Update would, with undo records.
func inUpdate(t *testing.T, db *redkit.DB, commands []history.Command) (replies []resp.Value) {
	session := dispatch.NewTable().NewSession(bridge.Open(db).Handle)
	require.NoError(t, session.Transact(t.Context(), "Update", keyspace.Rollback, nil, func() error {
		for _, c := range commands {
			session.Out.Buf = nil
			_ = session.Do(t.Context(), c.Args...)
			reply, err := resp.Decode(session.Out.Buf)
			require.NoError(t, err)
			replies = append(replies, reply)
		}
		return nil
	}))
	return replies
}

// overTheWire sends them as one pipeline.
func overTheWire(t *testing.T, db *redkit.DB, commands []history.Command) (replies []resp.Value) {
	srv, err := server.New(db, server.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, srv.Shutdown(context.WithoutCancel(t.Context()))) }()
	conn, err := srv.Dial(t.Context(), "", "")
	c := wrap(t, conn, err)
	var request []byte
	for _, command := range commands {
		request = resp.AppendCommand(request, command.Args...)
	}
	c.write(string(request))
	for range commands {
		replies = append(replies, c.read())
	}
	return replies
}

func inMulti(t *testing.T, db *redkit.DB, commands []history.Command) []resp.Value {
	replies := overTheWire(t, db, slices.Concat([]history.Command{{Args: []string{"MULTI"}}}, commands, []history.Command{{Args: []string{"EXEC"}}}))
	return replies[len(replies)-1].Elems
}

// gist is what two stores' replies have in common, as each has its own hash seed and its own random picks.
func gist(c history.Command, v resp.Value) string {
	switch {
	case v.Kind == resp.Null || v.Kind == resp.NullArray:
		return "nil" // BLMOVE times out with one, and in a transaction gives the other
	case v.Kind == resp.Error || c.Compare == history.Exact || c.Compare == history.Timed:
		return v.String()
	case c.Compare == history.Unordered:
		return fmt.Sprintf("%c%q", v.Kind, slices.Sorted(slices.Values(rig.Leaves(v))))
	}
	return fmt.Sprintf("%c of %d", v.Kind, len(v.Elems))
}

func TestOneHistoryByEveryRoute(t *testing.T) {
	now := time.UnixMilli(1_800_000_000_000)
	table := dispatch.NewTable()
	search.Run(t, history.Options{Now: now.UnixMilli()}, func(commands []history.Command) error {
		// SPOP would set the stores apart, and a malformed command aborts a MULTI.
		commands = slices.DeleteFunc(slices.Clone(commands), func(c history.Command) bool {
			_, err := table.Resolve(c.Args)
			return c.Compare == history.Popped || err != nil
		})
		run := func(dir string, r route) ([]resp.Value, rig.Contents) {
			db, err := redkit.Open(redkit.Options{Dir: dir, Fsync: redkit.FsyncNever, Clock: func() time.Time { return now }})
			require.NoError(t, err)
			replies := r(t, db, commands)
			snapshot, err := rig.Dump(bridge.Open(db).Handle.Store(), now.UnixMilli())
			require.NoError(t, errors.Join(err, db.Close()))
			return replies, snapshot.Contents
		}
		wantReplies, want := run("", direct)
		for name, r := range map[string]route{"in Update": inUpdate, "over the wire": overTheWire, "in MULTI": inMulti} {
			dir := t.TempDir()
			replies, contents := run(dir, r)
			for i, c := range commands {
				if got, wanted := gist(c, replies[i]), gist(c, wantReplies[i]); got != wanted {
					return fmt.Errorf("%s, %v gives %.200s, want %.200s", name, c, got, wanted)
				}
			}
			if err := contents.Diff(want, 0); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			_, replayed := run(dir, func(*testing.T, *redkit.DB, []history.Command) []resp.Value { return nil })
			if err := replayed.Diff(want, 0); err != nil {
				return fmt.Errorf("%s, and replayed from the log: %w", name, err)
			}
		}
		return nil
	})
}
