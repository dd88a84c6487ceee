package keyspace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redkit/redkit/slot"
)

// Under [Config.ClusterRules] a command declares its keys as it starts, before it has looked at any,
// so the verdict never depends on the data. The store's own work and a replay declare nothing.

// The causes of failure under [Config.ClusterRules].
var (
	ErrCrossSlot   = errors.New("the keys are in different hash slots")
	ErrOneDatabase = errors.New("a cluster has only database 0")
)

// Anchor is the first key of a command or a transaction, whose slot the others must share. The zero value has none yet.
type Anchor struct {
	key  string
	slot int
	set  bool
}

// With returns the anchor once these keys have been used too. It may keep the first of them.
func (a Anchor) With(keys ...string) (Anchor, error) {
	for _, key := range keys {
		if number := slot.Of(key); !a.set {
			a = Anchor{key, number, true}
		} else if number != a.slot {
			return a, fmt.Errorf("%w: %.100q is in %d, and %.100q in %d", ErrCrossSlot, strings.Clone(a.key), a.slot, strings.Clone(key), number)
		}
	}
	return a, nil
}

// Anchor returns the slot of the watched keys, which a transaction must keep to: a watch on another node guards nothing.
func (w *Watch) Anchor() (a Anchor) {
	if w == nil {
		return a
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.keys) > 0 {
		a, _ = a.With(w.keys[0].key) // one key has one slot
	}
	return a
}

// Confined reports whether the handle's commands keep to a cluster's rules.
func (h Handle) Confined() bool { return h.db.store.clusterRules && !h.replay }

func (op *Op) confined() bool { return op.store.clusterRules && !op.replay }

// CheckSlots refuses keys that one command may not use together. It starts no op.
func (h Handle) CheckSlots(name string, keys ...string) error {
	if !h.Confined() {
		return nil
	}
	if _, err := (Anchor{}).With(keys...); err != nil {
		return &Error{Command: name, Err: err}
	}
	return nil
}

// CheckPattern refuses a pattern that could name a key outside another key's slot.
// Like Redis, it trusts only what comes before any of a glob's special characters.
func (h Handle) CheckPattern(name, key, pattern string) error {
	if !h.Confined() {
		return nil
	}
	if i := strings.IndexAny(pattern, `*?[\`); i >= 0 && slot.Tag(pattern[:i]) == pattern[:i] {
		return &Error{Command: name, Key: strings.Clone(key), Err: fmt.Errorf("%w: the pattern %.100q has no fixed hash tag", ErrCrossSlot, strings.Clone(pattern))}
	}
	return h.CheckSlots(name, key, pattern)
}

// ReadAround starts a wide op that reads a key, and others that [Handle.CheckPattern] has allowed.
func (h *Handle) ReadAround(op *Op, name, key string) error {
	return h.startOn(op, name, false, nil, []string{key})
}

// startOn starts a wide op, and declares its keys.
func (h *Handle) startOn(op *Op, name string, write bool, keys, more []string) error {
	err := h.startWide(context.Background(), op, name, write)
	if err == nil && op.confined() {
		if err = op.confine(keys, more); err != nil {
			op.Close(&err)
		}
	}
	return err
}

// Confine declares all the keys of an op that was started without them.
func (op *Op) Confine(keys ...string) error {
	if !op.confined() {
		return nil
	}
	return op.confine(keys, nil)
}

// ConfineEach is [Op.Confine] for keys that are parts of something else.
func ConfineEach[T any](op *Op, items []T, keyOf func(T) string) error {
	if !op.confined() {
		return nil
	}
	keys := make([]string, len(items))
	for i, item := range items {
		keys[i] = keyOf(item)
	}
	return op.confine(keys, nil)
}

// confine leaves a transaction's anchor as it was if it refuses.
func (op *Op) confine(keys, more []string) (err error) {
	var a Anchor
	if op.tx != nil {
		a = op.txn.anchor
	}
	if a, err = a.With(keys...); err == nil {
		a, err = a.With(more...)
	}
	if err == nil && op.tx != nil && !op.txn.anchor.set {
		op.txn.anchor = Anchor{strings.Clone(a.key), a.slot, a.set}
	}
	return err
}
