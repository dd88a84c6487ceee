package main

import (
	"context"
	"io"
)

// input reads standard input on a goroutine of its own, because nothing can
// interrupt a read there. Its Read gives up once the context has ended.
type input struct {
	ctx    context.Context //nolint:containedctx // Read cannot take one.
	chunks chan []byte
	err    error // set before chunks is closed
	unread []byte

	// beforeWait runs when Read has nothing at hand.
	beforeWait func() error
}

// readAhead lets the goroutine reach a Ctrl-C behind keys that were typed ahead.
const readAhead = 1024

// newInput passes each piece of r through see, as soon as it arrives.
func newInput(ctx context.Context, r io.Reader, see func(string) string) *input {
	in := &input{ctx: ctx, chunks: make(chan []byte, readAhead), beforeWait: func() error { return nil }}
	go func() {
		defer close(in.chunks)
		for buf := make([]byte, 4096); in.err == nil; {
			var n int
			n, in.err = r.Read(buf)
			select {
			case in.chunks <- []byte(see(string(buf[:n]))):
			case <-ctx.Done():
				in.err = ctx.Err()
			}
		}
	}()
	return in
}

func (in *input) Read(p []byte) (int, error) {
	for len(in.unread) == 0 {
		if len(in.chunks) == 0 {
			if err := in.beforeWait(); err != nil {
				return 0, err
			}
		}
		var open bool
		select {
		case in.unread, open = <-in.chunks:
			if !open {
				return 0, in.err
			}
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	n := copy(p, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}
