package server

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/dispatch"
)

func clientCommands() []spec {
	return []spec{{Name: "client", Arity: -2, Subcommands: []spec{
		{Name: "id", Arity: 2, Flags: own, Run: on(func(c *conn, r *call) error { return r.ReplyInt64(c.id, nil) })},
		{Name: "getname", Arity: 2, Flags: own, Run: on(func(c *conn, r *call) error {
			return r.ReplyBulk(c.profile.name, c.profile.name != "", nil)
		})},
		{Name: "setname", Arity: 3, Flags: own, Run: on((*conn).setName)},
		{Name: "setinfo", Arity: 4, Flags: own, Run: on((*conn).setInfo)},
		{Name: "info", Arity: 2, Flags: own, Run: on(func(c *conn, _ *call) error { return c.describe(c) })},
		{Name: "list", Arity: -2, Flags: admin, Run: on((*conn).listClients)},
		{Name: "kill", Arity: -3, Flags: admin, Run: on((*conn).killClients)},
		{Name: "unblock", Arity: -3, Flags: admin, Run: on((*conn).unblock)},
		{Name: "reply", Arity: 3, Flags: own, Run: on((*conn).setReplies)},
		{Name: "no-evict", Arity: 3, Flags: admin, Run: noEvict},
		{Name: "pause", Arity: -3, Flags: admin, Run: on((*conn).pauseClients)},
		{Name: "unpause", Arity: 2, Flags: admin, Run: on((*conn).unpauseClients)},
		{Name: "tracking", Arity: -3, Flags: own, Run: on((*conn).setTracking)},
		{Name: "caching", Arity: 3, Flags: own, Run: on((*conn).setCaching)},
		{Name: "getredir", Arity: 2, Flags: own, Run: on(func(c *conn, r *call) error { return r.ReplyInt64(c.tracker.redirectID(), nil) })},
		{Name: "trackinginfo", Arity: 2, Flags: own, Run: on((*conn).describeTracking)},
		help("CLIENT <subcommand> describes and manages connections.",
			"ID | GETNAME | SETNAME <name> | SETINFO LIB-NAME|LIB-VER <value> | INFO", "    Who this client is.",
			"LIST [TYPE <type> | ID <id> ...]", "    One line for each client.",
			"KILL <address> | KILL [ID|TYPE|USER|ADDR|LADDR|MAXAGE|SKIPME <value>] ...", "    Disconnect clients.",
			"UNBLOCK <id> [TIMEOUT|ERROR]", "    End a client's blocking command.",
			"REPLY ON|OFF|SKIP", "    Whether this client gets replies.",
			"PAUSE <milliseconds> [WRITE|ALL] | UNPAUSE", "    Hold back the commands of all clients.",
			"TRACKING ON|OFF [REDIRECT <id>] [BCAST] [PREFIX <prefix> ...] [OPTIN|OPTOUT] [NOLOOP]", "    Hear when keys change.",
			"CACHING YES|NO | GETREDIR | TRACKINGINFO", "    The details of tracking."),
	}}}
}

// profile is what other clients may learn of a connection. Only its own goroutine writes it, under the mutex.
type profile struct {
	name, library, version            string
	active                            time.Duration
	last                              *spec
	database, queued                  int
	input, inputRoom                  int
	channels, patterns, shardChannels int
	tracker                           *tracker
}

func (c *conn) updateProfile() {
	p := &c.profile
	p.active, p.last, p.tracker = c.clock, c.last, c.tracker
	p.database, p.queued = c.Handle().Number(), -1
	p.input, p.inputRoom = len(c.buf)-c.parsed, cap(c.buf)
	if c.Queue != nil {
		p.queued = c.Queue.Len()
	}
}

// checkLabel keeps the lines of CLIENT LIST easy to split.
func checkLabel(what, label string) error {
	if strings.ContainsFunc(label, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return dispatch.Errorf("%s cannot contain spaces, newlines or special characters.", what)
	}
	return nil
}

func (c *conn) setLabel(field *string, label string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*field = strings.Clone(label)
}

