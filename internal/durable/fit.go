package durable

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/keyspace"
)

// The same keys do not always take the same memory: a full store keeps its tables from
// growing, and a collection's size depends on its history. So that a store which was full opens
// again, what cannot be evicted may pass MaxMemory by this much. It then takes no write that needs room.
const (
	slackShare = 8 // an eighth
	minSlack   = 8 << 10
)

// fit brings contents that have been replayed within the caps.
func (d *Directory) fit(ctx context.Context) error {
	store := d.h.Store()
	if store.Following() { // its primary says what goes
		return nil
	}
	var caps keyspace.Settings
	err := wide(d.h.Replaying(), "Open", func(op *keyspace.Op) error {
		if caps = op.Settings(); store.Stats().Expiring > 0 {
			removeDead(op)
		}
		return nil
	})
	if err == nil {
		err = store.Fit(ctx)
	}
	if !errors.Is(err, keyspace.ErrOutOfMemory) {
		return err
	}
	// Jobs do not count: a queue passes the caps in order to drain, and can drain only in a store that opens.
	stats := store.Stats()
	keys, bytes := stats.Keys, stats.Memory
	err = wide(d.h.Replaying(), "Open", func(op *keyspace.Op) error {
		jobKeys, jobBytes := op.Reserved()
		keys, bytes = keys-jobKeys, bytes-jobBytes
		return nil
	})
	fewEnough := caps.MaxKeys == 0 || keys <= caps.MaxKeys
	smallEnough := caps.MaxMemory == 0 || bytes-caps.MaxMemory <= max(minSlack, caps.MaxMemory/slackShare)
	if err != nil || fewEnough && smallEnough {
		return err
	}
	return fmt.Errorf("%s holds %d keys that take %d bytes: %w", d.dir, stats.Keys, stats.Memory, keyspace.ErrOutOfMemory)
}

// removeDead keeps dead keys from taking the room of live ones. The op is replaying, so it sees them.
func removeDead(op *keyspace.Op) {
	for _, database := range op.Databases() {
		_ = op.Use(database) // it exists
		var dead []string
		for r := range op.All() {
			if expire.Passed(r.Deadline, op.Now()) {
				dead = append(dead, strings.Clone(r.Key))
			}
		}
		for _, key := range dead {
			op.Delete(key)
			op.Log("DEL", key)
		}
	}
}
