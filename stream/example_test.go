package stream_test

import (
	"fmt"
	"slices"

	"github.com/redkit/redkit/stream"
)

func Example() {
	var s stream.Stream
	for i, now := range []int64{1000, 1000, 1007} {
		id, _ := s.NextID(now)
		if err := s.Add(id, []string{"celsius", fmt.Sprint(20 + i)}, stream.DefaultLimits()); err != nil {
			fmt.Println(err)
		}
	}
	s.Trim(stream.MaxLen(2))
	for e := range s.All() {
		celsius, _ := e.Get("celsius")
		fmt.Println(e.ID, celsius)
	}
	// Output:
	// 1000-1 21
	// 1007-0 22
}

func ExampleStream_Deliver() {
	var s stream.Stream
	for ms := range uint64(3) {
		_ = s.Add(stream.ID{Ms: ms + 1}, []string{"job", "mail"}, stream.DefaultLimits())
	}
	g, _ := s.AddGroup("workers", stream.Position{})
	ann, _ := s.AddConsumer(g, "ann", stream.Times{})

	entries := slices.Collect(s.After(g.Position().LastID))
	s.Deliver(g, ann, entries[:2], 5000)
	s.Ack(g, entries[0].ID)

	for id, d := range g.Pending(stream.ID{}, stream.MaxID()) {
		fmt.Println(id, "is pending for", d.Consumer.Name())
	}
	fmt.Println(s.Lag(g))
	// Output:
	// 2-0 is pending for ann
	// 1 true
}
