package durable

import (
	"cmp"
	"context"
	"io"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// withScratch lends fn an empty store. By default it has every database and no cap.
func withScratch(config keyspace.Config, settings *keyspace.Settings, fn func(keyspace.Handle) error) error {
	if config.Databases == 0 {
		config.Databases = keyspace.MaxDatabases
	}
	if settings == nil {
		settings = &keyspace.Settings{Limits: keyspace.DefaultLimits()}
	}
	store, err := keyspace.New(config, *settings)
	if err != nil {
		return err
	}
	defer store.Close()     //nolint:errcheck // Only a second Close fails.
	h, _ := store.Handle(0) // every store has one
	return fn(h)
}

// InMemory replays the source into a store that has every database and expires nothing, and lends that to fn.
func (s *Source) InMemory(ctx context.Context, progress Progress, fn func(*keyspace.Store, *Tail) error) error {
	return withScratch(keyspace.Config{}, nil, func(h keyspace.Handle) error {
		tail, err := s.Replay(ctx, h, progress)
		if err != nil {
			return err
		}
		return fn(h.Store(), tail)
	})
}

// Pipe lends read a store's contents, dead keys included, as an RDB file that is made as it is read.
func Pipe(ctx context.Context, store *keyspace.Store, read func(rdb io.Reader) error) error {
	r, w := io.Pipe()
	saved := make(chan struct{})
	go func() {
		defer close(saved)
		w.CloseWithError(Save(ctx, store, w, SaveOptions{KeepDead: true, Writer: persist.WriterOptions{NoCompression: true, NoChecksum: true}}))
	}()
	defer func() { <-saved }()
	return cmp.Or(read(r), r.Close())
}
