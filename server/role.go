package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/uplink"
)

func replicationCommands() []spec {
	const (
		changing = dispatch.Admin | dispatch.NoScript | dispatch.Stale
		syncing  = dispatch.Admin | dispatch.NoScript | dispatch.NoMulti
	)
	return []spec{
		{Name: "replicaof", Arity: 3, Flags: changing, Run: on((*conn).replicaOf)},
		{Name: "slaveof", Arity: 3, Flags: changing, Run: on((*conn).replicaOf)},
		{Name: "failover", Arity: -1, Flags: changing | dispatch.NoMulti, Run: on((*conn).failOver)},
		{Name: "role", Arity: 1, Flags: own | dispatch.Fast, Run: on((*conn).describeRole)},
		{Name: "replconf", Arity: -1, Flags: admin | dispatch.NoMulti, Run: on((*conn).configureReplica)},
		{Name: "psync", Arity: -3, Flags: syncing, Run: on((*conn).psync)},
		{Name: "sync", Arity: 1, Flags: syncing, Run: on((*conn).sync)},
		{Name: "wait", Arity: 3, Flags: dispatch.Blocking, Run: on((*conn).awaitReplicas)},
	}
}

// role is the server's part in replication.
type role struct {
	backlog *backlog.Log
	release func() // undoes backlog.Serve

	// commanding counts the connections that may still write: those that are neither closed nor replicas.
	commanding sync.WaitGroup
	hurried    atomic.Bool // a shutdown does not wait for replicas
	failover   atomic.Pointer[failover]

	changing sync.Mutex   // held through a change of role, and never taken inside a transaction
	link     *uplink.Link // the last that this server has started
}

// replicationConfig holds the settings of replication. Times are in seconds.
type replicationConfig struct {
	primary                  string // its host and port, or ""
	primaryUser, primaryAuth string
	announcedIP              string
	announcedPort            int
	priority                 int
	unannounced, refuseStale bool

	backlogSize                                      int64
	maxLag, pingPeriod, replTimeout, shutdownTimeout int
}

var defaultReplication = replicationConfig{priority: 100, backlogSize: 1 << 20, maxLag: 10, pingPeriod: 10, replTimeout: 60, shutdownTimeout: 10}

func replicationSettings() []setting {
	const large = math.MaxInt32
	return []setting{
		{"replicaof", atStart | manyWords, convert(func(c *Config) *string { return &c.primary }, formatPrimary, parsePrimary)},
		{"masteruser", live | guarding, text(func(c *Config) *string { return &c.primaryUser })},
		{"masterauth", live | guarding, text(func(c *Config) *string { return &c.primaryAuth })},
		{"tls-replication", guarding, choice(func(c *Config) *bool { return &c.TLSReplication }, []string{"no", "yes"}, []bool{false, true})},
		{"replica-announce-ip", live, convert(func(c *Config) *string { return &c.announcedIP }, verbatim, checkHost)},
		{"replica-announce-port", live, integer(0, math.MaxUint16, func(c *Config) *int { return &c.announcedPort })},
		{"replica-announced", live, negated(func(c *Config) *bool { return &c.unannounced })},
		{"replica-priority", live, integer(0, large, func(c *Config) *int { return &c.priority })},
		{"replica-serve-stale-data", live, negated(func(c *Config) *bool { return &c.refuseStale })},
		{"replica-read-only", live, only("yes")},
		{"replica-ignore-maxmemory", live, only("yes")},
		{"repl-backlog-size", live, size(1, math.MaxInt64, func(c *Config) *int64 { return &c.backlogSize })},
		{"repl-ping-replica-period", live, integer(1, large, func(c *Config) *int { return &c.pingPeriod })},
		{"repl-timeout", live, integer(1, large, func(c *Config) *int { return &c.replTimeout })},
		{"min-replicas-max-lag", live, integer(0, large, func(c *Config) *int { return &c.maxLag })},
		{"shutdown-timeout", live, integer(0, large, func(c *Config) *int { return &c.shutdownTimeout })},
	}
}

// checkHost keeps the lines of INFO easy to split.
func checkHost(host string) (string, error) {
	const longest = 255
	if len(host) > longest || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,="'[]`, r) }) {
		return "", errors.New("that is no host name or address")
	}
	return strings.Clone(host), nil
}

// joinAddress returns "" for NO ONE.
func joinAddress(host, port string) (string, error) {
	if strings.EqualFold(host, "no") && strings.EqualFold(port, "one") {
		return "", nil
	}
	if _, err := parseInteger(port, 1, math.MaxUint16); err != nil {
		return "", errors.New("Invalid master port") //nolint:staticcheck // Redis's words
	}
	if _, err := checkHost(cmp.Or(host, " ")); err != nil {
		return "", err
	}
	return net.JoinHostPort(host, port), nil
}

func parsePrimary(v string) (string, error) {
	switch words := strings.Fields(v); len(words) {
	case 0:
		return "", nil
	case 2:
		return joinAddress(words[0], words[1])
	}
	return "", errors.New("it takes a host and a port")
}

