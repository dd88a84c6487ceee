package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
	"github.com/redkit/redkit/resp"
)

// Config is what a redis.conf says, for a program that stands in for redis-server. Start
// from [DefaultConfig], call [Config.Set] for each line, open a store with
// [Config.StoreOptions], and serve it with [Config.NewServer].
//
// The exported fields are the settings that the program acts on itself. A server only reports them.
type Config struct {
	Bind           []string // an address that starts with "-" may be missing; "*" and "::*" mean all
	Port           int      // 0 for none
	UnixSocket     string
	UnixSocketPerm fs.FileMode // 0 leaves it to the umask

	TLSPort        int // 0 for none
	TLSCertFile    string
	TLSKeyFile     string
	TLSCACertFile  string
	TLSAuthClients string // "yes", "no" or "optional"

	// With TLSReplication the program sets PrimaryTLS, which secures the connection to a primary.
	TLSReplication bool
	PrimaryTLS     *tls.Config

	File     string // the path for CONFIG REWRITE, which the program sets; empty if there is none
	PIDFile  string
	LogFile  string // empty for the standard output
	LogLevel string // "debug", "verbose", "notice", "warning" or "nothing"

	SkipUnsupported bool // the program sets Persistence.SkipUnsupported to a function that reports

	password       string
	passwordDigest [sha256.Size]byte

	maxClients, maxBulk, maxTrackedKeys, minReplicas int
	timeout, keepAlive                               int // in seconds
	maxQuery, slowMicros, busyMillis                 int64
	slowlogLen                                       int
	output                                           [clientClasses]outputLimit
	replicationConfig

	// A running server reads these from the store whenever it needs them.
	store         keyspace.Settings
	notifications pubsub.Notifications
	databases     int
	clusterRules  bool
	files         durable.Config
	schedule      durable.Schedule

	standalone  bool // the store exists for the server
	hasSaveLine bool
	inert       map[string]string // the values given to settings that do not apply; replaced, never changed
}

// DefaultConfig returns redis-server's defaults, except that it binds to loopback and limits every client's output.
func DefaultConfig() *Config {
	return &Config{
		Bind: []string{"127.0.0.1", "-::1"}, Port: 6379, TLSAuthClients: "yes", LogLevel: "notice",
		maxClients: 10_000, maxBulk: resp.DefaultMaxBulk, maxQuery: 1 << 30, maxTrackedKeys: 1_000_000,
		keepAlive: 300, slowMicros: 10_000, busyMillis: 5000, slowlogLen: 128,
		output:            [...]outputLimit{{hard: 1 << 30}, {256 << 20, 64 << 20, 60}, {32 << 20, 8 << 20, 60}},
		store:             keyspace.Settings{Limits: keyspace.DefaultLimits()},
		databases:         16,
		replicationConfig: defaultReplication,
		files: durable.Config{
			Dir: ".", Names: durable.Names{Snapshot: "dump.rdb", LogDir: "appendonlydir", Log: "appendonly.aof"},
			SnapshotsOnly: true, Fsync: redkit.FsyncEverySecond,
		},
		schedule: durable.Schedule{
			SaveRules:   []redkit.SaveRule{{After: time.Hour, Changes: 1}, {After: 5 * time.Minute, Changes: 100}, {After: time.Minute, Changes: 10_000}},
			SaveOnClose: true, RewritePercent: 100, RewriteMinSize: 64 << 20,
		},
	}
}

var errUnknownSetting = errors.New("redkit has no such setting")

// Set takes one line of a redis.conf, as [resp.Split] cuts it, in any letter case. For a
// setting that only tunes Redis's internals, applies is false: say so in the log. Any other
// that cannot have its effect is an error, which names the setting and never repeats a password.
func (c *Config) Set(name string, values ...string) (applies bool, err error) {
	s := findSetting(name)
	value, next := strings.Join(values, " "), *c
	switch {
	case s == nil:
		return false, fmt.Errorf("%.64s: %w", name, errUnknownSetting)
	case len(values) == 0 || len(values) > 1 && s.traits&manyWords == 0:
		return false, fmt.Errorf("%s: wrong number of arguments", s.name)
	case s.name == "save":
		if c.hasSaveLine && value != "" { // the first line replaces the defaults, and the others add to it
			value = s.get(c) + " " + value
		}
		next.hasSaveLine = true
	}
	if err := s.set(&next, value); err != nil {
		return false, fmt.Errorf("%s: %w", s.name, err)
	}
	*c = next
	return s.traits&inert == 0, nil
}

