package keyspace

// Engine runs a store's scripts. The store only keeps it: package dispatch knows its other methods.
type Engine interface {
	// Stop ends the running script, and refuses later ones. It does not wait.
	Stop()
}

// SetEngine gives the store an engine, and reports false if it has one already.
func (s *Store) SetEngine(e Engine) bool { return s.engine.CompareAndSwap(nil, &e) }

// Engine returns the store's engine, or nil.
func (s *Store) Engine() Engine {
	if e := s.engine.Load(); e != nil {
		return *e
	}
	return nil
}

// StopScripts comes before closing, which would otherwise wait for an endless
// script. Inside a transaction, where closing fails, it does nothing.
func (s *Store) StopScripts() {
	if e := s.Engine(); e != nil && !s.reentered() {
		e.Stop()
	}
}

// Abort makes the op's transaction fail with this error when its callback returns. In
// the modes that can roll back, it then does: a script that is cut short leaves nothing.
func (op *Op) Abort(err error) { op.txn.aborted = err }

// Footprint estimates the bytes that the op's transaction has added to the heap: to the store, and for
// its rollback. It leaves out what is only a copy of a command's arguments. O(n) in the changes so far.
func (op *Op) Footprint() int64 {
	const perStep = 128 // with its closure, and its change for listeners
	bytes := op.txn.gained
	for _, u := range op.txn.undo {
		if bytes += perStep; u.before != nil && u.after != nil && u.before != u.after { // both stay, though the count has only one
			bytes += int64(u.after.size())
		}
	}
	return bytes
}

// Full reports whether the memory cap leaves no room for a new key, whatever is evicted.
func (op *Op) Full() bool {
	s := op.store
	return op.Capped() && s.fixed.bytes.Load()+s.evictorBytes()+newKeySlack > s.settings.maxBytes
}

// AppliesHistory reports whether the handle came from [Handle.Replaying].
func (h Handle) AppliesHistory() bool { return h.replay }
