package durable

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
)

const (
	checkEvery = time.Second
	// A job that fails is tried again after firstRetry, then twice as long, up to lastRetry.
	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
)

// bind returns a context that also ends when Close begins.
func (d *Directory) bind(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(d.life, func() { cancel(keyspace.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// explain names the call in an error, and blames Close if that has interrupted it.
func explain(ctx context.Context, name string, err error) error {
	if cause := context.Cause(ctx); errors.Is(err, context.Canceled) && errors.Is(cause, keyspace.ErrClosed) {
		err = cause
	}
	if _, named := errors.AsType[*keyspace.Error](err); named {
		return err
	}
	return failure(name, err)
}

// inTurn runs a job that changes files, once no other does.
func (d *Directory) inTurn(ctx context.Context, name string, job func(context.Context) error) error {
	// Inside a transaction, the job that has the turn may be waiting for the caller.
	if err := d.h.Usable(name); err != nil {
		return err
	}
	ctx, release := d.bind(ctx)
	defer release()
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
		return explain(ctx, name, job(ctx))
	case <-ctx.Done():
		return explain(ctx, name, ctx.Err())
	}
}

// track keeps a job's status. Being cancelled is no failure of the files.
func (d *Directory) track(ctx context.Context, status *JobStatus, job func(context.Context) error) error {
	d.mu.Lock()
	status.Running = true
	d.mu.Unlock()
	start := time.Now()
	err := job(ctx)
	now := d.now()
	d.mu.Lock()
	defer d.mu.Unlock()
	status.Running, status.Took = false, time.Since(start)
	if err == nil {
		status.Completed, status.Last, status.Err = status.Completed+1, now, nil
	} else if ctx.Err() == nil {
		status.Err = err
	}
	return err
}

// chore is a job that runs by itself.
type chore struct {
	name  string
	due   func(Status) bool
	run   func(context.Context) error
	pause time.Duration
	next  time.Time
}

func (d *Directory) maintain() {
	chores := []chore{{name: "rewrite", due: d.rewriteDue, run: d.rewriteInTurn}, {name: "save", due: d.saveDue, run: d.saveInTurn}}
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-d.life.Done():
			return
		case <-ticker.C:
		}
		for i := range chores {
			c, status := &chores[i], d.Status()
			if time.Now().Before(c.next) || !c.due(status) {
				continue
			}
			if err := c.run(d.life); err == nil {
				c.pause = 0
			} else if d.life.Err() == nil {
				c.pause = min(max(2*c.pause, firstRetry), lastRetry)
				c.next = time.Now().Add(c.pause)
				d.config.Logger.Error("redkit: a background "+c.name+" failed", "error", err, "retry", c.pause)
			}
		}
	}
}

func (d *Directory) rewriteDue(s Status) bool {
	if s.LogErr != nil {
		d.config.Logger.Error("redkit: the log has failed, and writes are refused until it is rewritten", "error", s.LogErr)
		return true
	}
	percent, growth := d.Schedule().RewritePercent, s.LogSize-s.BaseSize
	return s.Logging && !s.Rewrite.Running && percent >= 0 && s.LogSize >= d.Schedule().RewriteMinSize &&
		float64(growth)*100 >= float64(s.BaseSize)*float64(percent)
}

func (d *Directory) saveDue(s Status) bool {
	if s.Save.Err != nil && d.config.SnapshotsOnly {
		return true
	}
	age := d.now().Sub(s.Save.Last)
	old := func(rule SaveRule) bool { return age >= rule.After }
	if s.Save.Running || !slices.ContainsFunc(d.Schedule().SaveRules, old) {
		return false // without counting changes, which takes every lock
	}
	changes, err := d.Unsaved(d.h)
	return err == nil && slices.ContainsFunc(d.Schedule().SaveRules, func(rule SaveRule) bool { return old(rule) && changes >= max(1, rule.Changes) })
}