// Get returns a setting as CONFIG GET does.
func (c *Config) Get(name string) (value string, ok bool) {
	if s := findSetting(name); s != nil {
		return s.get(c), true
	}
	return "", false
}

// change is Set for a running server.
func (c *Config) change(name, value string) error {
	switch s := findSetting(name); {
	case s == nil:
		return errUnknownSetting
	case s.traits&live != 0:
		return s.set(c, value)
	case s.traits&guarding != 0:
		return errors.New("can't set protected config")
	case !strings.EqualFold(value, s.get(c)):
		return errors.New("can't set immutable config")
	}
	return nil
}

func (c *Config) setPassword(password string) {
	c.password, c.passwordDigest = password, sha256.Sum256([]byte(password))
}

// StoreOptions returns the options for redkit.Open, but for the Logger.
func (c *Config) StoreOptions() redkit.Options {
	off := func(limit int) int { return cmp.Or(limit, -1) }
	l, f := &c.store.Limits, &c.files
	return redkit.Options{
		MaxMemory: c.store.MaxMemory, Eviction: c.store.Eviction.Policy, Databases: c.databases, ClusterRules: c.clusterRules,
		Limits: redkit.Limits{
			HashEntries: off(l.Hash.Entries), HashValue: off(l.Hash.Value),
			IntsetEntries: off(l.Set.IntsetEntries), SetEntries: off(l.Set.Entries), SetValue: off(l.Set.Value),
			ZSetEntries: off(l.ZSet.MaxEntries), ZSetValue: off(l.ZSet.MaxValue),
			ListFill: l.List.Fill, ListCompressDepth: l.List.CompressDepth,
		},
		Dir: f.Dir, Fsync: f.Fsync,
		Persistence: redkit.Persistence{
			SnapshotsOnly: f.SnapshotsOnly, SaveRules: append([]redkit.SaveRule{}, c.schedule.SaveRules...),
			RewritePercent: c.schedule.RewritePercent, RewriteMinSize: c.schedule.RewriteMinSize,
			NoCompression: f.Writer.NoCompression, NoChecksum: f.Writer.NoChecksum, Target: f.Writer.Target,
			SnapshotFile: f.Names.Snapshot, LogDir: f.Names.LogDir, LogFile: f.Names.Log,
		},
	}
}

// NewServer is [New] with these settings, for a store that was opened with [Config.StoreOptions].
// From then on, closing the store saves it only if there are save rules, as Redis does. A nil logger is slog.Default().
func (c *Config) NewServer(db *redkit.DB, logger *slog.Logger) (*Server, error) {
	return start(db, logger, func(next *Config) error {
		files := next.files
		*next = *c
		next.standalone = true
		if next.Bind, next.files = slices.Clone(c.Bind), files; files.Dir == "" {
			next.schedule.SaveRules = nil
		}
		return nil
	})
}

// current returns a copy of the settings. The op is wide.
func (s *Server) current(op *keyspace.Op) *Config {
	c := *s.config.Load()
	c.store, c.notifications, c.databases = op.Settings(), s.broker.Notifications(), s.store.DatabaseCount()
	c.clusterRules = s.handle.Confined()
	if s.files == nil {
		c.files.Dir, c.schedule.SaveRules = "", nil
		return &c
	}
	f, names := s.files.Config(), DefaultConfig().files.Names
	f.Names = durable.Names{
		Snapshot: cmp.Or(f.Names.Snapshot, names.Snapshot), LogDir: cmp.Or(f.Names.LogDir, names.LogDir), Log: cmp.Or(f.Names.Log, names.Log),
	}
	f.Dir = filepath.Clean(f.Dir)
	c.files, c.schedule = f, s.files.Schedule()
	return &c
}

// configure installs all that edit changes, or nothing. The wide op is its lock:
// with a mutex of its own, it could deadlock against a CONFIG SET inside an EXEC.
func (s *Server) configure(session *dispatch.Session, edit func(*Config) error) error {
	var refusal error
	err := session.Wide("CONFIG SET", func(op *keyspace.Op) error {
		refusal = s.install(op, edit)
		return nil
	})
	return cmp.Or(refusal, err)
}

