package compat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

var search = rig.NewSearch(6, 2000)

func TestDifferential(t *testing.T) {
	// A fast tick ends Redis's blocking commands on time.
	server := realserver.Redis88.Start(t, "--hz", "500")
	for _, e := range rig.AllEncodings() {
		for _, protocol := range []string{"2", "3"} {
			t.Run(e.Name+"/RESP"+protocol, func(t *testing.T) {
				redis := server.Dial(t)
				redis.Must("HELLO", protocol)
				configure(redis, e.Limits)
				options := today()
				options.FieldTTLs = true
				search.Run(t, options, func(commands []history.Command) error {
					return withRig(e.Limits, func(ours *rig.Rig) error {
						ours.Out.RESP3 = protocol == "3"
						return duel{ours, redis}.run(commands)
					})
				})
			})
		}
	}
}

// today gives the same histories all day, with deadlines that the real clock does not reach.
func today() history.Options {
	return history.Options{Now: time.Now().Truncate(24 * time.Hour).UnixMilli()}
}

func withRig(limits keyspace.Limits, fn func(*rig.Rig) error) (err error) {
	ours, err := rig.New(keyspace.Settings{Limits: limits}, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.Store.Close()) }()
	return fn(ours)
}

func configure(redis *realserver.Client, l keyspace.Limits) {
	for name, value := range map[string]int{
		"list-max-listpack-size":    l.List.Fill,
		"list-compress-depth":       l.List.CompressDepth,
		"hash-max-listpack-entries": l.Hash.Entries,
		"hash-max-listpack-value":   l.Hash.Value,
		"set-max-intset-entries":    l.Set.IntsetEntries,
		"set-max-listpack-entries":  l.Set.Entries,
		"set-max-listpack-value":    l.Set.Value,
		"zset-max-listpack-entries": l.ZSet.MaxEntries,
		"stream-node-max-entries":   l.Stream.NodeEntries,
		"stream-node-max-bytes":     l.Stream.NodeBytes,
		"hll-sparse-max-bytes":      l.HyperLogLog.SparseBytes,
		"zset-max-listpack-value":   l.ZSet.MaxValue,
	} {
		redis.Must("CONFIG", "SET", name, strconv.Itoa(value))
	}
}

// duel keeps redkit and Redis in step.
type duel struct {
	ours  *rig.Rig
	redis *realserver.Client
}

func (d duel) run(commands []history.Command) error {
	d.redis.Must("FLUSHALL")
	d.redis.Must("SELECT", "0")
	for _, c := range commands {
		if err := d.step(c); err != nil {
			return fmt.Errorf("%.300v: %w", c, err)
		}
	}
	got, err := rig.Dump(d.ours.Store, d.ours.Store.Now())
	return errors.Join(err, got.Diff(d.redis.Dump(), history.Slack.Milliseconds()), d.ours.Store.Check())
}

func (d duel) step(c history.Command) error {
	got, err := d.ours.Send(c.Args...)
	if err != nil {
		return err
	}
	log := d.ours.TakeLog()
	if c.Compare == history.Popped && len(log) > 0 {
		return d.pop(c, got, log)
	}
	want := d.redis.Do(c.Args...)
	if got.Kind == resp.Error || want.Kind == resp.Error {
		c.Compare = history.Exact
	}
	got, want = canonical(c, got), canonical(c, want)
	switch c.Compare {
	case history.Picked:
		return checkPick(c, got, want, d.population(c))
	case history.Scanned:
		return d.scan(c, got, want)
	default:
		return compare(c, got, want)
	}
}

func (d duel) population(c history.Command) []string {
	return groups(canonical(c, d.redis.Must(c.Population...)), c.Group)
}

// pop lets Redis make its own pick, for the shape of the reply, then takes that back and applies ours.
func (d duel) pop(c history.Command, got resp.Value, log []rig.Logged) error {
	const spare = "a key that no history has"
	key, before := c.Args[1], d.population(c)
	d.redis.Must("COPY", key, spare)
	want := d.redis.Do(c.Args...)
	d.redis.Do("RENAME", spare, key) // fails only if Redis has no such key, which the pick then shows
	if err := checkPick(c, got, want, before); err != nil {
		return err
	}
	for _, l := range log {
		d.redis.Must(l.Args...)
	}
	if after := slices.Sorted(slices.Values(append(d.population(c), groups(got, c.Group)...))); !slices.Equal(after, before) {
		return fmt.Errorf("it replies %.300v, but logs %v", got, log)
	}
	return nil
}

func (d duel) scan(c history.Command, got, want resp.Value) error {
	ours, err := finishScan(c, got, d.ours.Send)
	theirs, theirErr := finishScan(c, want, func(args ...string) (resp.Value, error) { return d.redis.Do(args...), nil })
	if err = errors.Join(err, theirErr); err == nil && !slices.Equal(ours, theirs) {
		err = fmt.Errorf("the scan finds\n%.600v\nand Redis's\n%.600v", fmt.Sprint(ours), fmt.Sprint(theirs))
	}
	return err
}

// finishScan follows a scan from its first page, and returns the groups that it finds, in order and once each.
func finishScan(c history.Command, page resp.Value, send func(...string) (resp.Value, error)) (found []string, err error) {
	const maxPages = 100_000
	args := slices.Clone(c.Args)
	for range maxPages {
		if page.Kind != resp.Array || len(page.Elems) != 2 || page.Elems[0].Kind != resp.Bulk || page.Elems[1].Kind != resp.Array ||
			slices.ContainsFunc(page.Elems[1].Elems, func(e resp.Value) bool { return e.Kind != resp.Bulk }) {
			return nil, fmt.Errorf("%.300v is not a page of a scan", page)
		}
		found = append(found, groups(canonical(c, page.Elems[1]), c.Group)...)
		if args[c.Cursor] = page.Elems[0].Text; args[c.Cursor] == "0" {
			slices.Sort(found)
			return slices.Compact(found), nil
		}
		if page, err = send(args...); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the scan does not end")
}
