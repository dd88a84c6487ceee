package compat

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

func TestTableMatchesCommandInfo(t *testing.T) {
	redis := realserver.Redis88.Start(t).Dial(t)
	known := (^dispatch.Flags(0)).Names()
	for top := range dispatch.NewTable().All() {
		for _, spec := range append([]dispatch.Spec{*top}, top.Subcommands...) {
			info := redis.Must("COMMAND", "INFO", spec.Name).Elems[0].Elems
			require.NotEmpty(t, info, "Redis has no %s", spec.Name)
			var flags []string
			for _, flag := range info[2].Elems {
				if slices.Contains(known, flag.Text) {
					flags = append(flags, flag.Text)
				}
			}
			keys := dispatch.KeyRange{First: int(info[3].Int), Last: int(info[4].Int), Step: int(info[5].Int)}
			assert.Equal(t, fmt.Sprint(int(info[1].Int), flags, keys), fmt.Sprint(spec.Arity, spec.Flags.Names(), spec.Keys), spec.Name)
		}
	}
}

func TestKeyPositionsMatchGetKeys(t *testing.T) {
	redis, table := realserver.Redis88.Start(t).Dial(t), dispatch.NewTable()
	search.Run(t, history.Options{FieldTTLs: true}, func(commands []history.Command) error {
		for _, c := range commands {
			spec, unknown := table.Resolve(c.Args)
			if unknown != nil {
				continue
			}
			var got []string
			for _, i := range spec.KeyPositions(c.Args) {
				got = append(got, c.Args[i])
			}
			// Redis finds no keys in some malformed commands, where any answer will do.
			reply := redis.Do(append([]string{"COMMAND", "GETKEYS"}, c.Args...)...)
			if want := rig.Leaves(reply); reply.Kind != resp.Error && !slices.Equal(got, want) {
				return fmt.Errorf("%.200v has the keys %q, and in Redis %q", c, got, want)
			}
		}
		return nil
	})
}
