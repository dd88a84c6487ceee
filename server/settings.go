package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

// setting is one name of redis.conf.
type setting struct {
	name   string
	traits traits
	value
}

type traits uint8

const (
	atStart   traits = 0
	live      traits = 1 << iota // a client may change it
	guarding                     // it bears on security, or names a file: its value appears in no log
	inert                        // it only tunes Redis's internals, and has no effect here
	manyWords                    // a line may have several values
)

// settingsByName has each setting under its name and its aliases.
var settingsByName = sync.OnceValue(func() map[string]*setting {
	all := map[string]*setting{}
	for _, s := range slices.Concat(effectiveSettings(), replicationSettings(), fixedSettings(), inertSettings()) {
		all[s.name] = &s
		// Redis has renamed these words, and takes both.
		all[strings.NewReplacer("listpack", "ziplist", "replica", "slave").Replace(s.name)] = &s
	}
	delete(all, "set-max-ziplist-entries") // which never existed
	delete(all, "set-max-ziplist-value")
	all["lua-time-limit"] = all["busy-reply-threshold"]
	return all
})

func findSetting(name string) *setting {
	const longest = 64
	return settingsByName()[strings.ToLower(name[:min(len(name), longest)])]
}

func effectiveSettings() []setting {
	const port, large = math.MaxUint16, math.MaxInt32
	return []setting{
		{"bind", guarding | manyWords, words(func(c *Config) *[]string { return &c.Bind })},
		{"port", atStart, integer(0, port, func(c *Config) *int { return &c.Port })},
		{"unixsocket", guarding, text(func(c *Config) *string { return &c.UnixSocket })},
		{"unixsocketperm", guarding, value{getSocketMode, setSocketMode}},
		{"tls-port", guarding, integer(0, port, func(c *Config) *int { return &c.TLSPort })},
		{"tls-cert-file", guarding, text(func(c *Config) *string { return &c.TLSCertFile })},
		{"tls-key-file", guarding, text(func(c *Config) *string { return &c.TLSKeyFile })},
		{"tls-ca-cert-file", guarding, text(func(c *Config) *string { return &c.TLSCACertFile })},
		{"tls-auth-clients", guarding, oneOf(func(c *Config) *string { return &c.TLSAuthClients }, "yes", "no", "optional")},
		{"pidfile", guarding, text(func(c *Config) *string { return &c.PIDFile })},
		{"logfile", guarding, text(func(c *Config) *string { return &c.LogFile })},
		{"loglevel", atStart, oneOf(func(c *Config) *string { return &c.LogLevel }, "debug", "verbose", "notice", "warning", "nothing")},

		{"requirepass", live | guarding, value{
			func(c *Config) string { return c.password },
			func(c *Config, v string) error { c.setPassword(v); return nil },
		}},
		{"maxclients", live, integer(1, large, func(c *Config) *int { return &c.maxClients })},
		{"timeout", live, integer(0, large, func(c *Config) *int { return &c.timeout })},
		{"tcp-keepalive", live, integer(0, large, func(c *Config) *int { return &c.keepAlive })},
		{"proto-max-bulk-len", live, size(1<<20, math.MaxInt, func(c *Config) *int { return &c.maxBulk })},
		{"client-query-buffer-limit", live, size(1<<20, math.MaxInt64, func(c *Config) *int64 { return &c.maxQuery })},
		{"client-output-buffer-limit", live | manyWords, value{getOutputLimits, setOutputLimits}},
		{"slowlog-log-slower-than", live, integer(-1, math.MaxInt64, func(c *Config) *int64 { return &c.slowMicros })},
		{"busy-reply-threshold", live, integer(0, math.MaxInt64, func(c *Config) *int64 { return &c.busyMillis })},
		{"slowlog-max-len", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.slowlogLen })},
		{"tracking-table-max-keys", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.maxTrackedKeys })},
		{"min-replicas-to-write", live, integer(0, large, func(c *Config) *int { return &c.minReplicas })},
		{"notify-keyspace-events", live, named(pubsub.ParseNotifications, func(c *Config) *pubsub.Notifications { return &c.notifications })},

		{"databases", atStart, integer(1, keyspace.MaxDatabases, func(c *Config) *int { return &c.databases })},
		{"cluster-rules", atStart, choice(func(c *Config) *bool { return &c.clusterRules }, []string{"no", "yes"}, []bool{false, true})},
		{"maxmemory", live, size(0, math.MaxInt64, func(c *Config) *int64 { return &c.store.MaxMemory })},
		{"maxmemory-policy", live, named(evict.ParsePolicy, func(c *Config) *evict.Policy { return &c.store.Eviction.Policy })},
		{"lfu-log-factor", live, zeroIsDefault(large, 10, 1, func(c *Config) *int { return &c.store.Eviction.LFULogFactor })},
		{"lfu-decay-time", live, zeroIsDefault(large/100, 1, time.Minute, func(c *Config) *time.Duration { return &c.store.Eviction.LFUDecay })},
		{"hash-max-listpack-entries", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Hash.Entries })},
		{"hash-max-listpack-value", live, size(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Hash.Value })},
		{"set-max-intset-entries", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Set.IntsetEntries })},
		{"set-max-listpack-entries", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Set.Entries })},
		{"set-max-listpack-value", live, size(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Set.Value })},
		{"zset-max-listpack-entries", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.ZSet.MaxEntries })},
		{"zset-max-listpack-value", live, size(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.ZSet.MaxValue })},
		{"hll-sparse-max-bytes", live, size(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.HyperLogLog.SparseBytes })},
		{"stream-node-max-entries", live, integer(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Stream.NodeEntries })},
		{"stream-node-max-bytes", live, size(0, math.MaxInt, func(c *Config) *int { return &c.store.Limits.Stream.NodeBytes })},
		{"list-max-listpack-size", live, integer(math.MinInt32, large, func(c *Config) *int { return &c.store.Limits.List.Fill })},
		{"list-compress-depth", live, integer(0, large, func(c *Config) *int { return &c.store.Limits.List.CompressDepth })},

		{"dir", guarding, path(func(c *Config) *string { return &c.files.Dir })},
		{"dbfilename", guarding, path(func(c *Config) *string { return &c.files.Names.Snapshot })},
		{"appenddirname", guarding, path(func(c *Config) *string { return &c.files.Names.LogDir })},
		{"appendfilename", guarding, path(func(c *Config) *string { return &c.files.Names.Log })},
		{"appendonly", atStart, negated(func(c *Config) *bool { return &c.files.SnapshotsOnly })},
		{"rdbcompression", atStart, negated(func(c *Config) *bool { return &c.files.Writer.NoCompression })},
		{"rdbchecksum", atStart, negated(func(c *Config) *bool { return &c.files.Writer.NoChecksum })},
		{"rdb-target", atStart, named(parseTarget, func(c *Config) *redkit.Target { return &c.files.Writer.Target })},
		{"skip-unsupported", atStart, choice(func(c *Config) *bool { return &c.SkipUnsupported }, []string{"no", "yes"}, []bool{false, true})},
		{"appendfsync", atStart, choice(func(c *Config) *redkit.Fsync { return &c.files.Fsync },
			[]string{"always", "everysec", "no"}, []redkit.Fsync{redkit.FsyncAlways, redkit.FsyncEverySecond, redkit.FsyncNever})},
		{"save", live | manyWords, value{getSaveRules, setSaveRules}},
		{"auto-aof-rewrite-percentage", live, zeroIsDefault(large, 100, 1, func(c *Config) *int { return &c.schedule.RewritePercent })},
		{"auto-aof-rewrite-min-size", live, size(0, math.MaxInt64, func(c *Config) *int64 { return &c.schedule.RewriteMinSize })},
	}
}

