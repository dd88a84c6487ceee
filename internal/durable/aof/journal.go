package aof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// Fsync says when a journal's file is synced.
type Fsync uint8

// The policies.
const (
	FsyncAlways Fsync = iota
	FsyncEverySecond
	FsyncNever
)

const (
	// lingerTime is how long effects that nobody waits for may stay in the buffer.
	lingerTime = 10 * time.Millisecond
	// A buffer of fullBuffer bytes is written at once, and a much larger one is not reused.
	fullBuffer    = 1 << 20
	maxKeptBuffer = 4 * fullBuffer

	// earlierLog is the ticket for all that the journals before this one hold.
	earlierLog = 1
)

var (
	// ErrRefused is wrapped by the error for a write that was not tried.
	ErrRefused = errors.New("writes are refused, because they cannot be saved")
	// ErrUnknown is wrapped by the error for a write that is in memory and may not be on the disk.
	ErrUnknown = errors.New("the write has taken effect, but may not survive a restart")
)

// Journal is a [keyspace.Journal] that appends to one increment, with group commit.
//
// Commands gather in a batch, whose number is their ticket. One goroutine at a time,
// the leader, takes the batch, writes it and perhaps syncs it, while the next one
// fills. A waiter that finds no leader leads its own batch, so a lone writer never
// changes goroutine. If others have queued meanwhile, it passes the lead to the
// journal's goroutine, which keeps it for as long as anybody waits.
//
// Append cannot wait, yet the buffer is bounded: it holds one write for each
// waiting caller, and one DEL for each key that has left memory.
type Journal struct {
	file    disk.File
	fsync   Fsync
	done    atomic.Uint64 // the last batch that may be acknowledged
	failure atomic.Pointer[error]
	held    atomic.Pointer[error]

	mu       sync.Mutex
	batch    []byte // room for a header, then commands; or empty
	filling  uint64 // the batch's number
	inFlight uint64 // the number of the leader's batch, or 0
	database int
	leading  bool
	lingers  bool          // the timer is set
	queued   chan struct{} // closed when the batch is done; nil while nobody waits for it
	flying   chan struct{} // the same for the leader's batch

	spare []byte // the leader's

	// Offsets in the file.
	written  atomic.Int64
	commands atomic.Int64 // the end of the last batch that is not a seal
	synced   atomic.Int64
	vouched  atomic.Int64 // what the last header says is synced

	syncing sync.Mutex // a failed fsync reports its error only once, so they take turns
	syncErr error

	linger   *time.Timer
	lead     chan struct{}
	requests chan chan error
	stop     chan struct{}
	workers  sync.WaitGroup
	closed   chan struct{}
	closeErr error
}

// NewJournal takes over a synced file of this size. It writes nothing before [Journal.Start].
func NewJournal(file disk.File, size int64, fsync Fsync) *Journal {
	j := &Journal{
		file: file, fsync: fsync, inFlight: earlierLog, filling: earlierLog + 1, database: -1, leading: true, linger: time.NewTimer(lingerTime),
		lead: make(chan struct{}, 1), requests: make(chan chan error), stop: make(chan struct{}), closed: make(chan struct{}),
	}
	j.written.Store(size)
	j.synced.Store(size)
	return j
}

// Start starts the journal's goroutines, and does not wait. They first run before,
// which makes the earlier part of the log durable. Its error fails the journal.
func (j *Journal) Start(before func() error) {
	j.workers.Go(func() {
		if err := before(); err != nil {
			j.Fail(err)
		} else {
			j.done.Store(earlierLog)
		}
		j.workers.Go(j.syncLoop)
		j.writeLoop()
	})
}

// Size returns the size of the file.
func (j *Journal) Size() int64 { return j.written.Load() }

// Fail ends the journal's writing for good. After a failed write or fsync nobody knows what the file holds.
func (j *Journal) Fail(err error) { j.failure.CompareAndSwap(nil, &err) }

// Hold refuses writes for this cause or, with nil, allows them. Expiry and eviction are still logged.
func (j *Journal) Hold(cause error) {
	if cause == nil {
		j.held.Store(nil)
	} else {
		j.held.Store(&cause)
	}
}

// Cause returns why the journal has failed or is held, or nil.
func (j *Journal) Cause() error {
	if cause := cmp.Or(j.failure.Load(), j.held.Load()); cause != nil {
		return *cause
	}
	return nil
}

// Err returns why writes are refused, or nil.
func (j *Journal) Err() error {
	if cause := j.Cause(); cause != nil {
		return fmt.Errorf("%w: %w", ErrRefused, cause)
	}
	return nil
}

// Append adds effects to the batch, as a transaction if there are several.
func (j *Journal) Append(e *keyspace.Effects) (ticket uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open()
	if j.batch = e.Encode(j.batch, &j.database, false); len(j.batch) >= fullBuffer && !j.leading {
		j.passLead()
	}
	return j.filling
}

// Latest returns the ticket of the last batch that has begun.
func (j *Journal) Latest() (ticket uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.batch) == 0 {
		return j.filling - 1
	}
	return j.filling
}

// open makes sure that a batch has begun, and will be written.
func (j *Journal) open() {
	if len(j.batch) == 0 {
		j.batch = append(j.batch, blankHeader...)
	}
	if !j.lingers {
		j.lingers = true
		j.linger.Reset(lingerTime)
	}
}

