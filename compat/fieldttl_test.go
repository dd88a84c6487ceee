package compat

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

func fieldHistory(t *testing.T, options history.Options) [][]string {
	options.Seed, options.Length, options.Families = 1, 3000, []string{"fieldttl"}
	commands, err := history.New(options)
	require.NoError(t, err)
	var all [][]string
	for c := range commands {
		all = append(all, c.Args)
	}
	return all
}

// A log is replayed long after its deadlines, when the fields that were saved from them must still be there.
func TestOldFieldTTLsReplayOnRealServers(t *testing.T) {
	now := time.Now().Add(-time.Hour).UnixMilli()
	ours, err := rig.New(keyspace.Settings{Limits: keyspace.DefaultLimits()}, func() time.Time { return time.UnixMilli(now) })
	require.NoError(t, err)
	defer ours.Store.Close() //nolint:errcheck // it is closed once

	var log []byte
	for _, args := range fieldHistory(t, history.Options{Now: now, ShortTTLs: true}) {
		now += 2
		_, err = ours.Send(args...)
		require.NoError(t, err)
		for _, l := range ours.TakeLog() {
			log = resp.AppendCommand(resp.AppendCommand(log, "SELECT", strconv.Itoa(l.Database)), l.Args...)
		}
	}
	want, err := rig.Dump(ours.Store, time.Now().UnixMilli())
	require.NoError(t, err)
	require.NotEmpty(t, want.Contents)

	for _, product := range []realserver.Product{realserver.Redis88, realserver.Valkey91} {
		t.Run(product.Name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "appendonly.aof"), log, 0o600))
			_, client := startLogging(t, product, dir)
			require.NoError(t, client.Dump().Diff(want.Contents, 0))
		})
	}
}

func TestRealServersFieldTTLsReplay(t *testing.T) {
	for _, product := range []realserver.Product{realserver.Redis88, realserver.Valkey91} {
		t.Run(product.Name, func(t *testing.T) {
			dir := t.TempDir()
			_, client := startLogging(t, product, dir)
			for _, args := range fieldHistory(t, today()) {
				client.Do(args...)
			}
			client.Do(strings.Fields("HSETEX own NX PXAT 9000000000000000 FIELDS 2 NX 1 PXAT 2")...) // only Valkey takes it
			want := client.Dump()
			for _, item := range want {
				for i := range item.Elems {
					item.Elems[i].Deadline = min(item.Elems[i].Deadline, hash.MaxDeadline)
				}
			}
			requireHolds(t, dir, want, "their log")
		})
	}
}
