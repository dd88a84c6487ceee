package cache

import (
	"sync/atomic"

	"github.com/redkit/redkit/internal/goroutine"
)

// Stats counts what one Cache has done since New.
type Stats struct {
	Hits   int64 // keys answered from the backend at once, stale or "not found" included
	Misses int64 // the other keys

	Stale    int64 // values served past their TTL
	Rejected int64 // misses that the guard answered

	Loads      int64 // calls of a loader
	LoadErrors int64 // those that failed, panicked or timed out
	Discarded  int64 // keys loaded but not stored, as the lease was lost or never had

	BackendErrors int64 // failures of the backend that no call returned
}

// The two counts of lookups.
const (
	hit = iota
	miss
)

type counts struct {
	lookups goroutine.Counters

	stale, rejected, loads, loadErrors, discarded, backendErrors atomic.Int64
}

// Stats returns the counts. It takes no lock.
func (c *Cache[V]) Stats() Stats {
	n := &c.counts
	return Stats{
		Hits: n.lookups.Sum(hit), Misses: n.lookups.Sum(miss),
		Stale: n.stale.Load(), Rejected: n.rejected.Load(),
		Loads: n.loads.Load(), LoadErrors: n.loadErrors.Load(), Discarded: n.discarded.Load(),
		BackendErrors: n.backendErrors.Load(),
	}
}
