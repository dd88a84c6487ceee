package ziplist_test

import (
	"fmt"

	"github.com/redkit/redkit/ziplist"
)

func Example() {
	var l ziplist.List
	l.PushBack("hi", "7", "1000")
	fmt.Printf("% x\n", l.Bytes())
	for e := range l.Backward() {
		fmt.Println(e)
	}
	// Output:
	// 15 00 00 00 10 00 00 00 03 00 00 02 68 69 04 f8 02 c0 e8 03 ff
	// 1000
	// 7
	// hi
}

// A small hash is a list of fields and values in turn.
func ExampleList_Find() {
	var hash ziplist.List
	hash.PushBack("sort", "age", "age", "36")

	field := hash.Find(hash.First(), "age", 1) // the skip passes over the value "age"
	hash.Replace(hash.Next(field), "37")
	for field, value := range hash.Pairs() {
		fmt.Println(field, value)
	}
	// Output:
	// sort age
	// age 37
}

func ExampleList_Layout() {
	var l ziplist.List
	l.PushBack("1000")
	for _, f := range l.Layout().Fields {
		fmt.Printf("%-8s %-8x %q\n", f.Name, f.Bytes, f.Value)
	}
	// Output:
	// zlbytes  0f000000 "15"
	// zltail   0a000000 "10"
	// zllen    0100     "1"
	// prevlen  00       "0"
	// encoding c0       "int16"
	// data     e803     "1000"
	// zlend    ff       ""
}
