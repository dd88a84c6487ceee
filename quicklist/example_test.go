package quicklist_test

import (
	"fmt"
	"strings"

	"github.com/redkit/redkit/quicklist"
)

func Example() {
	var jobs quicklist.List
	jobs.Push(quicklist.Back, "resize")
	jobs.Push(quicklist.Back, "upload")
	jobs.Push(quicklist.Front, "scan")

	fmt.Println(jobs.Pop(quicklist.Front))
	for i, job := range jobs.All() {
		fmt.Println(i, job)
	}
	// Output:
	// scan true
	// 0 resize
	// 1 upload
}

func ExampleList_Remove() {
	var l quicklist.List
	for _, v := range strings.Fields("x a x b x") {
		l.Push(quicklist.Back, v)
	}
	l.Remove("x", quicklist.Back, 2, func(i int) { fmt.Println("removed index", i) })
	fmt.Println(l.Len(), "left")
	// Output:
	// removed index 4
	// removed index 2
	// 3 left
}

func ExampleList_Layout() {
	l := quicklist.New(quicklist.Options{Fill: 4, CompressDepth: 1})
	for range 10 {
		l.Push(quicklist.Back, "the same line of a log")
	}
	for _, n := range l.Layout().Nodes {
		fmt.Println(n.Len, "elements,", n.Size, "bytes, compressed:", n.Compressed)
	}
	// Output:
	// 4 elements, 107 bytes, compressed: false
	// 4 elements, 107 bytes, compressed: true
	// 2 elements, 59 bytes, compressed: false
}
