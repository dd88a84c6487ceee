package durable

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
)

const (
	// A parcel is sent when it holds this many bytes, or this many records.
	parcelSize    = 64 << 10
	parcelRecords = 1024

	// One goroutine parses the file, and cannot keep more workers busy.
	maxWorkers = 3
)

// parcel is some records of one database, with the bytes that their keys and texts point into.
type parcel struct {
	database int
	records  []keyspace.Record
	bytes    []byte
	size     int // those bytes, and the memory of the values
}

func (p *parcel) keep(text string) string {
	p.bytes = append(p.bytes, text...)
	return view.String(p.bytes[len(p.bytes)-len(text):])
}

// feed carries records from the goroutine that parses them to workers that stage them.
type feed struct {
	stage       *keyspace.Stage
	open        *parcel
	full, empty chan *parcel
	workers     sync.WaitGroup
	failure     atomic.Pointer[error]
}

func newFeed(stage *keyspace.Stage) *feed {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	parcels := 4 * workers
	f := &feed{stage: stage, full: make(chan *parcel, parcels), empty: make(chan *parcel, parcels)}
	for range parcels {
		f.empty <- new(parcel)
	}
	f.open = <-f.empty
	for range workers {
		f.workers.Go(f.work)
	}
	return f
}

func (f *feed) work() {
	for p := range f.full {
		if err := f.stage.Add(p.database, p.records); err != nil {
			f.failure.CompareAndSwap(nil, new(err))
		}
		p.records, p.bytes, p.size = p.records[:0], p.bytes[:0], 0
		f.empty <- p
	}
}

// add takes a record whose key and text are borrowed. The error may be that of an earlier one.
func (f *feed) add(database int, r *keyspace.Record) error {
	size := len(r.Key) + len(r.Text)
	if size > parcelSize {
		return f.stage.Add(database, []keyspace.Record{*r}) // which spares it a second copy
	}
	if p := f.open; p.database != database || p.size >= parcelSize || len(p.records) == parcelRecords {
		if err := f.flush(); err != nil {
			return err
		}
		f.open.database = database
	}
	if r.Value != nil {
		size += r.Value.HeapSize()
	}
	p := f.open
	p.records, p.size = append(p.records, *r), p.size+size
	kept := &p.records[len(p.records)-1]
	kept.Key, kept.Text = p.keep(r.Key), p.keep(r.Text)
	return nil
}

func (f *feed) flush() error {
	if len(f.open.records) > 0 {
		f.full <- f.open
		f.open = <-f.empty
	}
	return f.err()
}

// close waits for the workers to stage what has been flushed.
func (f *feed) close() error {
	close(f.full)
	f.workers.Wait()
	return f.err()
}

func (f *feed) err() error {
	if err := f.failure.Load(); err != nil {
		return *err
	}
	return nil
}
