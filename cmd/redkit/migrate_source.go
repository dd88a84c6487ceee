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
		if m.oneNode {
			return nil, false, usageError("--one-node needs a URL as SOURCE")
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
		var files spool
		defer files.remove()
		err := s.replayed(ctx, func(rdb io.Reader, _ int) error {
			s.bar.restart("Saving", 0)
			return files.add(metered{ctx, rdb, s.bar})
		})
		if err != nil {
			return err
		}
		return withSnapshots(c, files, m.files, fn)
	})
}

// withServer takes every snapshot first, so that a slow target does not keep a server waiting.
func (m *migration) withServer(ctx context.Context, c *console, server migrate.Endpoint, fn func(*source) error) error {
	var files spool
	defer files.remove()
	bar := c.startProgress("Receiving")
	err := server.Download(ctx, m.oneNode, func(rdb io.Reader) error { return files.add(metered{ctx, rdb, bar}) })
	bar.stop()
	if errors.Is(err, migrate.ErrWholeCluster) {
		err = fmt.Errorf("%w; --one-node copies only this node's keys", err)
	}
	if err != nil {
		return fmt.Errorf("the source %s: %w", server.Addr, err)
	}
	if len(files) > 1 {
		c.note("the source is a cluster: its %d primaries have each given a snapshot", len(files))
	}
	return withSnapshots(c, files, m.files, fn)
}

// spool is the paths of temporary RDB files, which only their owner can read.
type spool []string

func (s *spool) add(rdb io.Reader) error {
	f, err := os.CreateTemp("", "redkit-migrate-*.rdb")
	if err != nil {
		return err
	}
	*s = append(*s, f.Name())
	_, err = io.Copy(f, rdb)
	return cmp.Or(err, f.Close())
}

func (s *spool) remove() {
	for _, path := range *s {
		_ = os.Remove(path) // the outcome does not depend on it
	}
}
