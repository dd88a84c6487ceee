package redkit

// Check verifies the store's invariants and counts.
func (db *DB) Check() error { return db.store.Check() }

// StopSweeping leaves dead keys until a command meets them.
func (db *DB) StopSweeping() { db.store.SetSweeping(false) }
