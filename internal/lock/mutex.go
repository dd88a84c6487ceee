// Package lock has the mutex that the keyspace needs and sync.Mutex is not: a
// wait for it can be cancelled, and counts as durably blocked in a synctest
// bubble, where a transaction may sleep while it holds one.
package lock

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	free = iota
	held
	contended // held, and somebody may be asleep

	// spins outlasts a typical command, which is far shorter than going to sleep.
	spins = 2000
	// patience is how long a waiter lets newcomers overtake it.
	patience = time.Millisecond
)

// Mutex is a mutual exclusion lock. Call Init before use. Any goroutine may unlock it.
type Mutex struct {
	state    atomic.Int32
	starving atomic.Int32
	wake     chan struct{} // tells one sleeper to try again
	handOver chan struct{} // passes the lock, still held, to a starving sleeper
}

// Init prepares the mutex.
func (m *Mutex) Init() {
	m.wake, m.handOver = make(chan struct{}, 1), make(chan struct{})
}

// Lock waits for the mutex.
func (m *Mutex) Lock() {
	if !m.state.CompareAndSwap(free, held) {
		m.wait(nil)
	}
}

// LockContext waits for the mutex, or returns the context's error without it.
func (m *Mutex) LockContext(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !m.state.CompareAndSwap(free, held) && !m.wait(ctx.Done()) {
		return ctx.Err()
	}
	return nil
}

// Busy reports whether somebody holds the mutex. If not, all that its holders did happens before the return.
func (m *Mutex) Busy() bool { return m.state.Load() != free }

// TryLock takes the mutex if it is free, or becomes so in about a microsecond.
func (m *Mutex) TryLock() bool {
	for range spins {
		if m.state.Load() == free && m.state.CompareAndSwap(free, held) {
			return true
		}
	}
	return false
}

func (m *Mutex) wait(cancel <-chan struct{}) bool {
	if m.TryLock() {
		return true
	}
	start := time.Now()
	var handOver chan struct{}
	for m.state.Swap(contended) != free {
		if handOver == nil && time.Since(start) >= patience {
			handOver = m.handOver
			m.starving.Add(1)
			defer m.starving.Add(-1)
		}
		select {
		case <-m.wake:
		case <-handOver:
			return true
		case <-cancel:
			return false
		}
	}
	return true
}

// Unlock releases the mutex.
func (m *Mutex) Unlock() {
	if !m.state.CompareAndSwap(held, free) {
		m.unlockContended()
	}
}

func (m *Mutex) unlockContended() {
	if m.starving.Load() > 0 {
		select {
		case m.handOver <- struct{}{}:
			return
		default:
		}
	}
	m.state.Store(free)
	select {
	case m.wake <- struct{}{}:
	default:
	}
}
