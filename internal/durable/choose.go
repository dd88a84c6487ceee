package durable

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// The aux fields that mark the snapshots of a [Directory]. A log beside one of them is
// never older, because a store that saves only snapshots first retires the log.
const (
	besideAux = "redkit-beside-log"
	aloneAux  = "redkit-without-log"
)

// ErrAmbiguous means that nothing shows whether a directory's log or its snapshot is the later state.
var ErrAmbiguous = errors.New("the log and the snapshot differ, and either may be the one to keep")

// choice is which files hold a directory's latest state.
type choice struct {
	*Source
	origin
	outdated bool // there is a log, and the snapshot has won
	ignored  bool // we saved the snapshot alone, and Redis has since made a log that may not have started from it
}

// origin is what a directory's snapshot says about itself.
type origin struct {
	id    string // a fingerprint, or "" if there is no snapshot or we saved it beside a log
	alone bool   // we saved it, with no log
	taken time.Time
}

// choose opens the log, unless there is none or Redis has since run without it.
func (p place) choose(ctx context.Context, skip Skip) (c choice, err error) {
	log, err := p.openLog()
	if err != nil {
		return c, err
	}
	snapshot, err := openIfThere(p.fs, SourceFile{Path: p.snapshotPath(), snapshot: true})
	if err != nil {
		return c, errors.Join(err, log.Close())
	}
	log.Skip, snapshot.Skip = skip.quiet(), skip.quiet() // for comparing them
	if len(snapshot.Files) > 0 {
		c.origin, err = identify(&snapshot.Files[0])
	}
	if err == nil && c.id != "" && len(log.Files) > 0 && (log.manifest == nil || log.manifest.Supersedes != c.id) {
		if c.ignored = c.alone; !c.alone {
			c.outdated, err = outdates(ctx, snapshot, c.taken, log)
		}
	}
	if err != nil {
		return c, errors.Join(err, log.Close(), snapshot.Close())
	}
	winner, loser := log, snapshot
	if c.outdated || len(log.Files) == 0 {
		winner, loser = snapshot, log
	}
	_ = loser.Close() // it was only read
	c.Source, winner.Skip = winner, skip
	return c, nil
}

func identify(f *SourceFile) (o origin, err error) {
	const sample = 4096 // the start has the time, and the end has the checksum
	ends, err := io.ReadAll(io.MultiReader(io.LimitReader(f.from(0), sample), f.from(max(0, f.Size-sample))))
	if err != nil {
		return o, err
	}
	// Damage is reported if the snapshot comes to be loaded.
	file, unread := persist.NewReader(f.from(0), persist.ReaderOptions{})
	for unread == nil {
		var r *persist.Record
		if r, unread = file.Next(); unread != nil || r.Kind != persist.KindAux {
			break
		}
		switch string(r.Key) {
		case besideAux:
			return o, nil
		case aloneAux:
			o.alone = true
		case "ctime":
			seconds, _ := strconv.ParseInt(string(r.Value), 10, 64) // an unknown time counts as long ago
			o.taken = time.Unix(seconds, 0)
		}
	}
	o.id = fmt.Sprintf("%d-%08x", f.Size, crc32.ChecksumIEEE(ends))
	return o, nil
}

// outdates reports whether another program's snapshot holds a later state than the log.
// Redis leaves its log behind when it runs without one, and only times can show that.
func outdates(ctx context.Context, snapshot *Source, taken time.Time, log *Source) (bool, error) {
	var logged time.Time
	for _, f := range log.Files {
		if f.modified.After(logged) {
			logged = f.modified
		}
	}
	if snapshot.Files[0].modified.Before(logged) || taken.Add(time.Second).Before(logged) {
		return false, nil
	}
	now := time.Now()
	saved, err := snapshot.digest(ctx, now)
	if err != nil {
		return false, err
	}
	replayed, err := log.digest(ctx, now)
	switch {
	case err != nil:
		return false, err
	case saved.exact == replayed.exact:
		return snapshot.skipped, nil // what is skipped may differ, and a snapshot that loses is saved over
	case taken.After(snapshot.Files[0].modified.Add(time.Second)): // the clock that dated it was ahead of the files'
	case taken.After(logged) && saved.keys > 0: // a Redis that ignores the log starts empty, and saves that
		return true, nil
	}
	if saved.loose == replayed.loose { // the log may just lack what Redis never logs
		return false, nil
	}
	return false, ambiguous(snapshot.Files[0].Path, log)
}

func ambiguous(snapshot string, log *Source) error {
	path := log.Files[0].Path
	if log.manifest != nil {
		path = filepath.Dir(path)
	}
	return fmt.Errorf("%w: move away either %s or %s", ErrAmbiguous, snapshot, path)
}

// digests sums up a state.
type digests struct {
	exact, loose uint64
	keys         int
}

func (s *Source) digest(ctx context.Context, now time.Time) (d digests, err error) {
	err = withScratch(keyspace.Config{Clock: func() time.Time { return now }}, nil, func(h keyspace.Handle) error {
		if _, err := s.Replay(ctx, h, nil); err != nil {
			return err
		}
		d.keys = h.Store().Stats().Keys
		return wide(h, "digest", d.add)
	})
	return d, err
}

func (d *digests) add(op *keyspace.Op) error {
	for _, library := range op.Libraries() {
		sum := xxhash.Sum64String(library.Code)
		d.exact, d.loose = d.exact+sum, d.loose+sum
	}
	for _, database := range op.Databases() {
		_ = op.Use(database) // it exists
		for r := range op.All() {
			d.exact, d.loose = d.exact+codec.Digest(database, &r), d.loose+codec.LooseDigest(database, &r)
		}
	}
	return nil
}
