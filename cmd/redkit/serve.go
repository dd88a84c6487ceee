package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/lua"
	"github.com/redkit/redkit/server"
)

func init() {
	register(&subcommand{
		name:     "serve",
		operands: "[FILE]",
		summary:  "Serve Redis clients, with redis-server's file and flags",
		details: `FILE is a redis.conf, or - for the standard input. It comes before the flags, which
override it. Any of its settings can be a flag; the usual ones are below. A setting
that cannot have its effect stops the start, unless it only tunes Redis's internals.

Listening beyond loopback needs a password. SIGTERM, Ctrl-C and SHUTDOWN save and exit.`,
		examples: []string{
			"redkit serve --dir ./data --appendonly yes",
			"redkit serve redis.conf --port 6380",
			`redkit serve --save "" --maxmemory 100mb --maxmemory-policy allkeys-lru`,
		},
		parsesItself: true,
		define: func(flags *pflag.FlagSet) action {
			defaults := server.DefaultConfig()
			for _, f := range [][2]string{
				{"port", "the TCP `PORT`, or 0 for none"},
				{"bind", "the `ADDRESSES` to listen on; one after a - may be missing"},
				{"unixsocket", "also listen on a Unix socket at `PATH`"},
				{"requirepass", "the `PASSWORD` for AUTH; in FILE, other users cannot see it"},
				{"dir", "the `DIR` of the data"},
				{"dbfilename", "the snapshot's `NAME`"},
				{"save", "`RULES` of seconds and changes for snapshots, or \"\" for none"},
				{"appendonly", "whether to log every write: `yes|no`"},
				{"appendfsync", "`WHEN` the log is forced to the disk: always, everysec or no"},
				{"rdb-target", "the `SERVER` that snapshots are for, such as valkey-9.1"},
				{"skip-unsupported", "whether to start without data that redkit does not model: `yes|no`"},
				{"maxmemory", "a cap on the data's `SIZE`, such as 100mb"},
				{"maxmemory-policy", "the `POLICY` at the cap, such as allkeys-lru"},
				{"replicaof", "follow the primary at `HOST PORT`"},
				{"masterauth", "the primary's `PASSWORD`"},
				{"cluster-rules", "whether to refuse what a Redis Cluster would: `yes|no`"},
				{"logfile", "log to `PATH`, and not to the standard output"},
			} {
				value, _ := defaults.Get(f[0])
				flags.String(f[0], value, f[1])
			}
			return serve
		},
	})
}

// lastReplies is how long a shutdown waits for clients to take their replies.
const lastReplies = 10 * time.Second

func serve(ctx context.Context, c *console, args []string) error {
	conf, err := readConf(args, c.in)
	if err != nil {
		return err
	}
	endpoints, err := conf.endpoints()
	if err != nil {
		return err
	}
	if conf.TLSReplication {
		if conf.PrimaryTLS, err = conf.primaryTLS(); err != nil {
			return err
		}
	}
	if err := disk.MakeDir(disk.OS, conf.value("dir")); err != nil { // the log and the socket may be in it
		return fmt.Errorf("dir: %w", err)
	}
	log, err := conf.openLog(c.out)
	if err != nil {
		return err
	}
	conf.reportInert(c, log)

	// A port that is taken shows before the data loads, which may take long.
	listeners, err := conf.listen(endpoints, log)
	if err == nil {
		err = conf.serveStore(ctx, listeners, log)
	}
	for _, l := range listeners {
		_ = l.Close() // a server that has started has closed it
	}
	if err != nil && conf.LogFile != "" {
		log.Error("stopped", "error", err)
	}
	return err
}

func (c *conf) reportInert(console *console, log *slog.Logger) {
	if strings.EqualFold(c.value("daemonize"), "yes") {
		console.note("daemonize does not apply: redkit stays in the foreground")
	}
	names := slices.DeleteFunc(c.inert, func(name string) bool { return name == "supervised" && c.underSystemd() })
	if len(names) > 0 {
		log.Warn("these settings do not apply to redkit", "settings", strings.Join(names, " "))
	}
}

func (c *conf) serveStore(ctx context.Context, listeners []net.Listener, log *slog.Logger) (err error) {
	options := c.StoreOptions()
	options.Logger = log
	if c.SkipUnsupported {
		options.Persistence.SkipUnsupported = func(what *redkit.UnsupportedError) { log.Warn("skipped " + describeSkipped(what)) }
	}
	db, err := redkit.Open(options)
	if errors.Is(err, errors.ErrUnsupported) && !c.SkipUnsupported {
		return fmt.Errorf("%w; try --skip-unsupported yes, which keeps a copy of the files", err)
	}
	if err != nil {
		return err
	}
	if err = lua.Enable(db, lua.Options{Logger: log}); err != nil {
		return errors.Join(err, db.Close())
	}
	srv, err := c.NewServer(db, log)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	signal.Ignore(syscall.SIGHUP) // which would end the process with no save
	defer c.writePID(log)()

	var serving sync.WaitGroup
	var addresses []string
	failures := make(chan error, len(listeners))
	for _, l := range listeners {
		addresses = append(addresses, l.Addr().String())
		serving.Go(func() {
			if err := srv.Serve(l); !errors.Is(err, server.ErrClosed) {
				failures <- err
			}
		})
	}
	log.Info("Ready to accept connections", // the words that scripts wait for
		"addresses", strings.Join(addresses, " "), "keys", db.Stats().Keys, "dir", options.Dir, "pid", os.Getpid())
	c.notify("READY=1", log)

	for signalled := ctx.Done(); ; signalled = nil {
		select {
		case <-signalled:
			if failure := saveBeforeExit(db); failure != nil {
				log.Error("not shutting down, as the save failed: mend the disk and send SHUTDOWN, or signal again to lose the data", "error", failure)
				continue
			}
		case <-srv.Done():
		case err = <-failures:
		}
		break
	}

	log.Info("shutting down")
	c.notify("STOPPING=1", log)
	patience, cancel := context.WithTimeout(context.Background(), lastReplies)
	defer cancel()
	if srv.Shutdown(patience) != nil {
		log.Warn("dropped the clients that had not taken their replies")
	}
	serving.Wait()
	if err = errors.Join(err, db.Close()); err == nil {
		log.Info("stopped")
	}
	return err
}

func saveBeforeExit(db *redkit.DB) error {
	if files := bridge.Open(db).Directory; files.Schedule().SaveOnClose {
		return files.SaveBeforeClose(context.Background())
	}
	return nil
}
