package main

import (
	"crypto/sha1" //nolint:gosec // Redis names scripts by it
	"fmt"
	"strings"
)

func scriptCases() []benchCase {
	const (
		get     = "return~redis.call('GET',KEYS[1])"
		limiter = "local~n=redis.call('INCR',KEYS[1])~if~n>0~then~redis.call('PEXPIRE',KEYS[1],ARGV[1])~end~return~n"
		walk    = "local~n=0~for~_,m~in~ipairs(redis.call('LRANGE',KEYS[1],0,-1))~do~n=n+#m~end~return~n"
		load    = "FUNCTION LOAD REPLACE #!lua~name=lib\nlocal~function~get(KEYS)~" + get + "~end~" +
			"redis.register_function{function_name='get',callback=get,flags={'no-writes'}}~"
	)
	digest := func(script string) string {
		return fmt.Sprintf("%x", sha1.Sum([]byte(strings.ReplaceAll(script, "~", " ")))) //nolint:gosec // as above
	}
	return []benchCase{
		try("EVAL "+get+" 1 {number}", 0, nil),
		try("EVAL "+walk+" 1 {list}", linear, nil),
		try("EVAL_RO return~1 0", 0, nil),
		try("EVALSHA "+digest(limiter)+" 1 {number} 86400000", varies, nil).after("SCRIPT LOAD " + limiter),
		try("EVALSHA_RO "+digest(get)+" 1 {number}", 0, nil).after("SCRIPT LOAD " + get),
		change("SCRIPT LOAD "+limiter, "SCRIPT FLUSH", 0, nil).once(),
		try("SCRIPT EXISTS "+digest(get), 0, nil).after("SCRIPT LOAD " + get),
		change("SCRIPT FLUSH", "SCRIPT LOAD "+get, 0, nil).once(),
		try("FCALL get 1 {number}", 0, nil).after(load),
		try("FCALL_RO get 1 {number}", 0, nil).after(load),
		try(load, 0, nil),
		change("FUNCTION DELETE lib", load, 0, nil).after(load).once(),
		change("FUNCTION FLUSH", load, 0, nil).after(load).once(),
		try("FUNCTION LIST", 0, nil).after(load),
		try("FUNCTION DUMP", 0, nil).after(load),
		try("FUNCTION STATS", 0, nil).after(load),
	}
}

func serverCases() []benchCase {
	cases := []benchCase{
		try("MULTI; INCR {number}; EXPIRE {number} 86400; EXEC", varies, nil),
		try("MULTI; DISCARD", 0, nil),
		try("WATCH {number}; UNWATCH", 0, nil),
		try("SUBSCRIBE news; UNSUBSCRIBE news", 0, nil),
		try("PSUBSCRIBE news.*; PUNSUBSCRIBE news.*", 0, nil),
		try("SSUBSCRIBE news; SUNSUBSCRIBE news", 0, nil),
		try("PUBLISH news {v}", mayBeZero, func(d db, a args) error { return done(d.Publish(a[1], a[2])) }),
		try("CLIENT GETNAME", 0, nil).after("CLIENT SETNAME timer"),
		try("CLIENT TRACKING ON; CLIENT TRACKING OFF", 0, nil),
	}
	for _, run := range []string{
		"PING", "ECHO {v}", "TIME", "HELLO 2", "RESET", "INFO", "ROLE", "LASTSAVE", "WAIT 0 0", "ACL WHOAMI", "ACL USERS", "MEMORY STATS",
		"CLIENT ID", "CLIENT SETNAME timer", "CLIENT SETINFO LIB-NAME timer", "CLIENT INFO", "CLIENT LIST", "CLIENT REPLY ON",
		"CLIENT NO-EVICT OFF", "CLIENT GETREDIR", "CLIENT TRACKINGINFO",
		"COMMAND", "COMMAND COUNT", "COMMAND INFO get", "COMMAND LIST", "COMMAND GETKEYS MSET a 1 b 2",
		"CONFIG GET maxmemory", "CONFIG GET *", "CONFIG SET timeout 0", "SLOWLOG GET", "SLOWLOG LEN", "SLOWLOG RESET",
		"SPUBLISH news {v}", "PUBSUB CHANNELS", "PUBSUB SHARDCHANNELS", "PUBSUB NUMSUB news", "PUBSUB SHARDNUMSUB news", "PUBSUB NUMPAT",
	} {
		cases = append(cases, try(run, varies|mayBeZero, nil))
	}
	return cases
}

// untimed gives the reason for each command that has no case. A container stands for its subcommands.
var untimed = map[string][]string{
	"it ends or takes over the connection or the server": {"quit", "shutdown", "monitor"},
	"it acts on another client or a running script": {
		"client|kill", "client|unblock", "client|pause", "client|unpause", "script|kill", "function|kill",
	},
	"it needs a server or a client that is set up otherwise":   {"auth", "cluster", "object|freq", "client|caching", "config|rewrite"},
	"the disk sets its time, which package durable measures":   {"save", "bgsave", "bgrewriteaof"},
	"it belongs to replication, which package follow measures": {"replicaof", "slaveof", "failover", "replconf", "psync", "sync"},
	"it is for debugging":                                        {"script|debug", "pfdebug", "memory|purge"},
	"it clears the statistics that the timing reads":             {"config|resetstat"},
	"it is FUNCTION LOAD for each library, after a DUMP's check": {"function|restore"},
}
