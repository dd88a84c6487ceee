package server

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

func infoCommands() []spec {
	return []spec{
		{Name: "info", Arity: -1, Flags: anytime, Run: on((*conn).info)},
		{Name: "time", Arity: 1, Flags: anytime | dispatch.Fast, Run: on(func(c *conn, r *call) error {
			now := c.server.store.Time()
			return r.ReplyBulks([]string{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)}, nil)
		})},
		{Name: "memory", Arity: -2, Subcommands: []spec{
			{Name: "stats", Arity: 2, Run: on((*conn).memoryStats)},
			{Name: "purge", Arity: 2, Run: func(r *call) error {
				debug.FreeOSMemory()
				return r.ReplyOK(nil)
			}},
			help("MEMORY <subcommand> describes the use of memory.",
				"USAGE <key> [SAMPLES <count>]", "    The exact bytes of a key and its value.",
				"STATS", "    The bytes of the store, and of the process.",
				"PURGE", "    Collect garbage, and return free memory to the system."),
		}},
	}
}

// processMemory returns the bytes of the heap's objects, garbage included, and all that the runtime holds.
func processMemory() (heap, resident int64) {
	s := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(s)
	return int64(s[0].Value.Uint64()), int64(s[1].Value.Uint64() - s[2].Value.Uint64())
}

func (c *conn) memoryStats(r *call) error {
	stats := c.server.db.Stats()
	heap, resident := processMemory()
	f := r.StartFields()
	f.Int("total.allocated", heap)
	f.Int("allocator.resident", resident)
	f.Int("keys.count", int64(stats.Keys))
	f.Int("keys.bytes-per-key", stats.Memory/int64(max(1, stats.Keys)))
	f.Int("dataset.bytes", stats.Memory)
	f.End()
	return nil
}

// report is the text of INFO as it is written.
type report struct {
	*Server
	client *conn
	stats  Stats
	counts *statistics
	text   []byte
	err    error
}

func (r *report) linef(format string, args ...any) {
	r.text = append(fmt.Appendf(r.text, format, args...), "\r\n"...)
}

func (r *report) wide(fn func(*keyspace.Op) error) {
	if r.err == nil {
		r.err = r.client.Wide("INFO", fn)
	}
}

func (c *conn) info(call *call) error {
	wanted := map[string]bool{"default": len(call.Args) == 1}
	for _, name := range call.Args[1:] {
		wanted[strings.ToLower(name)] = true
	}
	r := &report{Server: c.server, client: c, stats: c.server.Stats(), counts: &c.server.stats}
	for _, section := range []struct {
		name  string
		write func()
	}{
		{"Server", r.aboutServer}, {"Clients", r.aboutClients}, {"Memory", r.aboutMemory}, {"Persistence", r.aboutPersistence},
		{"Stats", r.aboutTraffic}, {"Replication", r.aboutReplication}, {"CPU", r.aboutCPU}, {"Modules", func() {}},
		{"Commandstats", r.aboutCommands}, {"Errorstats", r.aboutErrors},
		{"Cluster", func() { r.linef("cluster_enabled:0") }}, {"Keyspace", r.aboutKeyspace},
	} {
		if wanted[strings.ToLower(section.name)] || wanted["all"] || wanted["everything"] || wanted["default"] && section.name != "Commandstats" {
			if r.text != nil {
				r.linef("")
			}
			r.linef("# %s", section.name)
			section.write()
		}
	}
	c.Out.Verbatim("txt", string(r.text))
	return r.err
}

func (r *report) aboutServer() {
	r.linef("redis_version:%s", redisVersion)
	r.linef("server_name:redkit")
	r.linef("redis_mode:standalone")
	r.linef("os:%s %s", runtime.GOOS, runtime.GOARCH)
	r.linef("arch_bits:%d", strconv.IntSize)
	r.linef("go_version:%s", runtime.Version())
	r.linef("process_id:%d", os.Getpid())
	r.linef("run_id:%s", r.runID)
	r.linef("tcp_port:%d", r.config.Load().Port)
	r.linef("config_file:%s", r.config.Load().File)
	r.linef("server_time_usec:%d", r.store.Time().UnixMicro())
	r.linef("uptime_in_seconds:%d", r.uptime()/time.Second)
	r.linef("uptime_in_days:%d", r.uptime()/(24*time.Hour))
}

func (r *report) aboutClients() {
	_, keys := r.store.Blocked()
	r.linef("connected_clients:%d", r.stats.Clients)
	r.linef("maxclients:%d", r.config.Load().maxClients)
	r.linef("blocked_clients:%d", r.stats.BlockedClients)
	r.linef("tracking_clients:%d", r.tracking.clients())
	r.linef("pubsub_clients:%d", len(r.clientsWhere(func(c *conn) bool { return c.subscribed.Load() })))
	r.linef("total_blocking_keys:%d", keys)
	r.linef("total_blocking_keys_on_nokey:%d", r.store.BlockedOnLoss())
}

func (r *report) bytes(name string, n int64) {
	r.linef("%s:%d", name, n)
	human, size := fmt.Sprintf("%dB", n), float64(n)
	for _, unit := range "KMGTP" {
		if size /= 1024; size >= 1 {
			human = fmt.Sprintf("%.2f%c", size, unit)
		}
	}
	r.linef("%s_human:%s", name, human)
}

