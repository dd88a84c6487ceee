package sds_test

import (
	"fmt"

	"github.com/redkit/redkit/sds"
)

func Example() {
	var line sds.String
	if _, err := fmt.Fprintf(&line, "  user %d  ", 42); err != nil {
		panic(err)
	}
	line.Trim(" ")
	fmt.Printf("%q %q\n", line, line.Range(-2, -1))
	// Output: "user 42" "42"
}

// A new string has no spare room. One that grows gets twice what it needs.
func ExampleString_Layout() {
	s, _ := sds.New("hi")
	fmt.Printf("%+v\n", s.Layout())
	_ = s.Append("!")
	fmt.Printf("%+v\n", s.Layout())
	// Output:
	// {Header:3 Len:2 Spare:0}
	// {Header:3 Len:3 Spare:3}
}

func ExampleString_SetRange() {
	s, _ := sds.New("ab")
	_ = s.SetRange(4, "c")
	fmt.Printf("%q\n", s)
	fmt.Println(s.SetRange(sds.MaxLen, "c"))
	// Output:
	// "ab\x00\x00c"
	// sds: string would exceed 512 MiB
}
