package redkit

import "context"

// WaitReplicas is WAIT: it returns once this many replicas have acknowledged every write that came before
// the call, and how many have. Replicas attach to a server on this store: see package server.
//
// If ctx ends first, the count so far comes with its error. The writes stand either way.
// It fails with ErrReadOnly if the store is a replica itself, or becomes one.
func (db *DB) WaitReplicas(ctx context.Context, replicas int) (acknowledged int, err error) {
	const name = "WAIT"
	if err = db.handle.Usable(name); err != nil {
		return 0, err
	}
	if acknowledged, err = db.backlog.Wait(ctx, replicas); err != nil {
		err = &Error{Command: name, Err: err}
	}
	return acknowledged, err
}
