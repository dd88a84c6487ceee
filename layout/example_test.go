package layout_test

import (
	"fmt"

	"github.com/redkit/redkit"
)

func Example() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		panic(err)
	}
	defer db.Close()
	if _, err := db.SAdd("primes", "5", "2", "3"); err != nil {
		panic(err)
	}

	key, _, err := db.Layout("primes")
	if err != nil {
		panic(err)
	}
	value := key.Blocks[1] // the first is the key's entry
	fmt.Println(value.Kind, "of", value.Size, "bytes")
	for _, f := range value.Fields {
		fmt.Printf("%-5s %s: % x\n", f.Name, f.Value, f.Bytes)
	}
	// Output:
	// intset of 14 bytes
	// width 2: 02 00 00 00
	// count 3: 03 00 00 00
	// data  2: 02 00
	// data  3: 03 00
	// data  5: 05 00
}