func (s *Server) install(op *keyspace.Op, edit func(*Config) error) error {
	c := s.current(op)
	if err := edit(c); err != nil {
		return err
	}
	if s.files == nil && len(c.schedule.SaveRules) > 0 {
		return settingError{"save", errors.New("the store has no directory")}
	}
	return op.Configure(func(settings *keyspace.Settings) error {
		s.mu.Lock() // so that no listener is added in between
		defer s.mu.Unlock()
		if c.password == "" && slices.ContainsFunc(slices.Collect(maps.Keys(s.listeners)), isExposed) {
			return settingError{"requirepass", ErrExposed}
		}
		*settings = c.store // which the table has kept valid
		s.config.Store(c)
		s.broker.SetNotifications(c.notifications)
		s.backlog.Configure(s.backlogSettings(c))
		if s.files != nil {
			s.files.SetSchedule(c.schedule)
		}
		return nil
	})
}

// settingError is why a setting could not be changed.
type settingError struct {
	name string
	err  error
}

func (e settingError) Error() string { return fmt.Sprintf("setting %.64s: %v", e.name, e.err) }
func (e settingError) Unwrap() error { return e.err }

func configCommands() []spec {
	return []spec{{Name: "config", Arity: -2, Subcommands: []spec{
		{Name: "get", Arity: -3, Flags: admin, Run: on((*conn).getConfig)},
		{Name: "set", Arity: -4, Flags: admin, Run: on((*conn).setConfig)},
		{Name: "resetstat", Arity: 2, Flags: admin, Run: on(func(c *conn, r *call) error {
			c.tally.settle()
			c.server.stats.reset(c.server.db.Stats())
			return r.ReplyOK(nil)
		})},
		{Name: "rewrite", Arity: 2, Flags: admin, Run: on((*conn).rewriteConfig)},
		help("CONFIG <subcommand> reads and changes the settings.",
			"GET <pattern> ...", "    The settings whose names match.",
			"SET <name> <value> ...", "    Change all of these, or none.",
			"REWRITE", "    Record the changes in the config file.",
			"RESETSTAT", "    Set the totals of INFO back to zero."),
	}}}
}

var settingNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(settingsByName())) })

func (c *conn) getConfig(r *call) error {
	var config *Config
	if err := c.Wide("CONFIG GET", func(op *keyspace.Op) error { config = c.server.current(op); return nil }); err != nil {
		return err
	}
	f := r.StartFields()
	names := settingNames()
	if len(r.Args) == 3 && findSetting(r.Args[2]) != nil { // what clients ask as they connect
		names = []string{strings.ToLower(r.Args[2])}
	}
	for _, name := range names {
		if slices.ContainsFunc(r.Args[2:], func(pattern string) bool { return glob.MatchFold(pattern, name) }) {
			f.Text(name, findSetting(name).get(config))
		}
	}
	f.End()
	return nil
}

func (c *conn) setConfig(r *call) error {
	if len(r.Args)%2 != 0 {
		return dispatch.ErrSyntax
	}
	var changed []*setting
	err := c.server.configure(c.Session, func(config *Config) error {
		for pair := range slices.Chunk(r.Args[2:], 2) {
			s := findSetting(pair[0])
			if s == nil {
				return dispatch.Errorf("Unknown option or number of arguments for CONFIG SET - '%.128s'", pair[0])
			}
			if slices.Contains(changed, s) {
				return settingError{pair[0], errors.New("duplicate parameter")}
			}
			changed = append(changed, s)
			if err := config.change(s.name, strings.Clone(pair[1])); err != nil {
				return settingError{pair[0], err}
			}
		}
		return nil
	})
	if failed, ok := errors.AsType[settingError](err); ok {
		return dispatch.Errorf("CONFIG SET failed (possibly related to argument '%s') - %v", failed.name, failed.err)
	}
	for _, s := range changed {
		if s.traits&inert != 0 && err == nil {
			c.server.log.Info("a setting does not apply to redkit", "setting", s.name)
		}
	}
	return r.ReplyOK(err)
}
