package intset_test

import (
	"fmt"
	"slices"

	"github.com/redkit/redkit/intset"
)

func Example() {
	var ids intset.Set
	ids.Add(30)
	ids.Add(-5)
	ids.Add(30)
	fmt.Println(slices.Collect(ids.All()), ids.Contains(30))
	// Output: [-5 30] true
}

// One large member widens them all.
func ExampleSet_Layout() {
	s := intset.New(1, 2, 3)
	fmt.Printf("%+v\n", s.Layout())
	s.Add(1 << 40)
	fmt.Printf("%+v\n", s.Layout())
	// Output:
	// {Width:2 Len:3 Size:14}
	// {Width:8 Len:4 Size:40}
}

func ExampleFromBytes() {
	_, err := intset.FromBytes([]byte{2, 0, 0, 0, 2, 0, 0, 0, 9, 0, 3, 0})
	fmt.Println(err)
	// Output: intset: corrupt: member 3 is out of order after 9
}
