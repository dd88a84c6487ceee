package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/uplink"
)

// hasPrimary is false for a primary that waits for a successor: it takes no writes, but may yet stay.
func hasPrimary(status *backlog.Status) bool { return status.Link != nil }

func (s *Server) roleName() string {
	if status := s.backlog.Status(); hasPrimary(&status) {
		return "replica"
	}
	return "master"
}

func (c *conn) describeRole(r *call) error {
	status := c.server.backlog.Status()
	if hasPrimary(&status) {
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
	if hasPrimary(&status) {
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