func formatPrimary(addr string) string {
	host, port, _ := net.SplitHostPort(addr) // both are empty for none
	return strings.TrimSpace(host + " " + port)
}

func seconds[T int | int64](n T) time.Duration { return time.Duration(n) * time.Second }

func (s *Server) backlogSettings(c *Config) backlog.Settings {
	limit := c.output[replicaClients]
	return backlog.Settings{
		Size: c.backlogSize, PingPeriod: seconds(c.pingPeriod), Timeout: seconds(c.replTimeout),
		MinReplicas: c.minReplicas, MaxLag: seconds(c.maxLag),
		Hard: limit.hard, Soft: limit.soft, SoftFor: seconds(limit.seconds), Announce: s.announced,
	}
}

// announced returns where Sentinels and a primary that hands over can reach the server.
func (s *Server) announced() (ip string, port int) {
	c := s.config.Load()
	switch {
	case c.standalone && c.TLSReplication:
		port = cmp.Or(c.TLSPort, c.Port)
	case c.standalone:
		port = c.Port
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		for l := range s.listeners {
			if tcp, ok := l.Addr().(*net.TCPAddr); ok {
				port = min(cmp.Or(port, tcp.Port), tcp.Port)
			}
		}
	}
	return c.announcedIP, cmp.Or(c.announcedPort, port)
}

// upstream describes the link that the store follows by, whoever has started it.
func upstream(status *backlog.Status) uplink.Status {
	if link, ok := status.Link.(*uplink.Link); ok {
		return link.Status()
	}
	return uplink.Status{}
}

func (s *Server) linkIsDown() bool {
	status := s.backlog.Status()
	return status.Link != nil && upstream(&status).State != uplink.Streaming
}

// follows reports whether the store has a living link to this address.
func (s *Server) follows(addr string) bool {
	status := s.backlog.Status()
	link := upstream(&status)
	return status.Link != nil && link.Addr == addr && link.State != uplink.Stopped
}

// roleRefusal returns why the server's part in replication bars a command with these flags.
func (s *Server) roleRefusal(flags dispatch.Flags) error {
	refusal := s.store.RoleRefusal()
	switch {
	case refusal == nil:
	case !s.store.Following() && flags.Has(dispatch.Write):
		return dispatch.ErrNoReplicas
	case flags.Has(dispatch.Write):
		return dispatch.ErrReadOnly
	case s.config.Load().refuseStale && !flags.Has(dispatch.Stale) && s.linkIsDown():
		return dispatch.ReplyError("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	}
	return nil
}

func (s *Server) notePrimary(session *dispatch.Session, addr string) error {
	return session.Wide("REPLICAOF", func(*keyspace.Op) error {
		c := *s.config.Load()
		c.primary = addr
		s.config.Store(&c)
		return nil
	})
}

// replicaOf changes the setting at once, for a CONFIG REWRITE in the same transaction. The role
// changes when that has ended: the old link cannot stop while it waits for the transaction's locks.
func (c *conn) replicaOf(r *call) error {
	s := c.server
	addr, err := joinAddress(r.Args[1], r.Args[2])
	switch {
	case err != nil:
		return err
	case s.failover.Load() != nil:
		return dispatch.ReplyError("ERR REPLICAOF not allowed while failing over.")
	}
	if err := s.notePrimary(c.Session, addr); err != nil {
		return err
	}
	already := addr != "" && s.follows(addr)
	s.log.Info("a client has named the primary", "primary", cmp.Or(addr, "no one"), "address", c.socket.RemoteAddr())
	if c.InTransaction() {
		c.roleDue = true
	} else if err := s.takeRole(); err != nil {
		return err
	}
	if already {
		c.Out.Simple("OK Already connected to specified master")
		return nil
	}
	return r.ReplyOK(nil)
}

// takeDueRole follows a transaction with a REPLICAOF, whose reply has not left yet.
func (c *conn) takeDueRole() {
	c.roleDue = false
	if err := c.server.takeRole(); err != nil {
		c.drop(err.Error())
	}
}

// takeRole gives the store the role that the setting replicaof says.
func (s *Server) takeRole() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	switch addr := s.config.Load().primary; {
	case addr == "":
		return s.backlog.Promote()
	case s.follows(addr):
		return nil
	default:
		return s.startLink(addr, nil)
	}
}

// startLink is called with the mutex for changes held.
func (s *Server) startLink(addr string, handover chan<- error) (err error) {
	if s.stopping.Err() != nil {
		return ErrClosed
	}
	s.link, err = uplink.Start(bridge.Open(s.db), uplink.Config{Addr: addr, Handover: handover, Logger: s.log, Access: func() uplink.Access {
		c := s.config.Load()
		return uplink.Access{User: c.primaryUser, Password: c.primaryAuth, TLS: c.PrimaryTLS, Timeout: seconds(c.replTimeout)}
	}})
	return err
}

// disconnectPrimary is CLIENT KILL TYPE master.
func (s *Server) disconnectPrimary() int {
	link, ok := s.backlog.Status().Link.(*uplink.Link)
	return bit(ok && link.Disconnect())
}

// leaveReplication is the end of a shutdown: once no client can write, the replicas take the last writes.
func (s *Server) leaveReplication() {
	s.commanding.Wait()
	s.changing.Lock()
	if s.link != nil {
		s.link.Stop()
	}
	s.changing.Unlock()
	if !s.hurried.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), seconds(s.config.Load().shutdownTimeout))
		defer cancel()
		if err := s.backlog.Drain(ctx); errors.Is(err, context.DeadlineExceeded) {
			s.log.Warn("shutting down before every replica has caught up")
		}
	}
	for _, c := range s.clients() {
		c.dismiss()
	}
	s.release()
}