// Wait returns once a batch is written and, under FsyncAlways, synced.
func (j *Journal) Wait(ticket uint64) error {
	if j.done.Load() < ticket {
		j.await(ticket)
	}
	if j.done.Load() < ticket {
		return fmt.Errorf("%w: %w", ErrUnknown, j.Cause())
	}
	return nil
}

func (j *Journal) await(ticket uint64) {
	j.mu.Lock()
	var event *chan struct{}
	switch {
	case ticket == j.inFlight:
		event = &j.flying
	case ticket < j.filling: // it is done, or has failed
	case j.leading:
		event = &j.queued
	default:
		j.leading = true
		j.flush()
		if j.leading = false; j.urgent() {
			j.passLead()
		}
	}
	if event == nil {
		j.mu.Unlock()
		return
	}
	if *event == nil {
		*event = make(chan struct{})
	}
	finished := *event
	j.mu.Unlock()
	<-finished
}

// urgent reports whether the batch cannot be left to the timer.
func (j *Journal) urgent() bool { return j.queued != nil || len(j.batch) >= fullBuffer }

func (j *Journal) passLead() {
	j.leading = true
	j.lead <- struct{}{} // never waits, as there is only one lead
}

// flush writes the batch. The leader calls it with mu held, and it lets go of that meanwhile.
func (j *Journal) flush() {
	if len(j.batch) == 0 {
		return
	}
	batch, number := j.batch, j.filling
	j.batch, j.filling = j.spare, number+1
	j.flying, j.queued, j.inFlight = j.queued, nil, number
	j.mu.Unlock()

	if j.failure.Load() == nil {
		if err := j.write(batch); err != nil {
			j.Fail(err)
		} else {
			j.done.Store(number)
		}
	}
	if j.spare = batch[:0]; cap(batch) > maxKeptBuffer {
		j.spare = nil
	}

	j.mu.Lock()
	j.land()
}

// land wakes those who wait for the leader's batch. It is called as flush is.
func (j *Journal) land() {
	finished := j.flying
	if j.flying, j.inFlight = nil, 0; finished != nil {
		j.mu.Unlock() // those who wake come straight back for it
		close(finished)
		j.mu.Lock()
	}
}

func (j *Journal) write(batch []byte) error {
	offset, body := j.written.Load(), batch[HeaderSize:]
	h := header{int64(len(body)), checksum(body), j.synced.Load()}
	h.put(batch, offset)
	if _, err := j.file.Write(batch); err != nil {
		return err
	}
	j.vouched.Store(h.synced)
	end := j.written.Add(int64(len(batch)))
	if len(body) == 0 {
		return nil
	}
	if j.commands.Store(end); j.fsync == FsyncAlways {
		return j.sync(end)
	}
	return nil
}

// writeLoop starts with the lead.
func (j *Journal) writeLoop() {
	j.mu.Lock()
	j.land() // the earlier log
	for lead := true; ; {
		if lead {
			for j.flush(); j.urgent(); {
				j.flush()
			}
			j.leading = false
		}
		j.mu.Unlock()
		select {
		case <-j.lead:
			j.mu.Lock()
			lead = true
		case <-j.linger.C:
			j.mu.Lock()
			lead, j.leading, j.lingers = !j.leading, true, false
			if !lead && len(j.batch) > 0 {
				j.open()
			}
		case <-j.closed:
			return
		}
	}
}

// drain writes what has been appended and, if asked, a header even if that is nothing.
func (j *Journal) drain(seal bool) error {
	if seal {
		j.mu.Lock()
		j.open()
		j.mu.Unlock()
	}
	if j.Wait(j.Latest()) != nil || j.failure.Load() != nil {
		return j.Cause()
	}
	return nil
}

// sync makes the file durable up to an offset that has been written.
func (j *Journal) sync(offset int64) error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	if j.syncErr == nil && j.synced.Load() < offset {
		end := j.written.Load()
		if j.syncErr = j.file.Sync(); j.syncErr == nil {
			j.synced.Store(end)
		} else {
			j.Fail(j.syncErr)
		}
	}
	return j.syncErr
}

// settle syncs what has been written, even if more could not be.
func (j *Journal) settle() error { return cmp.Or(j.drain(false), j.sync(j.commands.Load())) }

// seal records that commands are synced, if no header says so yet. Until then, zeros among them would pass for a torn tail.
func (j *Journal) seal() error {
	if j.vouched.Load() < min(j.synced.Load(), j.commands.Load()) {
		return j.drain(true)
	}
	return nil
}

func (j *Journal) syncLoop() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// An error has failed the journal, which is how callers learn of it.
			if j.fsync == FsyncEverySecond {
				_ = j.settle()
			}
			_ = j.seal()
		case reply := <-j.requests:
			reply <- j.settle()
		case <-j.stop:
			j.closeErr = cmp.Or(j.settle(), j.seal(), j.sync(j.written.Load()), j.file.Close())
			j.linger.Stop()
			close(j.closed)
			return
		}
	}
}

// Sync returns once everything that was appended before the call is durable.
func (j *Journal) Sync(ctx context.Context) error {
	reply, requests := make(chan error, 1), j.requests
	for {
		select {
		case requests <- reply:
			requests = nil
		case err := <-reply:
			return err
		case <-j.closed:
			return j.closeErr
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Close writes, syncs and seals the file of a started journal, to which nobody appends any more.
func (j *Journal) Close() error {
	close(j.stop)
	j.workers.Wait()
	return j.closeErr
}