// fixedSettings can have only the value that describes what redkit does.
func fixedSettings() (all []setting) {
	add := func(t traits, list string) {
		for entry := range strings.FieldsSeq(list) {
			name, wanted, _ := strings.Cut(entry, "=")
			all = append(all, setting{name, t | manyWords, only(wanted)})
		}
	}
	add(guarding, `aclfile user rename-command loadmodule acl-pubsub-default=resetchannels
		enable-debug-command=no enable-module-command=no enable-protected-configs=no
		tls-ca-cert-dir tls-ciphers tls-ciphersuites tls-protocols tls-dh-params-file tls-key-file-pass tls-auth-clients-user=off
		tls-client-cert-file tls-client-key-file tls-client-key-file-pass tls-cluster=no bind-source-addr socket-mark-id=0`)
	add(atStart, `cluster-enabled=no maxmemory-clients=0 syslog-enabled=no locale-collate
		stop-writes-on-bgsave-error=yes aof-load-truncated=yes aof-load-corrupt-tail-max-size=0 aof-timestamp-enabled=no
		shutdown-on-sigint=default shutdown-on-sigterm=default`)
	return all
}

// inertSettings tune what redkit does not have, or does in another way.
func inertSettings() (all []setting) {
	const list = `protected-mode=yes daemonize=no supervised=no tcp-backlog=511 always-show-logo=no set-proc-title=yes proc-title-template
		syslog-ident=redis syslog-facility=local0 crash-log-enabled=yes crash-memcheck-enabled=yes ignore-warnings hide-user-data-from-log=no
		oom-score-adj=no oom-score-adj-values disable-thp=yes jemalloc-bg-thread=yes io-threads=1 io-threads-do-reads=no lookahead=16
		server-cpulist server_cpulist bio-cpulist bio_cpulist aof-rewrite-cpulist aof_rewrite_cpulist bgsave-cpulist bgsave_cpulist
		hz=10 dynamic-hz=yes activerehashing=yes active-expire-effort=1 maxmemory-samples=5 maxmemory-eviction-tenacity=10
		activedefrag=no active-defrag-ignore-bytes=104857600 active-defrag-threshold-lower=10 active-defrag-threshold-upper=100
		active-defrag-cycle-min=1 active-defrag-cycle-max=25 active-defrag-max-scan-fields=1000
		lazyfree-lazy-eviction=no lazyfree-lazy-expire=no lazyfree-lazy-server-del=no lazyfree-lazy-user-del=no lazyfree-lazy-user-flush=no
		max-new-connections-per-cycle=10 max-new-tls-connections-per-cycle=1 tls-prefer-server-ciphers=no
		tls-session-caching=yes tls-session-cache-size=20480 tls-session-cache-timeout=300 acllog-max-len=128
		latency-monitor-threshold=0 latency-tracking=no latency-tracking-info-percentiles sanitize-dump-payload=yes
		rdb-del-sync-files=no rdb-save-incremental-fsync=yes aof-rewrite-incremental-fsync=yes aof-use-rdb-preamble=yes no-appendfsync-on-rewrite=no
		array-slice-size=4096 array-sparse-kmax=10 array-sparse-kmin=5
		replica-lazy-flush=no repl-diskless-sync=yes repl-diskless-sync-delay=5 repl-diskless-sync-max-replicas=0 repl-diskless-load=disabled
		repl-disable-tcp-nodelay=no repl-backlog-ttl=3600 cluster-config-file=nodes.conf cluster-node-timeout=15000`
	for entry := range strings.FieldsSeq(list) {
		name, initial, _ := strings.Cut(entry, "=")
		all = append(all, setting{name, live | inert | manyWords, remembered(name, initial)})
	}
	return all
}

