package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/resp"
)

// client is a bare connection, which can misbehave as no library does.
type client struct {
	*net.TCPConn
	replies *resp.Reader
}

func (w *world) dial() (*client, error) {
	conn, err := new(net.Dialer).DialContext(w.t.Context(), "tcp", w.addr)
	if err != nil {
		return nil, err
	}
	return &client{conn.(*net.TCPConn), resp.NewReader(conn)}, nil
}

func encode(commands ...[]string) (wire []byte) {
	for _, args := range commands {
		wire = resp.AppendCommand(wire, args...)
	}
	return wire
}

func lines(texts ...string) (commands [][]string) {
	for _, text := range texts {
		commands = append(commands, strings.Fields(text))
	}
	return commands
}

// exchange sends commands at once, and returns the reply to the last.
func (c *client) exchange(commands ...[]string) (last resp.Value, err error) {
	_, err = c.Write(encode(commands...))
	for i := 0; i < len(commands) && err == nil; i++ {
		last, err = c.replies.Read()
	}
	return last, err
}

// pipeline sends a history, some of it in MULTI, and requires that the replies stay in step.
func (w *world) pipeline(r *rand.Rand) error {
	mark := w.fresh()
	commands := append(w.history(r, 50), lines("WATCH "+mark, "MULTI")...)
	commands = append(append(commands, w.history(r, 10)...), lines(pick(r, "EXEC", "EXEC", "DISCARD"), "ECHO "+mark)...)
	if last, err := w.regular.exchange(commands...); err != nil || last.Text != mark {
		return fmt.Errorf("the last reply is %+v, and not %s: %w", last, mark, err)
	}
	return nil
}

// visit connects, gets into some state, and vanishes with a FIN or a reset.
func (w *world) visit(r *rand.Rand) (err error) {
	c, err := w.dial()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.SetLinger(pick(r, -1, 0)), c.Close()) }()
	name := w.fresh()
	if _, err = c.exchange(lines("HELLO "+pick(r, "2", "3")+" SETNAME "+name, "SELECT "+strconv.Itoa(churnDB))...); err != nil {
		return err
	}
	wait, _ := blocking(r, name)
	large := encode([]string{"SET", name, strings.Repeat("v", pick(r, 10, 100<<10))})
	_, err = c.Write(pick(r,
		large[:r.IntN(len(large))],
		encode(wait, wait),
		encode(lines("WATCH "+name, "MULTI", "HINCRBY "+accounts+" 0 1")...),
		encode(lines("MULTI", "SELECT "+strconv.Itoa(booksDB), "HINCRBY "+accounts+" 0 1")...),
		encode(lines("SUBSCRIBE news "+name, "PSUBSCRIBE __key* "+name+"*", "SSUBSCRIBE "+name)...),
		encode(lines("CLIENT TRACKING ON", "GET "+name, "XLEN events")...),
		encode(lines("CLIENT TRACKING ON BCAST PREFIX "+name+" PREFIX events")...),
		encode(lines("MONITOR")...),
		encode(lines("WAIT 5 0")...),
		encode(lines("KEYS *", "XRANGE events - +", "INFO everything", "CLIENT LIST")...), // and reads none of it
		encode(lines("QUIT")...),
		[]byte("*1\r\n$x\r\n"),
	))
	time.Sleep(pick(r, 0, time.Millisecond, 5*time.Millisecond))
	return err
}

// dropLink cuts the replica off. Half of the time it stays away until the backlog has lost its place.
func (w *world) dropLink(r *rand.Rand) error {
	if !w.follower.Stats().Connected {
		return w.follower.Err()
	}
	c, err := w.dial()
	if err != nil {
		return err
	}
	w.unplugged.Lock()
	defer w.unplugged.Unlock()
	commands := lines("SELECT "+strconv.Itoa(churnDB), "CLIENT KILL TYPE replica")
	for range pick(r, 0, 8) {
		commands = append(commands, []string{"SET", "ballast", strings.Repeat("b", 64<<10)})
	}
	last, err := c.exchange(commands...)
	if last.Kind == resp.Error {
		err = errors.New(last.Text)
	}
	return errors.Join(err, c.Close())
}
