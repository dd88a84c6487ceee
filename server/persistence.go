package server

import (
	"context"
	"sync/atomic"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/dispatch"
)

func persistenceCommands() []spec {
	const job = dispatch.Admin | dispatch.NoScript
	return []spec{
		{Name: "save", Arity: 1, Flags: job | dispatch.NoMulti, Run: on((*conn).save)},
		{Name: "bgsave", Arity: -1, Flags: job, Run: on((*conn).saveInBackground)},
		{Name: "bgrewriteaof", Arity: 1, Flags: job, Run: on((*conn).rewriteInBackground)},
		{Name: "shutdown", Arity: -1, Flags: admin | dispatch.NoMulti, Run: on((*conn).shutdown)},
		{Name: "lastsave", Arity: 1, Flags: anytime | dispatch.Fast, Run: on(func(c *conn, r *call) error {
			return r.ReplyInt64(c.server.persistence().Save.Last.Unix(), nil)
		})},
	}
}

const errSaving = dispatch.ReplyError("ERR Background save already in progress")

// persistence counts a job as running from the reply that announces it.
func (s *Server) persistence() redkit.PersistenceStatus {
	saving, rewriting := s.saving.Load(), s.rewriting.Load() // first, so that a job that is over shows its result
	status := s.db.PersistenceStatus()
	status.Save.Running = status.Save.Running || saving
	status.Rewrite.Running = status.Rewrite.Running || rewriting
	if s.files == nil {
		status.Save.Last = s.started
	}
	return status
}

// inBackground starts a job, and reports false if it is running already.
func (s *Server) inBackground(name string, running *atomic.Bool, job func(context.Context) error) bool {
	if !running.CompareAndSwap(false, true) {
		return false
	}
	s.running.Go(func() {
		defer running.Store(false)
		if err := job(s.stopping); err != nil && s.stopping.Err() == nil {
			s.log.Error(name+" failed", "error", err)
		}
	})
	return true
}

func (c *conn) save(r *call) error {
	if c.server.persistence().Save.Running {
		return errSaving
	}
	return r.ReplyOK(c.server.db.Save(r.Context()))
}

func (c *conn) saveInBackground(r *call) error {
	switch s := c.server; {
	case len(r.Args) > 2 || len(r.Args) == 2 && !r.Is(1, "SCHEDULE"):
		return dispatch.ErrSyntax
	case s.files == nil:
		return redkit.ErrNotDurable
	case s.persistence().Save.Running || !s.inBackground("BGSAVE", &s.saving, s.db.Save):
		return errSaving
	}
	c.Out.Simple("Background saving started")
	return nil
}

func (c *conn) rewriteInBackground(*call) error {
	s := c.server
	switch status := s.persistence(); {
	case !status.Logging:
		return redkit.ErrNotDurable
	case status.Rewrite.Running || !s.inBackground("BGREWRITEAOF", &s.rewriting, s.db.Rewrite):
		return dispatch.ReplyError("ERR Background append only file rewriting already in progress")
	}
	c.Out.Simple("Background append only file rewriting started")
	return nil
}

// shutdown stops the server. Closing the store is left to its owner, who watches [Server.Done].
func (c *conn) shutdown(r *call) error {
	var save, noSave, force, now bool
	for i := 1; i < len(r.Args); i++ {
		switch {
		case r.Is(i, "SAVE") && !noSave:
			save = true
		case r.Is(i, "NOSAVE") && !save:
			noSave = true
		case r.Is(i, "FORCE"):
			force = true
		case r.Is(i, "ABORT") && len(r.Args) == 2:
			return dispatch.ReplyError("ERR No shutdown in progress.")
		case r.Is(i, "NOW"):
			now = true
		default:
			return dispatch.ErrSyntax
		}
	}
	if err := c.busy(nil); err != nil && !noSave { // a save would wait for the script
		return err
	}
	s := c.server
	if s.files != nil {
		schedule := s.files.Schedule()
		schedule.SaveOnClose = (schedule.SaveOnClose || save) && !noSave
		if schedule.SaveOnClose && !force {
			if err := s.files.SaveBeforeClose(r.Context()); err != nil {
				s.log.Error("not shutting down, as the save failed", "error", err)
				return dispatch.ReplyError("ERR Errors trying to SHUTDOWN. Check logs.")
			}
		}
		if s.config.Load().standalone { // an application's own store goes on as it was
			s.files.SetSchedule(schedule)
		}
	}
	s.log.Info("a client has asked for a shutdown", "address", c.socket.RemoteAddr())
	s.hurried.Store(now)
	s.beginShutdown()
	return nil
}
