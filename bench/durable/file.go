package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/resp"
)

var rivals = []realserver.Product{realserver.Redis88, realserver.Valkey91}

// file has each contestant save a synced snapshot, and start on the one that it has saved.
func (b *bench) file() {
	options := snapshotsOnly(b.TempDir())
	db := b.filled(options)
	savers := []contestant{{"redkit", func() time.Duration { return timed(func() { b.must(db.Save(b.Context())) }) }}}
	loaders := []contestant{b.opener("redkit", options)}
	b.must(db.Save(b.Context()))
	var servers []*realserver.Server
	for _, product := range rivals {
		server := product.StartIn(b, b.copyOf(options.Dir))
		client := server.Dial(b)
		servers = append(servers, server)
		savers = append(savers, contestant{product.Name, func() time.Duration { return timed(func() { client.Must("SAVE") }) }})
		loaders = append(loaders, b.starter(product, server.Dir))
	}
	b.judgeLead(b.race(fmt.Sprintf("Saving %d keys", b.keys), b.keys, savers...))
	b.must(db.Close())
	for _, server := range servers {
		server.Kill()
	}
	b.judgeLead(b.race(fmt.Sprintf("Loading %d keys", b.keys), b.keys, loaders...))
}

// replay starts each contestant on a log of one SET a key. Ours has a header before each, as a lone writer leaves it.
func (b *bench) replay() {
	options := logging(b.TempDir(), redkit.FsyncNever)
	b.must(b.filled(options).Close())

	var commands []byte
	for key, value := range b.pairs() {
		commands = resp.AppendCommand(commands, "SET", string(key), string(value))
	}
	plain := b.TempDir()
	log := filepath.Join(plain, "appendonlydir", "appendonly.aof")
	b.must(os.Mkdir(filepath.Dir(log), 0o700))
	b.must(os.WriteFile(log+".1.incr.aof", commands, 0o600))
	b.must(os.WriteFile(log+".manifest", []byte("file appendonly.aof.1.incr.aof seq 1 type i\n"), 0o600))

	contestants := []contestant{b.opener("redkit", options)}
	for _, product := range rivals {
		contestants = append(contestants, b.starter(product, plain, "--appendonly", "yes"))
	}
	b.race(fmt.Sprintf("Replaying %d SETs", b.keys), b.keys, contestants...)
}

func (b *bench) copyOf(dir string) string {
	copied := b.TempDir()
	b.must(os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// opener times Open. Like a new process, it has to get its memory from the system.
func (b *bench) opener(name string, options redkit.Options) contestant {
	return contestant{name, func() time.Duration {
		debug.FreeOSMemory()
		var db *redkit.DB
		took := timed(func() { db = b.open(options) })
		require.Equal(b, b.keys, db.Stats().Keys)
		b.must(db.Close())
		return took
	}}
}

// starter times a server's start, less a start with nothing to load.
func (b *bench) starter(product realserver.Product, dir string, flags ...string) contestant {
	start := func(dir string, keys int) time.Duration {
		var server *realserver.Server
		took := timed(func() { server = product.StartIn(b, dir, flags...) })
		require.Equal(b, int64(keys), server.Dial(b).Must("DBSIZE").Int)
		server.Kill()
		return took
	}
	return contestant{product.Name, func() time.Duration { return start(dir, b.keys) - start(b.TempDir(), 0) }}
}