func (r *report) aboutMemory() {
	heap, resident := processMemory()
	r.bytes("used_memory", r.stats.Store.Memory)
	r.bytes("used_memory_rss", resident)
	r.linef("used_memory_dataset:%d", r.stats.Store.Memory)
	r.linef("allocator_allocated:%d", heap)
	r.wide(func(op *keyspace.Op) error {
		r.bytes("maxmemory", op.Settings().MaxMemory)
		r.linef("maxmemory_policy:%v", op.Settings().Eviction.Policy)
		r.linef("maxmemory_reserved_prefix:%s", keyspace.ReservedPrefix)
		return nil
	})
	r.aboutScripts()
	r.linef("mem_allocator:go")
	r.linef("lazyfree_pending_objects:0")
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func okOrErr(err error) string { return [...]string{"ok", "err"}[bit(err != nil)] }

func lastSeconds(job redkit.JobStatus) int64 {
	if job.Completed == 0 && job.Err == nil {
		return -1
	}
	return int64(job.Took / time.Second)
}

func (r *report) aboutPersistence() {
	var changes uint64
	if r.files == nil {
		r.wide(func(op *keyspace.Op) error { changes = op.Changes(); return nil })
	} else if r.err == nil {
		changes, r.err = r.files.Unsaved(r.client.Handle())
	}
	s := r.persistence()
	r.linef("loading:0") // a store has loaded by the time that it opens
	r.linef("async_loading:0")
	r.linef("rdb_changes_since_last_save:%d", changes)
	r.linef("rdb_bgsave_in_progress:%d", bit(s.Save.Running))
	r.linef("rdb_last_save_time:%d", s.Save.Last.Unix())
	r.linef("rdb_last_bgsave_status:%s", okOrErr(s.Save.Err))
	r.linef("rdb_last_bgsave_time_sec:%d", lastSeconds(s.Save))
	r.linef("rdb_saves:%d", s.Save.Completed)
	r.linef("aof_enabled:%d", bit(s.Logging))
	r.linef("aof_rewrite_in_progress:%d", bit(s.Rewrite.Running))
	r.linef("aof_rewrite_scheduled:0")
	r.linef("aof_last_rewrite_time_sec:%d", lastSeconds(s.Rewrite))
	r.linef("aof_last_bgrewrite_status:%s", okOrErr(s.Rewrite.Err))
	r.linef("aof_rewrites:%d", s.Rewrite.Completed)
	r.linef("aof_last_write_status:%s", okOrErr(s.LogErr))
	if s.Logging {
		r.linef("aof_current_size:%d", s.LogSize)
		r.linef("aof_base_size:%d", s.BaseSize)
	}
}

func (r *report) aboutTraffic() {
	r.counts.mu.Lock()
	base, perSecond := r.counts.baseline, r.counts.perSecond
	r.counts.mu.Unlock()
	s := &r.stats
	r.linef("total_connections_received:%d", s.Connections)
	r.linef("total_commands_processed:%d", s.Commands)
	r.linef("instantaneous_ops_per_sec:%d", perSecond)
	r.linef("total_net_input_bytes:%d", s.BytesIn)
	r.linef("total_net_output_bytes:%d", s.BytesOut)
	r.linef("rejected_connections:%d", s.RejectedConnections)
	r.linef("sync_full:%d", r.counts.sum(fullSyncs))
	r.linef("sync_partial_ok:%d", r.counts.sum(partialSyncs))
	r.linef("sync_partial_err:%d", r.counts.sum(partialSyncsRefused))
	r.linef("expired_keys:%d", s.Store.Expired-base.Expired)
	r.linef("expired_subkeys:%d", s.Store.ExpiredFields-base.ExpiredFields)
	r.linef("evicted_keys:%d", s.Store.Evicted-base.Evicted)
	r.linef("keyspace_hits:%d", s.Store.Hits-base.Hits)
	r.linef("keyspace_misses:%d", s.Store.Misses-base.Misses)
	r.linef("pubsub_channels:%d", r.broker.Count(pubsub.Channel))
	r.linef("pubsub_patterns:%d", r.broker.Count(pubsub.Pattern))
	r.linef("pubsubshard_channels:%d", r.broker.Count(pubsub.Shard))
	r.linef("migrate_cached_sockets:0")
	keys, items, prefixes := r.tracking.counts()
	r.linef("tracking_total_keys:%d", keys)
	r.linef("tracking_total_items:%d", items)
	r.linef("tracking_total_prefixes:%d", prefixes)
	r.linef("total_error_replies:%d", s.ErrorReplies)
	r.linef("client_query_buffer_limit_disconnections:%d", r.counts.sum(queryDisconnections))
	r.linef("client_output_buffer_limit_disconnections:%d", r.counts.sum(outputDisconnections))
	r.linef("acl_access_denied_auth:%d", r.counts.sum(wrongPasswords))
}

func (r *report) aboutCPU() {
	if system, user, ok := cpuTime(); ok {
		r.linef("used_cpu_sys:%.6f", system)
		r.linef("used_cpu_user:%.6f", user)
	}
}

func (r *report) aboutCommands() {
	for s := range r.table.Flattened() {
		if calls, nanos, rejected, failed := r.counts.ofCommand(s.ID); calls+rejected+failed > 0 {
			r.linef("cmdstat_%s:calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				s.Name, calls, nanos/1000, float64(nanos)/1000/float64(max(1, calls)), rejected, failed)
		}
	}
}

func (r *report) aboutErrors() {
	r.counts.mu.Lock()
	defer r.counts.mu.Unlock()
	for _, code := range slices.Sorted(maps.Keys(r.counts.errors)) {
		r.linef("errorstat_%s:count=%d", code, r.counts.errors[code])
	}
}

func (r *report) aboutKeyspace() {
	r.wide(func(op *keyspace.Op) error {
		for _, number := range op.Databases() {
			if err := op.Use(number); err != nil {
				return err
			}
			if keys, expiring := op.Census(); keys > 0 {
				r.linef("db%d:keys=%d,expires=%d,avg_ttl=0", number, keys, expiring) // 0 is Redis's "not estimated"
			}
		}
		return nil
	})
}
