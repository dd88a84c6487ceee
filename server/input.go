package server

import (
	"errors"
	"io"
	"sync"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/resp"
)

const (
	// A connection's buffers start small and grow with its traffic. Only a
	// large command or reply takes them past maxBuffer, and only for its own sake.
	minBuffer = 512
	maxBuffer = 64 << 10

	// The limits before AUTH.
	strangerArgs   = 10
	strangerBulk   = 16 << 10
	strangerOutput = 64 << 10

	maxKeptArgs = 4096
)

var errQueryLimit = errors.New("it is past client-query-buffer-limit")

// input is what a client has sent.
type input struct {
	source io.Reader
	parser resp.Parser
	buf    []byte
	parsed int  // the bytes of buf that have become requests
	filled bool // the last read took all the room there was
}

// compact drops the commands that have run. No view of the buffer may be left.
func (in *input) compact() {
	if in.parsed == 0 {
		return
	}
	rest := in.buf[in.parsed:]
	switch size := cap(in.buf); {
	case size > maxBuffer && len(rest) < size/4:
		defer giveSpare(in.buf)
		in.buf = make([]byte, 0, max(2*len(rest), maxBuffer/4))
		in.parser = resp.Parser{} // its arguments would keep the old buffer alive
	case in.filled && size < maxBuffer:
		in.buf = make([]byte, 0, 2*size)
	}
	in.buf, in.parsed = append(in.buf[:0], rest...), 0
}

// fill reads once. It leaves the bytes that are in the buffer where they are, so views stay valid.
func (c *conn) fill() error {
	if len(c.buf) == cap(c.buf) && len(c.buf) >= maxBuffer {
		// One read must not bring in more whole commands than the limit allows.
		c.buf = append(takeSpare(2*len(c.buf), c.server.config.Load().maxQuery), c.buf...)
	} else if len(c.buf) == cap(c.buf) {
		c.buf = append(make([]byte, 0, max(minBuffer, 2*len(c.buf))), c.buf...)
	}
	n, err := c.source.Read(c.buf[len(c.buf):cap(c.buf)])
	if n == 0 {
		return err
	}
	c.buf = c.buf[:len(c.buf)+n]
	c.filled = len(c.buf) == cap(c.buf)
	c.tally.shard.counters[bytesIn].Add(int64(n))
	return c.checkQueryLimit()
}

func (c *conn) checkQueryLimit() error {
	pending := int64(len(c.buf) - c.parsed)
	if c.Queue != nil {
		pending += c.Queue.Bytes
	}
	if pending <= c.server.config.Load().maxQuery {
		return nil
	}
	c.server.stats.add(queryDisconnections, 1)
	c.drop(errQueryLimit.Error())
	return errQueryLimit
}

// request is a command that has been parsed.
type request struct {
	args []string
	spec *dispatch.Spec
	err  error // why there is no spec
}

// batch is some commands of a pipeline, whose keys are fetched together. Idle connections have none.
type batch struct {
	requests []request
	args     []string
	keys     []string // or the elements of one key
	scores   []float64
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) release() {
	if cap(b.args) > maxKeptArgs {
		return
	}
	clear(b.requests)
	clear(b.args)
	clear(b.keys[:cap(b.keys)])
	b.requests, b.args, b.keys = b.requests[:0], b.args[:0], b.keys[:0]
	batches.Put(b)
}

func (b *batch) add(table *dispatch.Table, args []string) {
	r := request{args: args}
	// Pipelines mostly repeat one command. A spec with keys at 1 is no subcommand.
	if last := len(b.requests) - 1; last >= 0 {
		if p := &b.requests[last]; p.spec != nil && p.spec.Keys.First == 1 && len(p.args) == len(args) && p.args[0] == args[0] {
			r.spec = p.spec
		}
	}
	if r.spec == nil {
		r.spec, r.err = table.Resolve(args)
	}
	b.requests = append(b.requests, r)
}

// parse fills a batch. The error is for what follows its requests.
func (c *conn) parse(b *batch) error {
	limit := keyspace.MaxPrefetch
	c.parser.MaxArgs, c.parser.MaxBulk = 0, c.server.config.Load().maxBulk
	if !c.authenticated() {
		// One at a time, as each may be the AUTH that lifts the limits.
		limit, c.parser.MaxArgs, c.parser.MaxBulk = 1, strangerArgs, strangerBulk
	}
	for len(b.requests) < limit {
		rest := c.buf[c.parsed:]
		words, n, err := c.parser.Parse(rest)
		if err != nil {
			return err
		}
		c.parsed += n
		if len(words) == 0 {
			continue
		}
		first := len(b.args)
		for _, word := range words {
			b.args = append(b.args, view.String(word))
		}
		args := b.args[first:len(b.args):len(b.args)]
		b.add(c.server.table, args)
		if rest[0] != byte(resp.Array) {
			break // the parser has room for the words of one inline command
		}
	}
	return nil
}
