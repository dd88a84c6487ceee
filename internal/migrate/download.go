package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/uplink"
	"github.com/redkit/redkit/resp"
)

// ErrWholeCluster is wrapped by the error for a cluster that cannot be read as a whole.
var ErrWholeCluster = errors.New("it is a node of a cluster, all of whose primaries are needed")

var errMoving = errors.New("slots are changing hands, so keys could be missed: try again when that has ended")

// Download lends fn an RDB file of one instant of the server's data. For a node of a cluster
// it does that for each primary in turn, unless oneNode asks for only this node's share.
func (e Endpoint) Download(ctx context.Context, oneNode bool, fn func(rdb io.Reader) error) error {
	receive := func(conn *uplink.Conn) error {
		rdb, err := conn.Snapshot()
		if err != nil {
			return err
		}
		return fn(rdb)
	}
	var clustered bool
	err := e.withConn(ctx, e.Addr, func(conn *uplink.Conn) (err error) {
		if !oneNode {
			clustered, err = inCluster(conn)
		}
		if err != nil || clustered {
			return err
		}
		return receive(conn)
	})
	if err != nil || !clustered {
		return err
	}
	if err = e.eachSourcePrimary(ctx, receive); err != nil {
		return fmt.Errorf("%w: %w", ErrWholeCluster, err)
	}
	return nil
}

func (e Endpoint) withConn(ctx context.Context, addr string, fn func(*uplink.Conn) error) error {
	conn, err := uplink.Access{User: e.User, Password: e.Password, TLS: e.TLS, Timeout: e.Timeout}.Connect(ctx, addr)
	if err != nil {
		return withoutEcho(err)
	}
	defer conn.Close()
	return fn(conn)
}

// inCluster falls back on HELLO, which no ACL can forbid, as a user may be allowed only to replicate.
func inCluster(conn *uplink.Conn) (bool, error) {
	about, err := conn.Do("INFO", "cluster")
	if _, refused := errors.AsType[*uplink.RefusedError](err); !refused {
		return info(about.Text).number("cluster_enabled") == 1, err
	}
	if about, err = conn.Do("HELLO", "2"); err != nil {
		return false, fmt.Errorf("nothing tells whether %w: %w", ErrWholeCluster, err)
	}
	mode := slices.IndexFunc(about.Elems, func(v resp.Value) bool { return v.Text == "mode" }) + 1
	return mode > 0 && mode < len(about.Elems) && about.Elems[mode].Text == "cluster", nil
}

// slotRange is a run of slots, and their primary.
type slotRange struct {
	first, last int64
	id, addr    string
}

// eachSourcePrimary visits the primaries that have slots. A key that moves between two visits
// could be in neither, so all must agree on the slots, with none on the move, before and after.
func (e Endpoint) eachSourcePrimary(ctx context.Context, visit func(*uplink.Conn) error) error {
	var ranges []slotRange
	err := e.withConn(ctx, e.Addr, func(conn *uplink.Conn) (err error) {
		ranges, err = e.readSlots(conn)
		return err
	})
	if err != nil {
		return err
	}
	var primaries []string
	for _, r := range ranges {
		primaries = append(primaries, r.addr)
	}
	slices.Sort(primaries)
	primaries = slices.Compact(primaries)
	agree := func(conn *uplink.Conn) error { return e.checkSlots(conn, ranges) }
	for _, step := range [...]func(*uplink.Conn) error{agree, visit, agree} {
		for _, addr := range primaries {
			if err := e.withConn(ctx, addr, step); err != nil {
				return fmt.Errorf("node %s: %w", addr, err)
			}
		}
	}
	return nil
}

// readSlots asks with CLUSTER SLOTS, which every version has, and which gives the port for this kind of connection.
func (e Endpoint) readSlots(conn *uplink.Conn) (ranges []slotRange, err error) {
	reply, err := conn.Do("CLUSTER", "SLOTS")
	if err != nil {
		return nil, err
	}
	seedHost, _, _ := net.SplitHostPort(e.Addr)
	for _, r := range reply.Elems {
		if len(r.Elems) < 3 || len(r.Elems[2].Elems) < 3 {
			return nil, errors.New("the reply to CLUSTER SLOTS has the wrong form")
		}
		node := r.Elems[2].Elems
		addr := net.JoinHostPort(cmp.Or(node[0].Text, seedHost), strconv.FormatInt(node[1].Int, 10))
		ranges = append(ranges, slotRange{r.Elems[0].Int, r.Elems[1].Int, node[2].Text, addr})
	}
	if ranges == nil {
		return nil, errors.New("it knows of none that has slots")
	}
	slices.SortFunc(ranges, func(a, b slotRange) int { return cmp.Compare(a.first, b.first) })
	return ranges, nil
}

func (e Endpoint) checkSlots(conn *uplink.Conn, want []slotRange) error {
	nodes, err := conn.Do("CLUSTER", "NODES") // only its own line shows a slot that is half moved
	if err != nil {
		return err
	}
	got, err := e.readSlots(conn)
	same := slices.EqualFunc(got, want, func(a, b slotRange) bool { return a.first == b.first && a.last == b.last && a.id == b.id })
	if err == nil && (!same || strings.Contains(nodes.Text, "->-") || strings.Contains(nodes.Text, "-<-")) {
		return errMoving
	}
	return err
}
