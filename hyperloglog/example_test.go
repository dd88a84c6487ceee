package hyperloglog_test

import (
	"fmt"
	"log"
	"strconv"

	"github.com/redkit/redkit/hyperloglog"
)

// visitors returns a sketch of the visitors with numbers in [from, to).
func visitors(from, to int) *hyperloglog.Sketch {
	var s hyperloglog.Sketch
	for id := from; id < to; id++ {
		if _, err := s.Add("visitor:"+strconv.Itoa(id), hyperloglog.DefaultLimits()); err != nil {
			log.Fatal(err) // only bytes from elsewhere can be damaged
		}
	}
	return &s
}

func Example() {
	for _, n := range []int{100, 100_000} {
		s := visitors(0, n)
		count, _ := s.Count()
		fmt.Println(count, "visitors in", len(s.Bytes()), "bytes")
	}
	// Output:
	// 100 visitors in 283 bytes
	// 100479 visitors in 12304 bytes
}

func ExampleUnion() {
	var week hyperloglog.Union
	for _, day := range []*hyperloglog.Sketch{visitors(0, 6000), visitors(4000, 10_000)} {
		if err := week.Add(day); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(week.Count())
	// Output:
	// 9951
}

func ExampleFromBytes() {
	// What GET gives after PFADD key a.
	s, err := hyperloglog.FromBytes([]byte("HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x71\xa6\x84\x4e\x57"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Count())
	fmt.Printf("%+v\n", s.Layout().Runs)
	// Output:
	// 1 <nil>
	// [{Rank:0 Registers:12711 Bytes:2} {Rank:2 Registers:1 Bytes:1} {Rank:0 Registers:3672 Bytes:2}]
}
