package durable

import (
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

const (
	// chunkSize is how much an encoder gathers before it hands it over.
	chunkSize = 128 << 10
	// A value that takes more memory than this goes straight to the file, piece by piece.
	maxChunkedValue = 256 << 10

	maxEncoders     = 8
	bytesPerEncoder = 1 << 20
)

// SaveOptions configures [Save] and [SaveFile].
type SaveOptions struct {
	Writer persist.WriterOptions
	// AtInstant, if set, runs at the snapshot's instant with every lock held. Its error stops the save.
	AtInstant func(*keyspace.Op) error
	// Aux holds more fields for the file's header. It is read after AtInstant, which may add to it.
	Aux map[string]string
	// KeepDead includes the keys that are dead but not yet removed.
	KeepDead bool
	// MissedTarget, if set, gets the error for a target that cannot hold the data, and the save goes on in a format that can.
	MissedTarget func(error)
}

// Save writes the store, as it is at one instant, as an RDB file. Only the
// calling goroutine uses w. After an error, what w has got is no valid file.
func Save(ctx context.Context, store *keyspace.Store, w io.Writer, options SaveOptions) error {
	var libraries []keyspace.Library
	snap, err := store.Snapshot(ctx, func(op *keyspace.Op) (err error) {
		if options.AtInstant != nil {
			err = options.AtInstant(op)
		}
		libraries = op.Libraries()
		return err
	})
	if err != nil {
		return err
	}
	snap.KeepDead = options.KeepDead
	if snap.TimedHashes > 0 {
		options.makeRoomForFieldTTLs()
	}
	s := &save{snap: snap, options: options, file: persist.NewWriter(snap.Guard(w), options.Writer), tasks: make(chan task), selected: -1}
	defer s.encoders.Wait()
	defer snap.Close()
	s.writeHeader(libraries)
	encoders := min(int64(runtime.GOMAXPROCS(0)), maxEncoders, store.Stats().Memory/bytesPerEncoder+1)
	return failure("snapshot", s.run(int(encoders)))
}

// makeRoomForFieldTTLs moves to a later target where that is allowed. Where it is not, the first such hash fails the save.
func (o *SaveOptions) makeRoomForFieldTTLs() {
	o.Writer.FieldTTLs = true
	if chosen := o.Writer.Target; chosen != persist.AnyTarget && !chosen.HoldsFieldTTLs() && o.MissedTarget != nil {
		o.Writer.Target = persist.AnyTarget
		o.MissedTarget(fmt.Errorf("%w: %v has no hash-field TTLs, so the file is for %v", persist.ErrTarget, chosen, persist.Redis74))
	}
}

// failure names the command in an error, if there is one.
func failure(command string, err error) error {
	if err == nil {
		return nil
	}
	return &keyspace.Error{Command: command, Err: err}
}

type save struct {
	snap     *keyspace.Snapshot
	options  SaveOptions
	tasks    chan task
	encoders sync.WaitGroup

	// The rest belongs to the calling goroutine.
	file     *persist.Writer
	selected int
	unsized  map[int]keyspace.DatabaseSize // the databases that the file has yet to announce
}

// task is something for the calling goroutine to write.
type task struct {
	database int
	chunk    []byte
	large    *keyspace.Record // follows the chunk, if set
	written  chan<- struct{}
}

func (s *save) run(encoders int) error {
	results := make(chan error, encoders)
	for range encoders {
		e := &encoder{save: s, chunk: persist.NewBatch(s.options.Writer), written: make(chan struct{}, 1)}
		s.encoders.Go(func() { results <- e.run() })
	}
	for encoders > 0 {
		var err error
		select {
		case t := <-s.tasks:
			err = s.write(t)
		case err = <-results:
			encoders--
		}
		if err != nil {
			return err
		}
	}
	return s.file.Close()
}

func (s *save) writeHeader(libraries []keyspace.Library) {
	s.file.Aux("ctime", strconv.FormatInt(s.snap.Time/1000, 10))
	for _, name := range slices.Sorted(maps.Keys(s.options.Aux)) {
		s.file.Aux(name, s.options.Aux[name])
	}
	for _, library := range libraries {
		s.file.Library(library.Code)
	}
	s.unsized = map[int]keyspace.DatabaseSize{}
	for _, size := range s.snap.Sizes {
		s.unsized[size.Number] = size
	}
}

func (s *save) write(t task) error {
	if t.database != s.selected {
		s.selected = t.database
		s.file.Select(t.database)
		if size, ok := s.unsized[t.database]; ok {
			s.file.Resize(size.Keys, size.Expiring)
			delete(s.unsized, t.database)
		}
	}
	if err := s.file.WriteBatch(t.chunk); err != nil {
		return err
	}
	if t.large != nil {
		codec.Encode(&s.file.Encoder, t.large)
	}
	t.written <- struct{}{}
	return s.file.Err()
}

// encoder turns batches of the snapshot into chunks of the file, each of one database.
type encoder struct {
	save     *save
	chunk    *persist.Batch
	database int
	written  chan struct{}
}

func (e *encoder) run() error {
	var batch keyspace.Batch
	for {
		more, err := e.save.snap.Next(&batch)
		if err != nil {
			return err
		}
		if !more {
			return e.flush(nil)
		}
		for database, r := range batch.All() {
			if err := e.add(database, r); err != nil {
				return err
			}
		}
		// With every processor encoding, a command could otherwise wait a whole time slice for one.
		runtime.Gosched()
	}
}

func (e *encoder) add(database int, r *keyspace.Record) error {
	if database != e.database || e.chunk.Len() >= chunkSize {
		if err := e.flush(nil); err != nil {
			return err
		}
		e.database = database
	}
	if len(r.Key)+len(r.Text) > maxChunkedValue || r.Value != nil && r.Value.HeapSize() > maxChunkedValue {
		return e.flush(r)
	}
	codec.Encode(&e.chunk.Encoder, r)
	return nil
}

// flush returns once the chunk and the large record, if there is one, are
// written, or when the snapshot has ended, so that a stalled writer holds no batch.
func (e *encoder) flush(large *keyspace.Record) error {
	chunk, err := e.chunk.Bytes()
	if err != nil || len(chunk) == 0 && large == nil {
		return err
	}
	snap := e.save.snap
	select {
	case e.save.tasks <- task{e.database, chunk, large, e.written}:
	case <-snap.Done():
		return snap.Err()
	}
	select {
	case <-e.written:
		e.chunk.Reset(chunk[:0])
		return nil
	case <-snap.Done():
		return snap.Err()
	}
}
