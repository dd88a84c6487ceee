package bloom_test

import (
	"fmt"
	"log"

	"github.com/redkit/redkit/bloom"
)

func Example() {
	taken, err := bloom.New(10_000, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	taken.Add("ann")
	fmt.Println(taken.Contains("ann"), taken.Contains("bob"))

	// Another process can read the same filter.
	shared, err := bloom.FromBytes(taken.AppendTo(nil))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shared.Contains("ann"))
	// Output:
	// true false
	// true
}
