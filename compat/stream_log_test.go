package compat

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// laterForm often turns a command into one that only servers after Redis 7.2 have.
func laterForm(rng *rand.Rand, args []string) []string {
	option := []string{[]string{"KEEPREF", "delref", "ACKED"}[rng.IntN(3)]}
	withIDs := func(name string, first int) []string {
		ids := slices.Concat([]string{"IDS", strconv.Itoa(len(args) - first)}, args[first:])
		if rng.IntN(2) == 0 {
			option, ids = ids, option
		}
		return slices.Concat([]string{name}, args[1:first], option, ids)
	}
	switch name := args[0]; {
	case rng.IntN(4) == 0:
	case name == "XADD" || name == "XTRIM":
		return slices.Insert(args, 2, option...)
	case name == "XDEL":
		return withIDs("XDELEX", 2)
	case name == "XACK":
		return withIDs("XACKDEL", 3)
	case name == "XREADGROUP" && rng.IntN(4) == 0:
		return slices.Insert(args, 4, "CLAIM", "0")
	case name == "XLEN":
		return []string{"XCFGSET", args[1], "IDMP-DURATION", "100"}
	}
	return args
}

// A log can lose what its server had, such as a consumer that read nothing. So the measure is the server's own replay.
func TestStreamLogsOfRealServers(t *testing.T) {
	for _, product := range []realserver.Product{realserver.Redis88, realserver.Valkey91} {
		t.Run(product.Name, func(t *testing.T) {
			dir, flags := t.TempDir(), []string{"--appendonly", "yes", "--appendfsync", "no"}
			server := product.StartIn(t, dir, append(flags, "--hz", "500")...)
			client, rng := server.Dial(t), rand.New(rand.NewPCG(1, 0))
			for seed := range uint64(4) {
				client.Must("SELECT", strconv.FormatUint(seed, 10))
				commands, err := history.New(history.Options{Seed: seed, Length: 1200, Families: []string{"stream"}})
				require.NoError(t, err)
				for c := range commands {
					if c.Args[0][0] == 'X' {
						client.Do(laterForm(rng, c.Args)...)
					}
				}
			}
			server.Kill()
			want := product.StartIn(t, dir, flags...).Dial(t).Dump()
			require.NotEmpty(t, want)

			log, err := os.Open(filepath.Join(dir, "appendonlydir", "appendonly.aof.1.incr.aof"))
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, log.Close()) })
			require.NoError(t, withRig(keyspace.DefaultLimits(), func(ours *rig.Rig) error {
				replayLog(t, dispatch.NewReplayer(ours.Handle()), resp.NewReader(log))
				got, err := rig.Dump(ours.Store, ours.Store.Now())
				return errors.Join(err, got.Diff(want, 0), ours.Store.Check())
			}))
		})
	}
}

func replayLog(t *testing.T, replayer *dispatch.Replayer, log *resp.Reader) {
	for database := 0; ; {
		command, err := log.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		switch args := rig.Leaves(command); strings.ToUpper(args[0]) {
		case "SELECT":
			database, err = strconv.Atoi(args[1])
		case "MULTI", "EXEC":
		default:
			err = replayer.Apply(database, args)
		}
		require.NoError(t, err)
	}
}
