package main

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/redkit/redkit/server"
)

// collector reads a server's counts at each scrape, so commands pay nothing for it.
type collector struct{ server *server.Server }

func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c collector) Collect(out chan<- prometheus.Metric) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	s := c.server.Stats()
	for _, m := range []struct {
		name  string
		kind  prometheus.ValueType
		value int64
		help  string
	}{
		{"keys", gauge, int64(s.Store.Keys), "Keys in all databases."},
		{"expiring_keys", gauge, int64(s.Store.Expiring), "Keys with a TTL."},
		{"memory_bytes", gauge, s.Store.Memory, "The memory that maxmemory caps."},
		{"hits_total", counter, s.Store.Hits, "Reads that found their key."},
		{"misses_total", counter, s.Store.Misses, "Reads that did not find their key."},
		{"expired_keys_total", counter, s.Store.Expired, "Keys removed because their time was up."},
		{"evicted_keys_total", counter, s.Store.Evicted, "Keys removed to stay within a cap."},
		{"clients", gauge, int64(s.Clients), "Clients that are connected."},
		{"blocked_clients", gauge, int64(s.BlockedClients), "Clients that wait in a blocking command."},
		{"connections_total", counter, s.Connections, "Connections accepted."},
		{"rejected_connections_total", counter, s.RejectedConnections, "Connections refused for maxclients."},
		{"commands_total", counter, s.Commands, "Commands run for clients."},
		{"error_replies_total", counter, s.ErrorReplies, "Replies that were errors."},
		{"received_bytes_total", counter, s.BytesIn, "Bytes from clients."},
		{"sent_bytes_total", counter, s.BytesOut, "Bytes to clients."},
	} {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("redkit_"+m.name, m.help, nil, nil), m.kind, float64(m.value))
	}
}
