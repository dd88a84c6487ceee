package dict_test

import (
	"fmt"
	"strconv"

	"github.com/redkit/redkit/dict"
)

func ExampleDict() {
	var stock dict.Dict[string, int]
	stock.Set("apples", 3)
	stock.Set("pears", 5)
	stock.Delete("pears")
	for fruit, n := range stock.All() {
		fmt.Println(fruit, n)
	}
	// Output: apples 3
}

// Each write moves a few chains, so no single one pays for the whole resize.
func ExampleDict_Layout() {
	d := dict.WithHasher[string, int](dict.StableHash)
	for i := range 100 {
		d.Set(strconv.Itoa(i), i)
		if l := d.Layout(); len(l.Old) == 16 && l.Next != nil {
			fmt.Printf("%d keys: %d of %d chains moved\n", d.Len(), l.Moved, len(l.Old))
		}
	}
	// Output:
	// 97 keys: 4 of 16 chains moved
	// 98 keys: 8 of 16 chains moved
	// 99 keys: 12 of 16 chains moved
}
