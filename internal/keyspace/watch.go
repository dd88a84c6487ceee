package keyspace

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/redkit/redkit/expire"
)

// Watch notices changes to keys, for a transaction that runs only if there were
// none. The zero value watches nothing. It is for one goroutine, which must call
// [Watch.Release] when it is done.
type Watch struct {
	keys     []location
	deadline int64 // the soonest among the keys
	broken   atomic.Bool
}

// Watch adds keys to w. A key that is missing, or already dead, is watched for coming into being.
func (h *Handle) Watch(ctx context.Context, w *Watch, keys ...string) (err error) {
	var op Op
	if err = h.startWide(ctx, &op, "WATCH", false); err != nil {
		return err
	}
	defer op.Close(&err)
	// Removing the dead keys first keeps their removal from counting as a change.
	for _, key := range keys {
		if deadline, _ := op.Deadline(key); expire.Sooner(deadline, w.deadline) {
			w.deadline = deadline
		}
	}
	for _, key := range keys {
		op.seek(key)
		st, at := op.stripe(), location{op.db, strings.Clone(key)}
		if slices.Contains(st.watches[at], w) {
			continue
		}
		if st.watches == nil {
			st.watches = map[location][]*Watch{}
		}
		st.watches[at] = append(st.watches[at], w)
		w.keys = append(w.keys, at)
	}
	return nil
}

// intact reports whether no key has changed. It takes their stripes, so that none can until t ends.
func (w *Watch) intact(t *txn) bool {
	for _, at := range w.keys {
		t.hold(stripeOf(t.store.hash(at.key)))
	}
	return !w.broken.Load() && !expire.Passed(w.deadline, t.now)
}

// Release stops watching, and leaves w as new. It must not be called inside a transaction.
func (w *Watch) Release() {
	for _, at := range w.keys {
		st := at.stripe()
		st.mu.Lock()
		if others := slices.DeleteFunc(st.watches[at], func(other *Watch) bool { return other == w }); len(others) > 0 {
			st.watches[at] = others
		} else if delete(st.watches, at); len(st.watches) == 0 {
			st.watches = nil
		}
		st.mu.Unlock()
	}
	w.keys, w.deadline = nil, expire.None
	w.broken.Store(false)
}
