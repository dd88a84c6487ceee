package server

import (
	"time"

	"github.com/redkit/redkit/internal/dispatch"
)

// BeginScript shows a script to monitors, ahead of its commands.
func (c *conn) BeginScript(command []string) {
	if monitors := c.server.monitors.Load(); monitors != nil {
		c.feedMonitors(*monitors, c.server.table.Lookup(command[0]), command)
	}
}

// RunForScript counts, tracks and shows a script's command like any other.
func (c *conn) RunForScript(s *spec, args []string, refusal error) error {
	if refusal != nil {
		c.tally.shard.commands[s.ID].rejected.Add(1)
		c.Out.Error(s.ErrorText(refusal))
		c.countError()
		return refusal
	}
	c.scripted = true
	defer func() { c.scripted = false }()
	return c.perform(s, args)
}

// busy returns the reply to a command that comes while a script is past busy-reply-threshold, or nil.
func (c *conn) busy(s *spec) error {
	running := dispatch.RunningScript(c.server.store)
	if running == nil {
		return nil
	}
	if threshold := c.server.config.Load().busyMillis; threshold == 0 || time.Since(running.Since).Milliseconds() < threshold {
		return nil
	}
	if s != nil {
		switch s.Name {
		case "auth", "hello", "quit", "reset", "multi", "discard", "unwatch", "replconf",
			"shutdown", "script|kill", "function|kill", "function|stats":
			return nil
		}
	}
	return running.Busy()
}

// aboutScripts is part of INFO's memory. The Lua machine lives in Go's heap, and is not counted apart.
func (r *report) aboutScripts() {
	var usage dispatch.EngineUsage
	if engine := dispatch.EngineOf(r.store); engine != nil {
		usage = engine.Usage()
	}
	r.bytes("used_memory_lua", usage.ScriptBytes)
	r.linef("used_memory_scripts_eval:%d", usage.ScriptBytes)
	r.linef("number_of_cached_scripts:%d", usage.Scripts)
	r.linef("evicted_scripts:%d", usage.EvictedScripts)
}
