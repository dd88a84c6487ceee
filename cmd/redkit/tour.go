package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/tour"
)

func init() {
	register(&subcommand{
		name:    "tour",
		summary: "See how Redis's structures work, in your browser",
		details: `Serves a page on 127.0.0.1, and prints its address. Step through the lessons or
type commands, and watch the real bytes of each key change. The data is small
and in memory, and the page loads nothing from outside. Ctrl-C stops it.`,
		examples: []string{"redkit tour", "redkit tour --port 8379"},
		define: func(flags *pflag.FlagSet) action {
			port := flags.Uint16("port", 0, "listen on this `port`, and not on any free one")
			return func(ctx context.Context, c *console, _ []string) error { return serveTour(ctx, c, *port) }
		},
	})
}

func serveTour(ctx context.Context, c *console, port uint16) (err error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	handler := tour.New()
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	defer func() { err = cmp.Or(err, server.Close(), handler.Close()) }()

	c.note("open this address in a browser; Ctrl-C stops the tour")
	if err = c.print(handler.URL(listener.Addr().String()) + "\n"); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err = <-stopped:
		return err
	}
}
