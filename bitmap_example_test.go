package redkit_test

import (
	"fmt"
	"log"

	"github.com/redkit/redkit"
)

func Example_bitmaps() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	for _, user := range []int64{3, 5, 1000} {
		if _, err := db.SetBit("seen", user, true); err != nil {
			log.Panic(err)
		}
	}
	fmt.Println(db.BitCountWith("seen", redkit.InBits(0, 99)))

	lives := redkit.Unsigned(4).Index(7)
	fmt.Println(db.BitField("players", lives.Set(3), lives.IncrBy(-5).OnOverflow(redkit.OverflowSaturate)))
	// Output:
	// 2 <nil>
	// [{0 true} {0 true}] <nil>
}

func Example_hyperLogLog() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	fmt.Println(db.PFAdd("monday", "ada", "bob", "ada"))
	fmt.Println(db.PFAdd("tuesday", "bob", "eve"))
	fmt.Println(db.PFCount("monday", "tuesday"))
	// Output:
	// true <nil>
	// true <nil>
	// 3 <nil>
}
