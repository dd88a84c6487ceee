package keyspace

import (
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/internal/str"
)

func textSize(key, text string) int {
	if fitsInline(key, text) {
		return inlineSize(len(key), len(text))
	}
	return forms[fixedForm].keySize(len(key)) + alloc.Size(len(text))
}

func newText(key, text string, deadline int64, s state) *entry {
	if fitsInline(key, text) {
		return newInline(key, text, deadline, s)
	}
	return newBoxed(key, str.NewFixed(text), deadline, s)
}

// TryText reads a string without taking a lock. When sure is false the answer
// needs an op: the key is dead, is being written, or holds something else, such as a long
// string that nobody has borrowed. A reader that only looks at that leaves its block to the next write.
//
// The text is the store's own bytes. Marking the entry as borrowed is what keeps
// them from changing, so a key costs one allocation for each write that follows
// a read, and none for a read or for any other write.
func (h *Handle) TryText(key string) (text string, found, sure bool) {
	s := h.db.store
	if h.tx != nil || s.reentered() {
		return "", false, false
	}
	hash := s.hash(key)
	gate, sh := &s.gates[stripeOf(hash)], &h.db.shards[stripeOf(hash)]
	before := gate.Load()
	e := sh.table.Guess(hash)
	now := s.clock.Now() // in the shadow of the cache misses
	if e == nil || !e.hasShortKey(e.state(), key) && e.key() != key {
		e = sh.load(key, hash)
	}
	if e != nil {
		st := e.state()
		if st&(boxed|borrowed) == borrowed && s.evictor.Load().Fresh(st.usage(), now) {
			text = e.inlineText(st)
		} else if text, sure = s.borrow(e, st, hash, now); !sure {
			return "", false, false
		}
		if expire.Passed(e.deadline.Load(), now) {
			return "", false, false
		}
	}
	if before&1 != 0 || gate.Load() != before {
		return "", false, false
	}
	s.countLookup(e != nil)
	return text, e != nil, true
}

// ViewText runs a command that only looks at a key's string, which is valid until
// look returns. It takes no lock if [Handle.TryText] is sure, and never copies.
func (h *Handle) ViewText(name, key string, look func(text string, found bool)) error {
	text, found, sure := h.TryText(key)
	if !sure {
		return h.viewLocked(name, key, look)
	}
	look(text, found)
	return nil
}

func (h *Handle) viewLocked(name, key string, look func(text string, found bool)) (err error) {
	var op Op
	if err = h.Read(&op, name, key); err != nil {
		return err
	}
	defer op.Close(&err)
	text, found, err := op.PeekText(key)
	if err == nil {
		look(text, found)
	}
	return err
}

// borrow records a lock-free read in an entry whose state was st, and returns its text.
func (s *Store) borrow(e *entry, st state, hash uint64, now int64) (text string, ok bool) {
	next := st.withUsage(s.evictor.Load().Touch(st.usage(), usageHash(hash), now))
	if !st.is(boxed) {
		text, next = e.inlineText(st), next|borrowed
	} else if fixed, ok := e.value().(*str.Fixed); ok && st.is(borrowed) {
		text = fixed.String()
	} else {
		return "", false
	}
	return text, !st.is(writing) && (next == st || e.swap(st, next))
}

// Text returns a key's string, which never changes afterwards.
func (op *Op) Text(key string) (text string, ok bool, err error) {
	text, ok, err = op.PeekText(key)
	if ok {
		if b, edited := op.entry.value().(*str.Buffer); edited {
			text = b.Lend()
		} else if !op.entry.state().is(borrowed) {
			op.entry.set(borrowed)
		}
	}
	return text, ok, err
}

// PeekText returns a key's string, valid until the key is written or the op
// closes. Unlike [Op.Text], it lets the next write reuse the bytes.
func (op *Op) PeekText(key string) (text string, ok bool, err error) {
	e := op.lookup(key)
	if e == nil {
		return "", false, nil
	}
	switch v := e.value().(type) {
	case nil:
		return e.inlineText(e.state()), true, nil
	case *str.Fixed:
		return v.String(), true, nil
	case *str.Buffer:
		return v.Peek(), true, nil
	}
	return "", false, ErrWrongType
}

// ReserveText is [Op.Reserve] for a later [Op.SetText], in a command that sets several keys.
func (op *Op) ReserveText(key, text string, deadline int64) error {
	op.seek(key)
	op.admitted = false
	err := op.admitWhole(len(text), textSize(key, text), deadline)
	op.admitted = true
	return err
}

// SetText stores a copy of text at a key, in place of anything there. It fails,
// with no change, if there is no room.
func (op *Op) SetText(key, text string, deadline int64) error {
	if e := op.seek(key); e != nil && op.overwrite(e, text, deadline) {
		return nil
	}
	if err := op.admitWhole(len(text), textSize(key, text), deadline); err != nil {
		return err
	}
	op.install(newText(key, text, deadline, op.nextState()))
	return nil
}

// overwrite reuses an entry if nobody else can be reading its text.
func (op *Op) overwrite(e *entry, text string, deadline int64) bool {
	op.prepare()
	s := e.state()
	if s.is(borrowed|pinned) || op.undoing() {
		return false
	}
	if s.is(boxed) {
		return op.overwriteFixed(e, text, deadline)
	}
	if !s.roomFor(text) || !e.swap(s, s|writing) {
		return false
	}
	e.overwrite(s, text)
	op.setDeadline(deadline)
	e.word.Store(uint64(op.written(s).withTextLen(len(text))))
	return true
}

// overwriteFixed needs no writing flag, as no lock-free reader touches a box that has not been borrowed.
func (op *Op) overwriteFixed(e *entry, text string, deadline int64) bool {
	fixed, ok := e.value().(*str.Fixed)
	if !ok || !fixed.Overwrite(text) {
		return false
	}
	op.setDeadline(deadline)
	e.word.Store(uint64(op.written(e.state())))
	return true
}
