package dispatch_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// To look harder at one family:
//
//	go test ./internal/dispatch -run Property -family=list -seeds=50
var search = rig.NewSearch(3, 1000)

const epoch = 1_800_000_000_000

var shortLived = history.Options{Now: epoch, ShortTTLs: true, FieldTTLs: true}

// trial is a store that runs a history on a clock that the test moves, and a
// replica that follows its journal long after every deadline.
//
// The store's arguments are overwritten after each command and the replica's are
// not, so the two also differ if a command keeps a view.
type trial struct {
	*rig.Rig
	replica *rig.Rig
	now     int64
}

func withTrial(settings keyspace.Settings, fn func(*trial) error) (err error) {
	tr := &trial{now: epoch}
	if tr.Rig, err = rig.New(settings, func() time.Time { return time.UnixMilli(tr.now) }); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tr.Store.Close()) }()
	if tr.replica, err = rig.New(settings, func() time.Time { return time.UnixMilli(epoch).AddDate(200, 0, 0) }); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tr.replica.Store.Close()) }()
	if err = fn(tr); err != nil {
		return err
	}
	return errors.Join(tr.Store.Check(), tr.replica.Store.Check(), tr.compare())
}

// step runs a command and replays its effects. Time passes by an amount that
// depends on the command alone, so a shrunk history keeps its rhythm.
func (tr *trial) step(c history.Command) (resp.Value, error) {
	tr.now += int64(crc32.ChecksumIEEE([]byte(c.String())) % 16)
	before := tr.Store.Stats()
	reply, err := tr.Send(c.Args...)
	if err != nil {
		return reply, fmt.Errorf("%.200v: %w", c, err)
	}
	log := tr.TakeLog()
	spec, unknown := tr.Table().Resolve(c.Args)
	if unknown != nil || reply.Kind == resp.Error || !spec.Flags.Has(dispatch.Write) && spec.Name != "pfcount" { // which logs its cache
		keys := slices.DeleteFunc(slices.Clone(log), func(l rig.Logged) bool { return l.Args[0] == "HDEL" && c.Args[0] == "DBSIZE" }) // which sweeps
		if expired := tr.Store.Stats().Expired - before.Expired; int64(len(keys)) != expired {
			return reply, fmt.Errorf("%.200v replies %.200v and meets %d dead keys, but logs %v", c, reply, expired, log)
		}
	}
	return reply, tr.replica.Replay(log)
}

func (tr *trial) compare() error {
	got, err := rig.Dump(tr.replica.Store, tr.now)
	want, wantErr := rig.Dump(tr.Store, tr.now)
	if err = errors.Join(err, wantErr, got.Diff(want.Contents, 0)); err != nil {
		return fmt.Errorf("the replica differs from the store: %w", err)
	}
	return nil
}

func forEachEncoding(t *testing.T, property func(*trial, []history.Command) error) {
	for _, e := range rig.AllEncodings() {
		t.Run(e.Name, func(t *testing.T) {
			search.Run(t, shortLived, func(commands []history.Command) error {
				return withTrial(keyspace.Settings{Limits: e.Limits}, func(tr *trial) error { return property(tr, commands) })
			})
		})
	}
}

// A failed command logs nothing, so if it changes anything the replica differs.
func TestPropertyReplayAndFailure(t *testing.T) {
	forEachEncoding(t, func(tr *trial, commands []history.Command) error {
		for i, c := range commands {
			reply, err := tr.step(c)
			if err == nil && i%20 == 0 {
				err = tr.Store.Check()
			}
			if err == nil && (i%20 == 0 || reply.Kind == resp.Error) {
				err = tr.compare()
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func TestPropertyRollback(t *testing.T) {
	forEachEncoding(t, func(tr *trial, commands []history.Command) error {
		for chunk := range slices.Chunk(commands, 25) {
			if err := tr.rollBack(t, chunk); err != nil {
				return fmt.Errorf("rolling back the %d commands from %.100v on: %w", len(chunk), chunk[0], err)
			}
			for _, c := range chunk {
				if _, err := tr.step(c); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// rollBack runs commands in a transaction that fails, and checks that they leave no trace.
func (tr *trial) rollBack(t *testing.T, commands []history.Command) error {
	before, err := rig.Dump(tr.Store, tr.now)
	if err != nil {
		return err
	}
	h, stats, abort := tr.Handle(), tr.Store.Stats(), errors.New("abort")
	err = tr.Transact(t.Context(), "Update", keyspace.Rollback, nil, func() error {
		for _, c := range commands {
			if _, err := tr.Send(c.Args...); err != nil {
				return fmt.Errorf("%.200v: %w", c, err)
			}
		}
		return abort
	})
	if !errors.Is(err, abort) {
		return err
	}
	tr.SetHandle(h)
	if log := tr.TakeLog(); len(log) > 0 {
		return fmt.Errorf("it logs %v", log)
	}
	after, err := rig.Dump(tr.Store, tr.now)
	if err = errors.Join(err, after.Diff(before.Contents, 0), tr.Store.Check()); err != nil {
		return err
	}
	if now := tr.Store.Stats(); before.Compact && now.Memory != stats.Memory {
		return fmt.Errorf("memory goes from %d to %d bytes", stats.Memory, now.Memory)
	}
	return nil
}

func TestPropertyMemoryCap(t *testing.T) {
	const limit = 16 << 10
	for _, policy := range []evict.Policy{evict.NoEviction, evict.AllKeysLRU} {
		pressed := false
		for _, e := range rig.AllEncodings() {
			settings := keyspace.Settings{MaxMemory: limit, Eviction: evict.Config{Policy: policy}, Limits: e.Limits}
			t.Run(policy.String()+"/"+e.Name, func(t *testing.T) {
				search.Run(t, shortLived, func(commands []history.Command) error {
					return withTrial(settings, func(tr *trial) error {
						for _, c := range commands {
							reply, err := tr.step(c)
							if err != nil {
								return err
							}
							stats := tr.Store.Stats()
							if stats.Memory > limit {
								return fmt.Errorf("%.200v takes memory to %d bytes, past the cap of %d", c, stats.Memory, limit)
							}
							pressed = pressed || stats.Evicted > 0 || policy == evict.NoEviction && reply.Kind == resp.Error && reply.Text[:3] == "OOM"
						}
						return nil
					})
				})
			})
		}
		assert.True(t, pressed || !search.Whole() || t.Failed(), "no history reaches the cap under %v", policy)
	}
}
