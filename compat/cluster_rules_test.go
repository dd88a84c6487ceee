package compat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
	"github.com/redkit/redkit/slot"
)

// slotDuel runs commands under ClusterRules and on a cluster of one node, which never redirects.
type slotDuel struct {
	db          *redkit.DB
	ours, redis *realserver.Client
	table       *dispatch.Table
	refused     map[string]int // by both, and by command
}

func startSlotDuel(t *testing.T) *slotDuel {
	s := servertest.NewWith(t, redkit.Options{ClusterRules: true}, server.Options{})
	return &slotDuel{
		s.DB, (&realserver.Server{Addr: s.Addr()}).Dial(t), realserver.Redis88.StartCluster(t, 1, 0, "--hz", "500").Nodes[0].Client,
		dispatch.NewTable(), map[string]int{},
	}
}

func refusesSlots(reply resp.Value) bool {
	return reply.Kind == resp.Error && (strings.HasPrefix(reply.Text, "CROSSSLOT") || strings.Contains(reply.Text, "different slots") ||
		strings.Contains(reply.Text, "same slot"))
}

// tagged puts most keys in one slot, some in another, and leaves the rest wherever they fall.
func (d *slotDuel) tagged(args []string) []string {
	spec, err := d.table.Resolve(args)
	if err != nil {
		return args
	}
	args, positions := slices.Clone(args), spec.KeyPositions(args)
	for i, arg := range args {
		if slices.Contains(positions, i) || strings.HasPrefix(spec.Name, "sort") && strings.Contains(arg, ":") {
			args[i] = [...]string{"{a}", "{a}", "{a}", "{a}", "{a}", "{a}", "{b}", ""}[slot.Of(arg)%8] + arg
		}
	}
	return args
}

func (d *slotDuel) step(c history.Command) error {
	got, want := d.ours.Do(c.Args...), d.redis.Do(c.Args...)
	name, failed := strings.ToLower(c.Args[0]), got.Kind == resp.Error && want.Kind == resp.Error
	switch {
	case refusesSlots(got) && refusesSlots(want):
		d.refused[name]++
		return nil
	case failed && (refusesSlots(want) && !mayDependOnData(got) || name == "move" || name == "swapdb" || name == "sort" || name == "sort_ro"):
		return nil // with two faults, redkit names the bad argument first
	case got.Kind == resp.Error || want.Kind == resp.Error:
		c.Compare = history.Exact
	case c.Compare == history.Picked || c.Compare == history.Scanned:
		return nil
	}
	return compare(c, canonical(c, got), canonical(c, want))
}

func mayDependOnData(failure resp.Value) bool {
	return !strings.HasPrefix(failure.Text, "ERR ") || strings.Contains(failure.Text, "no such key")
}

// run makes a MULTI of some short runs of the commands.
func (d *slotDuel) run(commands []history.Command) error {
	for _, c := range []*realserver.Client{d.ours, d.redis} {
		c.Must("RESET")
		c.Must("FLUSHALL")
	}
	queued := 0
	for i, c := range commands {
		if c.Compare == history.Popped { // the two would pick differently
			continue
		}
		c.Args = d.tagged(c.Args)
		if queued == 0 && i%16 == 0 {
			d.ours.Must("MULTI")
			d.redis.Must("MULTI")
			queued = 1 + i/16%3
		}
		err := d.step(c)
		if queued > 0 && err == nil {
			if queued--; queued == 0 {
				err = d.exec()
			}
		}
		if err != nil {
			return fmt.Errorf("%.300v: %w", c, err)
		}
	}
	d.redis.Must("RESET")
	store := bridge.Open(d.db).Handle.Store()
	got, err := rig.Dump(store, store.Now())
	return errors.Join(err, got.Diff(d.redis.Dump(), history.Slack.Milliseconds()))
}

func (d *slotDuel) exec() error {
	got, want := d.ours.Do("EXEC"), d.redis.Do("EXEC")
	aborted := strings.HasPrefix(got.Text, "EXECABORT") && refusesSlots(want) // both are true
	if !aborted && (got.Kind != want.Kind || got.Text != want.Text) {
		return fmt.Errorf("EXEC gives %.300v, and Redis's %.300v", got, want)
	}
	if refusesSlots(got) {
		d.refused["exec"]++
	}
	return nil
}

func TestClusterRulesOnHistories(t *testing.T) {
	t.Parallel()
	d, options := startSlotDuel(t), today()
	options.FieldTTLs = true
	search.Run(t, options, d.run)
	t.Log("refused by both:", d.refused)
	if search.Whole() {
		assert.Greater(t, len(d.refused), 30)
		assert.Positive(t, d.refused["exec"])
	}
}

func TestClusterRulesOutsideHistories(t *testing.T) {
	t.Parallel()
	d := startSlotDuel(t)
	const both = "redis.call('GET','a') return redis.call('GET','b')"
	for _, line := range []string{
		"WATCH|a|b", "WATCH|a|{a}b", "UNWATCH", "SSUBSCRIBE|a|b",
		"MULTI", "SPUBLISH|a|x", "GET|b", "EXEC", "MULTI", "PUBLISH|a|x", "GET|b", "EXEC",
		"EVAL|return 1|2|a|b", "EVAL|return 1|2|a|{a}b", "EVAL|#!lua\n" + both + "|0", "EVAL|#!lua\nreturn redis.call('GET','b')|1|a",
		"EVAL|#!lua flags=no-cluster\nreturn 1|0",
		"SORT|a|GET|a", "SORT|a|GET|b", "SORT|a|BY|b", "SORT|a|BY|?{a}*", "SORT|a|BY|{a}?*", "SORT|a|BY|*|BY|nosort", "SORT|a|GET|#",
	} {
		args := strings.Split(line, "|")
		got, want := d.ours.Do(args...), d.redis.Do(args...)
		if !refusesSlots(got) || !refusesSlots(want) {
			require.Equal(t, want, got, line)
		}
	}

	// Redis lets these pass while the slots share a node.
	d.ours.Must("WATCH", "a")
	assert.True(t, refusesSlots(d.ours.Do("WATCH", "b")))
	d.ours.Must("MULTI")
	d.ours.Must("GET", "b")
	assert.True(t, refusesSlots(d.ours.Do("EXEC")))
	assert.True(t, refusesSlots(d.ours.Do("EVAL", both, "0")))
	assert.Equal(t, []string{"cluster-rules", "yes"}, rig.Leaves(d.ours.Must("CONFIG", "GET", "cluster-rules")))
}