func getSocketMode(c *Config) string { return strconv.FormatUint(uint64(c.UnixSocketPerm), 8) }

func setSocketMode(c *Config, v string) error {
	mode, err := strconv.ParseUint(v, 8, 9)
	if err != nil {
		return errors.New("argument must be octal, from 0 to 777")
	}
	c.UnixSocketPerm = fs.FileMode(mode)
	return nil
}

func parseTarget(name string) (target redkit.Target, err error) {
	err = target.UnmarshalText([]byte(name))
	return target, err
}

func getSaveRules(c *Config) string {
	var rules []string
	for _, rule := range c.schedule.SaveRules {
		rules = append(rules, fmt.Sprintf("%d %d", rule.After/time.Second, rule.Changes))
	}
	return strings.Join(rules, " ")
}

func setSaveRules(c *Config, v string) error {
	var rules []redkit.SaveRule
	for f := strings.Fields(v); len(f) > 0; f = f[2:] {
		seconds, err := parseInteger(f[0], 1, math.MaxInt32)
		changes, err2 := parseInteger(f[min(1, len(f)-1)], 0, math.MaxInt64)
		if len(f) < 2 || err != nil || err2 != nil {
			return errors.New("Invalid save parameters") //nolint:staticcheck // Redis's words
		}
		rules = append(rules, redkit.SaveRule{After: time.Duration(seconds) * time.Second, Changes: uint64(changes)})
	}
	c.schedule.SaveRules, c.schedule.SaveOnClose = rules, len(rules) > 0
	return nil
}

// outputLimit drops a client that has more than hard bytes unsent, or more than soft for some seconds. Zero is no limit.
type outputLimit struct{ hard, soft, seconds int64 }

const (
	normalClients = iota
	replicaClients
	pubsubClients
	clientClasses
)

func getOutputLimits(c *Config) string {
	var limits []string
	for class, name := range [...]string{"normal", "slave", "pubsub"} {
		l := c.output[class]
		limits = append(limits, fmt.Sprintf("%s %d %d %d", name, l.hard, l.soft, l.seconds))
	}
	return strings.Join(limits, " ")
}

func setOutputLimits(c *Config, v string) error {
	f := strings.Fields(strings.ToLower(v))
	if len(f)%4 != 0 {
		return errors.New("each limit is a class, a hard size, a soft size and its seconds")
	}
	for ; len(f) > 0; f = f[4:] {
		class, ok := map[string]int{"normal": normalClients, "replica": replicaClients, "slave": replicaClients, "pubsub": pubsubClients}[f[0]]
		if !ok {
			return errors.New("the class must be normal, replica or pubsub")
		}
		hard, err1 := parseSize(f[1], 0, math.MaxInt64)
		soft, err2 := parseSize(f[2], 0, math.MaxInt64)
		seconds, err3 := parseInteger(f[3], 0, math.MaxInt32)
		if err := cmp.Or(err1, err2, err3); err != nil {
			return err
		}
		c.output[class] = outputLimit{hard, soft, seconds}
	}
	return nil
}
