package redkit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/redkit/redkit"
)

// The second transfer has already credited Bob when it fails. The error undoes that.
func ExampleDB_Update() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	transfer := func(tx *redkit.Tx) error {
		if _, err := tx.IncrBy("bob", 70); err != nil {
			return err
		}
		left, err := tx.DecrBy("ada", 70)
		if err == nil && left < 0 {
			return errors.New("insufficient funds")
		}
		return err
	}
	fmt.Println(db.Set("ada", "100"))
	fmt.Println(db.Update(context.Background(), transfer))
	fmt.Println(db.Update(context.Background(), transfer))
	fmt.Println(db.Get("bob"))
	// Output:
	// <nil>
	// <nil>
	// insufficient funds
	// 70 true <nil>
}

// Slow work happens with no lock held, and is done again if the key changes meanwhile.
func ExampleDB_Watch() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	shout := func(w *redkit.Watch) error {
		title, ok, err := db.Get("title")
		if err == nil && !ok {
			err = db.Set("title", "hello") // stands for another writer
		}
		if err != nil {
			return err
		}
		return w.Update(ctx, func(tx *redkit.Tx) error { return tx.Set("title", strings.ToUpper(title)) })
	}
	for {
		err = db.Watch(ctx, shout, "title")
		fmt.Println(err)
		if !errors.Is(err, redkit.ErrConflict) {
			break
		}
	}
	fmt.Println(db.Get("title"))
	// Output:
	// redkit: Update: a watched key has changed
	// <nil>
	// HELLO true <nil>
}

// BLPop waits for an element, or for its context.
func ExampleDB_blPop() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	go func() {
		if _, err := db.RPush("jobs", "resize"); err != nil {
			log.Print(err)
		}
	}()
	fmt.Println(db.BLPop(context.Background(), "urgent", "jobs"))

	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	_, _, err = db.BLPop(ctx, "jobs")
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output:
	// jobs resize <nil>
	// true
}

func ExampleDB_Subscribe() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	sub, err := db.Subscribe("news")
	if err != nil {
		log.Print(err)
		return
	}
	defer sub.Close()

	fmt.Println(db.Publish("news", "it works"))
	message, err := sub.Receive(context.Background())
	fmt.Println(message.Channel, message.Payload, err)
	// Output:
	// 1 <nil>
	// news it works <nil>
}

// A feed tells of sessions that end by themselves.
func ExampleDB_Events() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	feed, err := db.Events(ctx, redkit.EventOptions{Match: "session:*", Reasons: redkit.ReasonExpired | redkit.ReasonEvicted})
	if err != nil {
		log.Print(err)
		return
	}
	defer feed.Close()

	fmt.Println(db.SetEx("session:42", "ada", time.Millisecond))
	for event, err := range feed.All(ctx) {
		fmt.Println(event.Key, event.Reason, err) // err is a *redkit.MissedError if the loop fell behind
		break
	}
	// Output:
	// <nil>
	// session:42 expired <nil>
}
