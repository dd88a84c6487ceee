package keyspace

import (
	"context"
	"errors"
	"fmt"
)

// Check verifies the store's invariants and counts, with every lock held. O(n).
func (s *Store) Check() error {
	return s.Exclusively(context.Background(), "Check", func(*Op) error {
		if !s.snapshotting.Load() && s.retained.Load() != 0 {
			return fmt.Errorf("%d bytes count as retained, with no snapshot", s.retained.Load())
		}
		total := weighLibraries(s.libraries)
		for _, db := range *s.databases.Load() {
			for i := range db.shards {
				if err := s.checkShard(&db.shards[i], i); err != nil {
					return fmt.Errorf("database %d, stripe %d: %w", db.number, i, err)
				}
				total.add(db.shards[i].tally)
			}
		}
		stats := s.Stats()
		counted := tally{
			bytes: stats.Memory - s.evictorBytes(), keys: int64(stats.Keys), expiring: int64(stats.Expiring),
			fixedBytes: s.fixed.bytes.Load(), fixedKeys: s.fixed.keys.Load(),
		}
		if counted != total {
			return fmt.Errorf("the store counts %+v, but holds %+v", counted, total)
		}
		return nil
	})
}

func (s *Store) checkShard(sh *shard, stripe int) error {
	sum, timed := sh.measure().weigh(), 0
	for e := range sh.table.All() {
		if err := s.checkEntry(sh, e); err != nil {
			return fmt.Errorf("key %q: %w", e.key(), err)
		}
		sum.add(s.settings.weigh(e))
		if e.timedHash() != nil {
			timed++
		}
	}
	if timed != sh.timed {
		return fmt.Errorf("it counts %d hashes with field deadlines, but holds %d", sh.timed, timed)
	}
	if sum != sh.tally {
		return fmt.Errorf("it counts %+v, but holds %+v", sh.tally, sum)
	}
	if next := sh.index.Next(); next != 0 && (s.stripes[stripe].sweepAt.Load() == 0 || s.stripes[stripe].sweepAt.Load() > next) {
		return errors.New("the sweeper does not know of its deadlines")
	}
	return errors.Join(sh.table.Check(), sh.index.Check())
}

func (s *Store) checkEntry(sh *shard, e *entry) error {
	switch v := e.value(); {
	case e.state().is(writing | draft):
		return errors.New("a write has left its mark")
	case e.state().is(pinned|orphaned) && !s.snapshotting.Load():
		return errors.New("a snapshot has left its mark")
	case !sh.index.Covers(s.hash(e.key()), e.dueBy(s.clock.Now())):
		return errors.New("the expiry index does not cover it")
	case isVacant(v):
		return errors.New("it is empty")
	default:
		if checker, ok := v.(interface{ Check() error }); ok {
			return checker.Check()
		}
	}
	return nil
}