func (c *conn) replyLabel(r *call, field *string, what string) error {
	label := r.Args[len(r.Args)-1]
	err := checkLabel(what, label)
	if err == nil {
		c.setLabel(field, label)
	}
	return r.ReplyOK(err)
}

func (c *conn) setName(r *call) error { return c.replyLabel(r, &c.profile.name, "Client names") }

func (c *conn) setInfo(r *call) error {
	switch {
	case r.Is(2, "LIB-NAME"):
		return c.replyLabel(r, &c.profile.library, r.Args[2])
	case r.Is(2, "LIB-VER"):
		return c.replyLabel(r, &c.profile.version, r.Args[2])
	}
	return dispatch.Errorf("Unrecognized option '%.128s'", r.Args[2])
}

// addresses returns the client's end and the server's, each with a port, as clients parse them so.
func (c *conn) addresses() (remote, local string) {
	at := c.socket.LocalAddr()
	if _, ok := at.(*net.TCPAddr); ok {
		return c.socket.RemoteAddr().String(), at.String()
	}
	return at.String() + ":0", at.String() + ":0"
}

// describe replies with a line for each client.
func (c *conn) describe(clients ...*conn) error {
	c.mu.Lock()
	c.updateProfile()
	c.mu.Unlock()
	var text []byte
	for _, other := range clients {
		text = other.appendDescription(text)
	}
	c.Out.Verbatim("txt", string(text))
	return nil
}

func (c *conn) appendDescription(text []byte) []byte {
	c.mu.Lock()
	p, blocked, unsent, chunks := c.profile, c.interrupt != nil, c.outbox.unsent, len(c.outbox.backlog)
	c.mu.Unlock()
	var flags []byte
	for i, set := range []bool{
		c.replicating.Load(), c.monitoring.Load(), c.subscribed.Load(), p.queued >= 0, blocked, p.tracker != nil,
		p.tracker != nil && p.tracker.broken.Load(), p.tracker != nil && p.tracker.broadcast, c.socket.LocalAddr().Network() == "unix",
	} {
		if set {
			flags = append(flags, "SOPxbtRBU"[i])
		}
	}
	if flags == nil {
		flags = []byte("N")
	}
	command := "NULL"
	if p.last != nil {
		command = p.last.Name
	}
	remote, local := c.addresses()
	now := c.server.uptime()
	return fmt.Appendf(text, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d "+
		"qbuf=%d qbuf-free=%d oll=%d omem=%d tot-mem=%d cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		c.id, remote, local, p.name, (now-c.created)/time.Second, (now-p.active)/time.Second, flags, p.database,
		p.channels, p.patterns, p.shardChannels, p.queued, p.input, p.inputRoom-p.input, chunks, unsent, int64(p.inputRoom)+unsent,
		command, defaultUser, p.tracker.redirectID(), protocolVersion(c.resp3.Load()), p.library, p.version)
}

// filter reports whether a client is among those that a command names.
type filter func(*conn) bool

func (s *Server) clientsWhere(filters ...filter) []*conn {
	return slices.DeleteFunc(s.clients(), func(c *conn) bool {
		return c.dismissed.Load() || slices.ContainsFunc(filters, func(f filter) bool { return !f(c) })
	})
}

func ofType(name string) (filter, error) {
	switch kind := strings.ToLower(name); kind {
	case "normal", "pubsub":
		return func(c *conn) bool { return c.subscribed.Load() == (kind == "pubsub") && !c.replicating.Load() }, nil
	case "replica", "slave":
		return func(c *conn) bool { return c.replicating.Load() }, nil
	case "master": // the link to a primary is no client
		return func(*conn) bool { return false }, nil
	}
	return nil, dispatch.Errorf("Unknown client type '%.128s'", name)
}

func (c *conn) listClients(r *call) error {
	switch {
	case len(r.Args) == 2:
		return c.describe(c.server.clientsWhere()...)
	case len(r.Args) == 4 && r.Is(2, "TYPE"):
		wanted, err := ofType(r.Args[3])
		if err != nil {
			return err
		}
		return c.describe(c.server.clientsWhere(wanted)...)
	case len(r.Args) == 3 || !r.Is(2, "ID"):
		return dispatch.ErrSyntax
	}
	var clients []*conn
	for i := 3; i < len(r.Args); i++ {
		id, err := r.Int(i)
		if err != nil {
			return dispatch.ReplyError("ERR Invalid client ID")
		}
		if other := c.server.client(id); other != nil {
			clients = append(clients, other)
		}
	}
	return c.describe(clients...)
}

