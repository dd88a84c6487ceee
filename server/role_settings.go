package server

import (
	"cmp"
	"errors"
	"math"
	"net"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/backlog"
)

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
