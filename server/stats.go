package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
)

// counter names a count that only grows, until CONFIG RESETSTAT.
type counter int

const (
	connections counter = iota
	rejectedConnections
	bytesIn
	bytesOut
	errorReplies
	wrongPasswords
	queryDisconnections
	outputDisconnections
	fullSyncs
	partialSyncs
	partialSyncsRefused
	counters
)

// maxErrorCodes bounds the kinds of error that are counted apart.
const maxErrorCodes = 128

// statistics spreads connections over shards, so that processors seldom write to one cache line.
type statistics struct {
	shards []shard

	mu        sync.Mutex
	errors    map[string]int64 // by code
	baseline  redkit.Stats     // the store's counts at the last reset
	sampled   time.Duration
	commands  int64 // at that time
	perSecond int64
}

type shard struct {
	counters [counters]atomic.Int64
	commands []commandCounts // by the ID of the spec
	_        [40]byte
}

type commandCounts struct{ calls, nanos, rejected, failed atomic.Int64 }

func (s *statistics) init(commands int) {
	s.errors, s.shards = map[string]int64{}, make([]shard, 4*runtime.GOMAXPROCS(0))
	for i := range s.shards {
		s.shards[i].commands = make([]commandCounts, commands)
	}
}

func (s *statistics) shardFor(id int64) *shard { return &s.shards[id%int64(len(s.shards))] }

// add is for what happens seldom.
func (s *statistics) add(which counter, n int64) { s.shards[0].counters[which].Add(n) }

func (s *statistics) sum(which counter) (n int64) {
	for i := range s.shards {
		n += s.shards[i].counters[which].Load()
	}
	return n
}

func (s *statistics) ofCommand(id int) (calls, nanos, rejected, failed int64) {
	for i := range s.shards {
		c := &s.shards[i].commands[id]
		calls, nanos = calls+c.calls.Load(), nanos+c.nanos.Load()
		rejected, failed = rejected+c.rejected.Load(), failed+c.failed.Load()
	}
	return calls, nanos, rejected, failed
}

func (s *statistics) totalCommands() (total int64) {
	for id := range s.shards[0].commands {
		calls, _, _, _ := s.ofCommand(id)
		total += calls
	}
	return total
}

func (s *statistics) sample(now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := s.totalCommands()
	s.perSecond = int64(float64(total-s.commands) / max(now-s.sampled, 1).Seconds())
	s.sampled, s.commands = now, total
}

func (s *statistics) reset(store redkit.Stats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.errors)
	s.baseline, s.commands, s.perSecond = store, 0, 0
	for i := range s.shards {
		sh := &s.shards[i]
		for j := range sh.counters {
			sh.counters[j].Store(0)
		}
		for j := range sh.commands {
			c := &sh.commands[j]
			for _, n := range []*atomic.Int64{&c.calls, &c.nanos, &c.rejected, &c.failed} {
				n.Store(0)
			}
		}
	}
}

// tally gathers a connection's run of one command, so that a pipeline writes to its shard once.
type tally struct {
	shard *shard
	spec  *spec
	calls int64
	took  time.Duration
}

func (t *tally) add(s *spec, took time.Duration) {
	if t.spec != s {
		t.settle()
		t.spec = s
	}
	t.calls++
	t.took += took
}

func (t *tally) settle() {
	if t.calls > 0 {
		counts := &t.shard.commands[t.spec.ID]
		counts.calls.Add(t.calls)
		counts.nanos.Add(int64(t.took))
		t.calls, t.took = 0, 0
	}
}

// lastLine returns where the last line of Out starts.
func (c *conn) lastLine() int { return bytes.LastIndexByte(c.Out.Buf[:len(c.Out.Buf)-1], '\n') + 1 }

// countError counts the error reply that Out ends with.
func (c *conn) countError() {
	code, _, _ := bytes.Cut(c.Out.Buf[c.lastLine()+1:len(c.Out.Buf)-2], []byte(" "))
	c.tally.shard.counters[errorReplies].Add(1)
	s := &c.server.stats
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.errors[string(code)] > 0 || len(s.errors) < maxErrorCodes {
		s.errors[string(code)]++
	}
}

// Stats describes a server and its store. CONFIG RESETSTAT sets the server's totals back to zero.
type Stats struct {
	Store redkit.Stats

	Clients        int // connected now
	BlockedClients int // of those, waiting in a blocking command

	Connections         int64 // accepted
	RejectedConnections int64 // refused for maxclients
	Commands            int64
	ErrorReplies        int64
	BytesIn, BytesOut   int64
}

// Stats returns the current counts. It takes no lock of the store. O(clients).
func (s *Server) Stats() Stats {
	clients := s.clientsWhere()
	blocked := 0
	for _, c := range clients {
		c.mu.Lock()
		if c.interrupt != nil {
			blocked++
		}
		c.mu.Unlock()
	}
	waiters, _ := s.store.Blocked() // one that has been served may be yet to wake
	return Stats{
		Store: s.db.Stats(), Clients: len(clients), BlockedClients: min(blocked, waiters),
		Connections: s.stats.sum(connections), RejectedConnections: s.stats.sum(rejectedConnections),
		Commands: s.stats.totalCommands(), ErrorReplies: s.stats.sum(errorReplies),
		BytesIn: s.stats.sum(bytesIn), BytesOut: s.stats.sum(bytesOut),
	}
}

// Var shows [Server.Stats] as JSON. It is an expvar.Var, without this package importing
// expvar, which would add a page to the application's default HTTP handler:
//
//	expvar.Publish("redkit", srv.Var())
func (s *Server) Var() fmt.Stringer { return statsVar{s} }

type statsVar struct{ server *Server }

func (v statsVar) String() string {
	text, _ := json.Marshal(v.server.Stats()) // numbers always encode
	return string(text)
}