func atAddress(address string, local bool) filter {
	return func(c *conn) bool {
		theirs, ours := c.addresses()
		return local && ours == address || !local && theirs == address
	}
}

// killFilter reads the option at argument i.
func killFilter(r *call, i int) (filter, error) {
	value := r.Args[i+1]
	n, notNumber := r.Int(i + 1)
	switch {
	case r.Is(i, "ID") && (notNumber != nil || n < 1):
		return nil, dispatch.ReplyError("ERR client-id should be greater than 0")
	case r.Is(i, "ID"):
		return func(c *conn) bool { return c.id == n }, nil
	case r.Is(i, "MAXAGE"):
		return func(c *conn) bool { return int64((c.server.uptime()-c.created)/time.Second) >= n }, notNumber
	case r.Is(i, "TYPE"):
		return ofType(value)
	case r.Is(i, "ADDR"), r.Is(i, "LADDR"):
		return atAddress(value, r.Is(i, "LADDR")), nil
	case r.Is(i, "USER") && value != defaultUser:
		return nil, dispatch.Errorf("No such user '%.128s'", value)
	case r.Is(i, "USER"):
		return func(*conn) bool { return true }, nil
	}
	return nil, dispatch.ErrSyntax
}

func (c *conn) killClients(r *call) error {
	if len(r.Args) == 3 {
		if c.killWhere(atAddress(r.Args[2], false)) == 0 {
			return dispatch.ReplyError("ERR No such client")
		}
		return r.ReplyOK(nil)
	}
	if len(r.Args)%2 != 0 {
		return dispatch.ErrSyntax
	}
	if len(r.Args) == 4 && r.Is(2, "TYPE") && r.Is(3, "MASTER") {
		return r.ReplyInt(c.server.disconnectPrimary(), nil)
	}
	skipMe := true
	filters := []filter{func(other *conn) bool { return other != c || !skipMe }}
	for i := 2; i < len(r.Args); i += 2 {
		if r.Is(i, "SKIPME") && (r.Is(i+1, "YES") || r.Is(i+1, "NO")) {
			skipMe = r.Is(i+1, "YES")
			continue
		}
		f, err := killFilter(r, i)
		if err != nil {
			return err
		}
		filters = append(filters, f)
	}
	return r.ReplyInt(c.killWhere(filters...), nil)
}

func (c *conn) killWhere(filters ...filter) int {
	victims := c.server.clientsWhere(filters...)
	for _, victim := range victims {
		if victim == c {
			c.dismiss()
		} else {
			victim.kill()
		}
	}
	return len(victims)
}

func (c *conn) unblock(r *call) error {
	cause := context.DeadlineExceeded
	switch {
	case len(r.Args) > 4:
		return r.WrongArity()
	case r.Is(3, "ERROR"):
		cause = dispatch.ReplyError("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	case len(r.Args) == 4 && !r.Is(3, "TIMEOUT"):
		return dispatch.ReplyError("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := r.Int(2)
	if other := c.server.client(id); other != nil {
		if interrupt := other.takeInterrupt(); interrupt != nil {
			interrupt(cause)
			return r.ReplyInt(1, nil)
		}
	}
	return r.ReplyInt(0, err)
}

func (c *conn) setReplies(r *call) error {
	switch {
	case r.Is(2, "ON"):
		c.replies = repliesOn
	case r.Is(2, "OFF"):
		c.replies = repliesOff
	case !r.Is(2, "SKIP"):
		return dispatch.ErrSyntax
	case c.replies != repliesOff:
		c.replies = skipNext
	}
	return r.ReplyOK(nil)
}

// noEvict has nothing to record, as no client is ever evicted.
func noEvict(r *call) error {
	if !r.Is(2, "ON") && !r.Is(2, "OFF") {
		return dispatch.ErrSyntax
	}
	return r.ReplyOK(nil)
}
