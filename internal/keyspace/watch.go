package keyspace

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/expire"
)

// Watch notices changes to keys, for a transaction that runs only if there were
// none. The zero value watches nothing. Call [Watch.Release] when it is done.
type Watch struct {
	mu       sync.Mutex // taken after the wide mutex
	keys     []location
	deadline int64 // the soonest among the keys and their fields
	// broken is new after each Release, as an op that is still running may yet set the old one.
	broken *atomic.Bool
}

// watchList holds the flags of the watches on one stripe's keys. It has a lock of
// its own so that releasing a watch never waits for a transaction.
type watchList struct {
	keys  atomic.Int32 // len(flags); it grows only while the stripe is held
	mu    sync.Mutex
	flags map[location]map[*atomic.Bool]struct{}
}

// add reports whether the flag is new at this key.
func (l *watchList) add(at location, flag *atomic.Bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flags == nil {
		l.flags = map[location]map[*atomic.Bool]struct{}{}
	}
	if l.flags[at] == nil {
		l.flags[at] = map[*atomic.Bool]struct{}{}
		l.keys.Add(1)
	}
	_, had := l.flags[at][flag]
	l.flags[at][flag] = struct{}{}
	return !had
}

func (l *watchList) remove(at location, flag *atomic.Bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.flags[at], flag); len(l.flags[at]) == 0 {
		delete(l.flags, at)
		if l.keys.Add(-1) == 0 {
			l.flags = nil
		}
	}
}

func (l *watchList) appendAt(dst []*atomic.Bool, at location) []*atomic.Bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.AppendSeq(dst, maps.Keys(l.flags[at]))
}

func (l *watchList) appendWhere(dst []*atomic.Bool, affected func(location) bool) []*atomic.Bool {
	if l.keys.Load() == 0 {
		return dst
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for at, flags := range l.flags {
		if affected(at) {
			dst = slices.AppendSeq(dst, maps.Keys(flags))
		}
	}
	return dst
}

// Watch adds keys to w. A key that is missing, or already dead, is watched for coming into being.
func (h *Handle) Watch(ctx context.Context, w *Watch, keys ...string) (err error) {
	var op Op
	if err = h.startWide(ctx, &op, "WATCH", false); err != nil {
		return err
	}
	defer op.Close(&err)
	if h.Confined() {
		if _, err = w.Anchor().With(keys...); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken == nil {
		w.broken = new(atomic.Bool)
	}
	for _, key := range keys {
		// This removes a dead key first, so its removal does not count as a change.
		if e := op.seek(key); e != nil {
			w.deadline = sooner(w.deadline, e.nextDeadline(op.fieldTime()))
		}
		if at := (location{op.db, strings.Clone(key)}); op.stripe().watches.add(at, w.broken) {
			w.keys = append(w.keys, at)
		}
	}
	return nil
}

// intact reports whether no key has changed. It takes their stripes, so that none can until t ends.
func (w *Watch) intact(t *txn) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, at := range w.keys {
		t.hold(stripeOf(t.store.hash(at.key)))
	}
	return len(w.keys) == 0 || !w.broken.Load() && !expire.Passed(w.deadline, t.now)
}

// Release stops watching, and leaves w as new. It never waits for a transaction, and may be called in one.
func (w *Watch) Release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, at := range w.keys {
		at.stripe().watches.remove(at, w.broken)
	}
	w.keys, w.deadline, w.broken = nil, expire.None, nil
}
