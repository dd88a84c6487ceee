package redkit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/stream"
)

func Example_consumerGroup() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	_ = db.XGroupCreateWith("orders", "billing", redkit.XPosition{}, redkit.XGroupCreateOptions{MkStream: true})
	for _, item := range []string{"tea", "jam"} {
		_, _, _ = db.XAddWith("orders", redkit.XAddOptions{Trim: stream.MaxLen(10_000).Roughly()}, "item", item)
	}

	reader := redkit.XReader{Group: "billing", Consumer: "ann", Count: 10}
	batches, _ := db.XReadGroupBlock(context.Background(), reader, redkit.XNew("orders"))
	for _, e := range batches[0].Entries {
		item, _ := e.Get("item")
		acked, _ := db.XAck("orders", "billing", e.ID)
		fmt.Println(item, acked)
	}
	// Output:
	// tea 1
	// jam 1
}

func Example_followStream() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	go func() {
		for _, state := range []string{"started", "done"} {
			_, _ = db.XAdd("events", "state", state)
		}
	}()
	for e, err := range db.XFollow(context.Background(), redkit.XAfter("events", stream.ID{})) {
		state, _ := e.Get("state")
		fmt.Println(state)
		if err != nil || state == "done" {
			break
		}
	}
	// Output:
	// started
	// done
}
