package redkit_test

import (
	"fmt"
	"log"
	"os"

	"github.com/redkit/redkit"
)

func ExampleOpen_durable() {
	dir, err := os.MkdirTemp("", "redkit")
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		db, err := redkit.Open(redkit.Options{Dir: dir})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(db.Incr("starts")) // it is on the disk when Incr returns
		if err := db.Close(); err != nil {
			log.Fatal(err)
		}
	}
	_ = os.RemoveAll(dir)
	// Output:
	// 1 <nil>
	// 2 <nil>
}
