package queue_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/queue"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	type Mail struct{ To string }
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	db, err := redkit.Open(redkit.Options{}) // with a Dir, AllowNonDurable is not needed
	check(err)
	defer db.Close()
	mail, err := queue.New(ctx, db, "mail", queue.Options[Mail]{AllowNonDurable: true})
	check(err)
	defer mail.Close()

	_, err = mail.Add(ctx, Mail{To: "ada@example.com"})
	check(err)
	check(mail.Work(ctx, queue.WorkOptions{Workers: 4}, func(_ context.Context, job queue.Job[Mail]) error {
		fmt.Println("attempt", job.Attempt, "to", job.Value.To)
		if job.Attempt == 1 {
			return queue.RetryAfter(0, errors.New("the relay is busy"))
		}
		stop()
		return nil
	}))
	// Output:
	// attempt 1 to ada@example.com
	// attempt 2 to ada@example.com
}

// The order and its job are stored together or not at all, and so are the payment and the finish.
func ExampleQueue_FinishIn() {
	ctx := context.Background()
	db, err := redkit.Open(redkit.Options{})
	check(err)
	defer db.Close()
	payments, err := queue.New(ctx, db, "payments", queue.Options[int64]{AllowNonDurable: true})
	check(err)
	defer payments.Close()

	check(db.Update(ctx, func(tx *redkit.Tx) error {
		if err := tx.Set("order:7", "placed"); err != nil {
			return err
		}
		_, err := payments.AddIn(tx, 250, queue.AddOptions{ID: "order:7"})
		return err
	}))
	job, err := payments.Claim(ctx)
	check(err)
	for range 2 {
		fmt.Println(db.Update(ctx, func(tx *redkit.Tx) error {
			if _, err := tx.IncrBy("takings", job.Value); err != nil {
				return err
			}
			return payments.FinishIn(tx, job.Lease)
		}))
	}
	fmt.Println(db.Get("takings"))
	// Output:
	// <nil>
	// queue payments: FinishIn "order:7": the lease no longer holds the job
	// 250 true <nil>
}

func ExampleQueue_DeadLetters() {
	ctx := context.Background()
	db, err := redkit.Open(redkit.Options{})
	check(err)
	defer db.Close()
	images, err := queue.New(ctx, db, "images", queue.Options[string]{AllowNonDurable: true})
	check(err)
	defer images.Close()

	_, err = images.Add(ctx, "cat.heic")
	check(err)
	job, err := images.Claim(ctx)
	check(err)
	check(images.Fail(ctx, job.Lease, queue.Permanent(errors.New("unknown format"))))

	for letter, err := range images.DeadLetters(ctx) {
		check(err)
		fmt.Println(letter.Value, "-", letter.LastError)
		check(images.Requeue(ctx, letter.ID))
	}
	counts, err := images.Counts(ctx)
	check(err)
	fmt.Printf("%+v\n", counts)
	// Output:
	// cat.heic - unknown format
	// {Ready:1 Delayed:0 Active:0 Dead:0 Finished:0}
}
