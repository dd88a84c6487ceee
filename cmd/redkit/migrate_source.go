package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/redkit/redkit/internal/migrate"
)

// opener lends fn a source that is cheap to read again, and the same each time.
type opener func(ctx context.Context, fn func(*source) error) error

// opener also reports whether the source is reached through TLS.
func (m *migration) opener(c *console, from string) (open opener, secure bool, err error) {
	if !strings.Contains(from, "://") {
		if _, err := os.Stat(from); err != nil { // it may be a mistyped URL
			if path, ok := errors.AsType[*fs.PathError](err); ok {
				path.Path = withoutPassword(path.Path)
			}
			return nil, false, err
		}
		return func(ctx context.Context, fn func(*source) error) error { return m.withFiles(ctx, c, from, fn) }, false, nil
	}
	server, err := m.endpoint("SOURCE", from, sourcePasswordVariable)
	if err != nil {
		return nil, false, err
	}
	if server.Database != nil {
		if m.keys.databases != nil {
			return nil, false, usageError("name the source's database in its URL or with --db, not both")
		}
		m.keys.databases = []uint{uint(*server.Database)}
	}
	return func(ctx context.Context, fn func(*source) error) error { return m.withServer(ctx, c, server, fn) }, server.TLS != nil, nil
}

// withFiles replays a log once, and not for each pass.
func (m *migration) withFiles(ctx context.Context, c *console, path string, fn func(*source) error) error {
	return withSource(ctx, c, path, m.files, func(s *source) error {
		if replay, err := s.hasCommands(ctx); err != nil {
			return err
		} else if !replay {
			return fn(s)
		}
		return m.withSpooled(ctx, c, fn, func(spool io.Writer) error {
			return s.replayed(ctx, func(rdb io.Reader, _ int) error {
				s.bar.restart("Saving", 0)
				_, err := io.Copy(spool, metered{ctx, rdb, s.bar})
				return err
			})
		})
	})
}

// withServer takes the whole snapshot first, so that a slow target does not keep the server waiting.
func (m *migration) withServer(ctx context.Context, c *console, server migrate.Endpoint, fn func(*source) error) error {
	return m.withSpooled(ctx, c, fn, func(spool io.Writer) error {
		bar := c.startProgress("Receiving")
		defer bar.stop()
		err := server.Download(ctx, func(rdb io.Reader, share bool) error {
			_, err := io.Copy(spool, metered{ctx, rdb, bar})
			if bar.stop(); share {
				c.note("the source is one node of a cluster, and gives only its own keys: run this for each primary")
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("the source %s: %w", server.Addr, err)
		}
		return nil
	})
}

// withSpooled lends fn a temporary RDB file, which only its owner can read.
func (m *migration) withSpooled(ctx context.Context, c *console, fn func(*source) error, fill func(io.Writer) error) error {
	spool, err := os.CreateTemp("", "redkit-migrate-*.rdb")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name()) //nolint:errcheck // The outcome does not depend on it.
	if err := cmp.Or(fill(spool), spool.Close()); err != nil {
		return err
	}
	return withSource(ctx, c, spool.Name(), &sourceFlags{skip: m.files.skip}, fn)
}
