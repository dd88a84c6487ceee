package redkit

import "time"

// Stats counts over all databases. Its fields are read one by one, not at one instant.
type Stats struct {
	Keys     int   // including dead keys that are yet to be swept
	Expiring int   // keys with a TTL
	Memory   int64 // the bytes that MaxMemory caps

	Hits    int64 // lookups by reading commands that found their key
	Misses  int64 // and those that did not
	Expired int64 // keys removed because their time was up
	Evicted int64 // keys removed to stay within a cap

	ExpiredFields int64 // fields of hashes removed because their time was up

	// Lag is how old a replica's data may be: the time since it had last applied all that its
	// primary had sent, or since it began to follow. It is zero in any other store.
	Lag time.Duration
}

// HitRatio returns the share of lookups that were hits, or 0 if there were none.
func (s Stats) HitRatio() float64 { return float64(s.Hits) / float64(max(1, s.Hits+s.Misses)) }

// Stats returns the store's counts. It takes no lock.
func (db *DB) Stats() Stats { return Stats(db.store.Stats()) }

// PersistenceStatus describes the files in [Options.Dir] and the work on them.
type PersistenceStatus struct {
	Logging  bool  // there is a log
	LogSize  int64 // the bytes in all its files
	BaseSize int64 // its size after the last rewrite, which growth is measured from
	LogErr   error // why it takes no writes, or nil

	Rewrite, Save JobStatus

	// TornTail is the file in which Open has kept the torn end of the log, or "".
	TornTail string
	// Originals is the directory to which Open has copied the files, as it skipped data in them, or "".
	Originals string
	// TargetErr says why the last snapshot or base is not in the chosen format, or is nil.
	TargetErr error
}

// JobStatus describes the rewrites, or the saves, since the store was opened.
type JobStatus struct {
	Running   bool
	Completed int64
	Last      time.Time     // when the last one succeeded, or else when the store was opened
	Took      time.Duration // how long the last attempt took
	Err       error         // why it failed, or nil
}

// PersistenceStatus never waits for a command or the disk. Without a Dir it is the zero value.
func (db *DB) PersistenceStatus() PersistenceStatus {
	if db.directory == nil {
		return PersistenceStatus{}
	}
	s := db.directory.Status()
	return PersistenceStatus{
		Logging: s.Logging, LogSize: s.LogSize, BaseSize: s.BaseSize, LogErr: s.LogErr,
		Rewrite: JobStatus(s.Rewrite), Save: JobStatus(s.Save),
		TornTail: s.TornTail, Originals: s.Originals, TargetErr: s.TargetErr,
	}
}
