package remote_test

import (
	"context"
	"fmt"
	"time"

	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

func ExampleOpen() {
	client, err := remote.Open(remote.Options{
		Addrs:      []string{"sentinel1.example:26379", "sentinel2.example:26379", "sentinel3.example:26379"},
		MasterName: "primary",
		Patience:   time.Minute, // longer than a failover
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer client.Close()

	mail, err := queue.New(context.Background(), client, "mail", queue.Options[string]{Replicas: 1})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer mail.Close()
}
