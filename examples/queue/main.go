// This lesson follows a job through a worker's death, a retry and the dead letters.
package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/queue"
)

// second is the store's clock, which the lesson moves by hand.
var second atomic.Int64

func main() {
	second.Store(0)
	lesson.Title("queue: jobs that outlive their workers", `
		A list with a push at one end and a pop at the other is a queue, until a worker
		dies holding a job. A reliable queue never removes a job to hand it out. It
		lends the job, and takes it back if the worker goes quiet.`)
	ctx := context.Background()
	db := lesson.Must(redkit.Open(redkit.Options{Clock: func() time.Time { return time.Unix(second.Load(), 0) }}))
	defer func() { lesson.Check(db.Close()) }()
	mail := lesson.Must(queue.New(ctx, db, "mail", queue.Options[string]{
		AllowNonDurable: true, // a real one has a Dir
		Lease:           30 * time.Second,
		MaxAttempts:     3,
		Backoff:         func(attempt int) time.Duration { return time.Duration(attempt) * time.Minute },
	}))
	defer mail.Close()

	lease(ctx, db, mail)
	retry(ctx, db, mail)
	lesson.Section("How ours differs from the usual queue on Redis", `
		Most are a Lua script for each transition. Here the transitions are Go, so they
		run on the embedded store too, and there inside your own transactions. For a
		server, one generic script checks that what was read still holds, and writes.`)
}

// show prints the queue's keys after an event: a list, and sorted sets whose scores are times.
func show(db *redkit.DB, event string) {
	const prefix = "redkit:queue:{mail}:"
	where := ""
	for _, id := range lesson.Must(db.LRange(prefix+"ready", 0, -1)) {
		if id != "" { // an empty one only wakes idle workers
			where += "  ready:" + id
		}
	}
	for _, index := range []string{"delayed", "active", "dead", "finished"} {
		for _, z := range lesson.Must(db.ZRangeWithScores(prefix+index, redkit.ByRank(0, -1))) {
			where += "  " + index + ":" + z.Member + "@" + (time.Duration(z.Score) * time.Millisecond).String()
		}
	}
	lesson.Row("%5v  %-22s%s", time.Duration(second.Load())*time.Second, event, where)
}

func lease(ctx context.Context, db *redkit.DB, mail *queue.Queue[string]) {
	lesson.Section("A lease", `
		A claim moves the job's id from a list into a sorted set, scored by when the
		lease ends. The next claim takes back whatever is overdue there.`)
	lesson.Figure()
	lesson.Must(mail.AddWith(ctx, "Welcome!", queue.AddOptions{ID: "ada"}))
	show(db, "add")
	stalled := lesson.Must(mail.Claim(ctx))
	show(db, "A claims, and stalls")
	second.Add(31)
	current := lesson.Must(mail.Claim(ctx))
	show(db, "B claims")

	lesson.Say(`
		A wakes up and reports. Each claim has its own token, and A's is out of date:`)
	lesson.Figure()
	lesson.Row("%v", mail.Finish(ctx, stalled.Lease))
	lesson.Check(mail.Finish(ctx, current.Lease))
	show(db, "B finishes")

	lesson.Say(`
		Ada may have had two mails: that is what "at least once" means. The id stays for
		ten minutes, so a producer who is unsure that its add arrived can repeat it:`)
	lesson.Figure()
	lesson.Row("%+v", lesson.Must(mail.AddWith(ctx, "Welcome!", queue.AddOptions{ID: "ada"})))
	lesson.Check(mail.Delete(ctx, "ada"))
}

func retry(ctx context.Context, db *redkit.DB, mail *queue.Queue[string]) {
	lesson.Section("Retries and dead letters", `
		A job that fails waits in another sorted set, for longer each time. When its
		attempts are used up it is set aside, where it holds up no other job.`)
	lesson.Figure()
	lesson.Must(mail.AddWith(ctx, "Welcome!", queue.AddOptions{ID: "bob"}))
	for range 3 {
		job := lesson.Must(mail.Claim(ctx))
		lesson.Check(mail.Fail(ctx, job.Lease, errors.New("mailbox full")))
		show(db, "an attempt fails")
		second.Add(int64(60 * job.Attempt))
	}
	for letter, err := range mail.DeadLetters(ctx) {
		lesson.Check(err)
		lesson.Check(mail.Requeue(ctx, letter.ID))
		show(db, "requeue")
	}
}
