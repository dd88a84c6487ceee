package server

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

// An entry keeps this much of a command.
const (
	slowlogArgs  = 32
	slowlogBytes = 128
)

func slowlogCommands() []spec {
	return []spec{{Name: "slowlog", Arity: -2, Subcommands: []spec{
		{Name: "get", Arity: -2, Flags: admin, Run: on((*conn).getSlowlog)},
		{Name: "len", Arity: 2, Flags: admin, Run: on(func(c *conn, r *call) error {
			return r.ReplyInt(c.server.slowlog.len(), nil)
		})},
		{Name: "reset", Arity: 2, Flags: admin, Run: on(func(c *conn, r *call) error {
			c.server.slowlog.trim(0)
			return r.ReplyOK(nil)
		})},
		help("SLOWLOG <subcommand> shows the commands that took longer than slowlog-log-slower-than.",
			"GET [<count>]", "    The newest entries: 10 by default, and all for -1.",
			"LEN", "    How many there are.", "RESET", "    Forget them."),
	}}}
}

type slowlog struct {
	mu      sync.Mutex
	entries []*slowEntry // oldest first
	nextID  int64
}

type slowEntry struct {
	id, unix      int64
	took          time.Duration
	args          []string
	address, name string
}

func (l *slowlog) trim(keep int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	excess := max(0, len(l.entries)-keep)
	clear(l.entries[:excess])
	l.entries = l.entries[excess:]
}

func (l *slowlog) len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

func (l *slowlog) newest(n int) []*slowEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.entries[max(0, len(l.entries)-n):])
	slices.Reverse(entries)
	return entries
}

func (c *conn) logSlow(s *spec, args []string, took time.Duration, keep int) {
	e := &slowEntry{unix: c.server.store.Now() / 1000, took: took, name: c.profile.name}
	e.address, _ = c.addresses()
	for i, arg := range redacted(s, args) {
		if i == slowlogArgs-1 && len(args) > slowlogArgs {
			e.args = append(e.args, fmt.Sprintf("... (%d more arguments)", len(args)-i))
			break
		}
		if len(arg) > slowlogBytes {
			arg = fmt.Sprintf("%s... (%d more bytes)", arg[:slowlogBytes], len(arg)-slowlogBytes)
		}
		e.args = append(e.args, strings.Clone(arg))
	}
	l := &c.server.slowlog
	l.mu.Lock()
	e.id = l.nextID
	l.entries, l.nextID = append(l.entries, e), l.nextID+1
	l.mu.Unlock()
	l.trim(keep)
}

func (c *conn) getSlowlog(r *call) (err error) {
	count := 10
	if len(r.Args) > 3 {
		return r.WrongArity()
	}
	if len(r.Args) == 3 {
		if count, err = r.AtLeast(2, -1, "ERR count should be greater than or equal to -1"); count < 0 {
			count = math.MaxInt
		}
	}
	entries := c.server.slowlog.newest(count)
	c.Out.Array(len(entries))
	for _, e := range entries {
		c.Out.Array(6)
		c.Out.Int(e.id)
		c.Out.Int(e.unix)
		c.Out.Int(e.took.Microseconds())
		c.Out.Bulks(e.args)
		c.Out.Bulk(e.address)
		c.Out.Bulk(e.name)
	}
	return err
}

// redacted returns a command without the arguments that may be a password, even if it is malformed.
func redacted(s *spec, args []string) []string {
	var secret func(i int) bool
	switch s.Name {
	case "auth":
		secret = func(int) bool { return true }
	case "hello":
		secret = func(i int) bool {
			isAuth := func(at int) bool { return at > 0 && strings.EqualFold(args[at], "AUTH") }
			return isAuth(i-1) || isAuth(i-2)
		}
	case "config|set":
		secret = func(i int) bool {
			known := findSetting(args[i-1])
			return i > 2 && (known == nil && i%2 == 1 || known != nil && known.traits&guarding != 0)
		}
	default:
		return args
	}
	shown := slices.Clone(args)
	for i := 1; i < len(args); i++ {
		if secret(i) {
			shown[i] = "(redacted)"
		}
	}
	return shown
}
