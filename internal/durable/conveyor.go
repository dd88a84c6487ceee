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
	bytes    view.Arena
	size     int // those bytes, and the memory of the values
}

// conveyor carries records from the goroutine that parses them to workers that stage them.
type conveyor struct {
	stage       *keyspace.Stage
	open        *parcel
	full, empty chan *parcel
	workers     sync.WaitGroup
	failure     atomic.Pointer[error]
}

func newConveyor(stage *keyspace.Stage) *conveyor {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	parcels := 4 * workers
	c := &conveyor{stage: stage, full: make(chan *parcel, parcels), empty: make(chan *parcel, parcels)}
	for range parcels {
		c.empty <- new(parcel)
	}
	c.open = <-c.empty
	for range workers {
		c.workers.Go(c.work)
	}
	return c
}

func (c *conveyor) work() {
	for p := range c.full {
		if err := c.stage.Add(p.database, p.records); err != nil {
			c.failure.CompareAndSwap(nil, new(err))
		}
		p.records, p.size = p.records[:0], 0
		p.bytes.Reset()
		c.empty <- p
	}
}

// add takes a record whose key and text are borrowed. The error may be that of an earlier one.
func (c *conveyor) add(database int, r *keyspace.Record) error {
	size := len(r.Key) + len(r.Text)
	if size > parcelSize {
		return c.stage.Add(database, []keyspace.Record{*r}) // which spares it a second copy
	}
	if p := c.open; p.database != database || p.size >= parcelSize || len(p.records) == parcelRecords {
		if err := c.flush(); err != nil {
			return err
		}
		c.open.database = database
	}
	if r.Value != nil {
		size += r.Value.HeapSize()
	}
	p := c.open
	p.records, p.size = append(p.records, *r), p.size+size
	kept := &p.records[len(p.records)-1]
	kept.Key, kept.Text = p.bytes.Keep(r.Key), p.bytes.Keep(r.Text)
	return nil
}

func (c *conveyor) flush() error {
	if len(c.open.records) > 0 {
		c.full <- c.open
		c.open = <-c.empty
	}
	return c.err()
}

// close waits for the workers to stage what has been flushed.
func (c *conveyor) close() error {
	close(c.full)
	c.workers.Wait()
	return c.err()
}

func (c *conveyor) err() error {
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}
