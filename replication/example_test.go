package replication_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/server"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleFollow() {
	// Any Redis will do as the primary. This one is reached through memory.
	shared := must(redkit.Open(redkit.Options{}))
	defer shared.Close()
	primary := must(server.New(shared, server.Options{}))
	defer primary.Shutdown(context.Background()) //nolint:errcheck // it fails only if the context ends
	must(shared.HSet("flags", "dark-mode", "on"))

	local := must(redkit.Open(redkit.Options{}))
	defer local.Close()
	follower := must(replication.Follow(local, replication.Options{Addr: "primary:6379", Dial: primary.Dial}))
	defer follower.Close()
	if err := follower.Ready(context.Background()); err != nil {
		fmt.Println(err)
	}

	fmt.Println(local.HGet("flags", "dark-mode"))
	fmt.Println(local.Set("k", "v"))
	// Output:
	// on true <nil>
	// redkit: SET "k": the store is a replica, and only its primary can change it
}