func (s *Server) roleName() string {
	if s.store.Following() {
		return "replica"
	}
	return "master"
}

func (c *conn) describeRole(r *call) error {
	status := c.server.backlog.Status()
	if status.Following {
		link := upstream(&status)
		host, port := splitAddress(link.Addr)
		c.Out.Array(5)
		c.Out.Bulk("slave")
		c.Out.Bulk(host)
		c.Out.Int(int64(port))
		c.Out.Bulk([...]string{uplink.Connecting: "connecting", uplink.Loading: "sync", uplink.Streaming: "connected", uplink.Stopped: "connect"}[link.State])
		if link.State != uplink.Streaming {
			status.Offset = -1
		}
		return r.ReplyInt64(status.Offset, nil)
	}
	c.Out.Array(3)
	c.Out.Bulk("master")
	c.Out.Int(status.Offset)
	list, n := c.Out.Defer(), 0
	for _, replica := range status.Replicas {
		if replica.Online {
			c.Out.Bulks([]string{replica.IP, strconv.Itoa(replica.Port), strconv.FormatInt(replica.Acked, 10)})
			n++
		}
	}
	c.Out.EndArray(list, n)
	return nil
}

func splitAddress(addr string) (host string, port int) {
	host, digits, _ := net.SplitHostPort(addr)
	port, _ = strconv.Atoi(digits) // an address that only an application's dialer knows has none
	return host, port
}

func (r *report) aboutReplication() {
	status, config := r.backlog.Status(), r.config.Load()
	if status.Following {
		r.aboutPrimary(&status, config)
	} else {
		r.linef("role:master")
	}
	r.linef("connected_slaves:%d", len(status.Replicas))
	if config.minReplicas > 0 && config.maxLag > 0 {
		r.linef("min_slaves_good_slaves:%d", status.GoodReplicas)
	}
	for i, replica := range status.Replicas {
		r.linef("slave%d:ip=%s,port=%d,state=%s,offset=%d,lag=%d",
			i, replica.IP, replica.Port, [...]string{"send_bulk", "online"}[bit(replica.Online)], replica.Acked, replica.Silent/time.Second)
	}
	r.linef("master_failover_state:%s", r.failover.Load().state())
	r.linef("master_replid:%s", status.ID)
	r.linef("master_replid2:%s", cmp.Or(status.Previous.ID, strings.Repeat("0", backlog.IDLen)))
	r.linef("master_repl_offset:%d", status.Offset)
	second := int64(-1)
	if status.Previous.ID != "" {
		second = status.Previous.Offset + 1
	}
	r.linef("second_repl_offset:%d", second)
	r.linef("repl_backlog_active:%d", bit(status.Active))
	r.linef("repl_backlog_size:%d", config.backlogSize)
	r.linef("repl_backlog_first_byte_offset:%d", status.First+int64(bit(status.Active)))
	r.linef("repl_backlog_histlen:%d", status.Offset-status.First)
}

func (r *report) aboutPrimary(status *backlog.Status, config *Config) {
	link := upstream(status)
	host, port := splitAddress(link.Addr)
	up := link.State == uplink.Streaming
	ago := func(t time.Time, known bool) int64 {
		if !known {
			return -1
		}
		return int64(time.Since(t) / time.Second)
	}
	r.linef("role:slave")
	r.linef("master_host:%s", host)
	r.linef("master_port:%d", port)
	r.linef("master_link_status:%s", [...]string{"down", "up"}[bit(up)])
	r.linef("master_last_io_seconds_ago:%d", ago(link.Heard, up))
	r.linef("master_sync_in_progress:%d", bit(link.State == uplink.Loading))
	r.linef("slave_read_repl_offset:%d", status.Offset)
	r.linef("slave_repl_offset:%d", status.Offset)
	if !up {
		r.linef("master_link_down_since_seconds:%d", ago(link.Since, !link.Since.IsZero()))
	}
	priority := config.priority
	if link.Err != nil {
		r.linef("master_link_error:%s", strings.Trim(fmt.Sprintf("%.300q", link.Err), `"`))
	}
	if errors.Is(link.Err, uplink.ErrCannotApply) {
		priority = 0 // so that no Sentinel promotes a store which lacks the data
	}
	r.linef("slave_priority:%d", priority)
	r.linef("slave_read_only:1")
	r.linef("replica_announced:%d", bit(!config.unannounced))
}
