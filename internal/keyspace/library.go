package keyspace

// Library is the source of some functions, which belong to the store and not to a database.
type Library struct{ Name, Engine, Code string }

// Libraries returns the store's libraries. The slice never changes. The op is wide.
func (op *Op) Libraries() []Library { return op.store.libraries }

// SetLibraries replaces the store's libraries, and keeps the slice. A rollback does not restore them. The op is wide.
func (op *Op) SetLibraries(libraries []Library) { op.store.libraries = libraries }
