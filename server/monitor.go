package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/resp"
)

func monitorCommands() []spec {
	return []spec{{Name: "monitor", Arity: 1, Flags: admin, Run: on(func(c *conn, r *call) error {
		if c.InTransaction() {
			return dispatch.ReplyError("ERR MONITOR isn't allowed for DENY BLOCKING client")
		}
		c.setMonitoring(true)
		return r.ReplyOK(nil)
	})}}
}

func (c *conn) setMonitoring(on bool) {
	if c.monitoring.Swap(on) == on {
		return
	}
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	var monitors []*conn
	if old := s.monitors.Load(); old != nil {
		monitors = slices.DeleteFunc(slices.Clone(*old), func(other *conn) bool { return other == c })
	}
	if on {
		monitors = append(monitors, c)
	}
	if len(monitors) == 0 {
		s.monitors.Store(nil)
	} else {
		s.monitors.Store(&monitors)
	}
}

// feedMonitors shows a command that has run.
func (c *conn) feedMonitors(monitors []*conn, s *spec, args []string) {
	if s.Flags.Has(dispatch.Admin) {
		return
	}
	now := c.server.store.Time()
	address, _ := c.addresses()
	if c.scripted {
		address = "lua"
	}
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, c.Handle().Number(), address)
	for _, arg := range redacted(s, args) {
		line = appendQuoted(append(line, ' '), arg)
	}
	for _, monitor := range monitors {
		monitor.push(func(w *resp.Writer) { w.Simple(view.String(line)) })
	}
}

// appendQuoted writes a word as [resp.Split] reads it.
func appendQuoted(line []byte, word string) []byte {
	line = append(line, '"')
	for _, b := range []byte(word) {
		switch i := strings.IndexByte("\\\"\n\r\t\a\b", b); {
		case i >= 0:
			line = append(line, '\\', `\"nrtab`[i])
		case b < ' ' || b > '~':
			line = fmt.Appendf(line, `\x%02x`, b)
		default:
			line = append(line, b)
		}
	}
	return append(line, '"')
}
