package redkit_test

import (
	"fmt"
	"log"
	"time"

	"github.com/redkit/redkit"
)

// A lease goes to whoever asks first, and frees itself if its holder goes away.
func ExampleSetOptions() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	for _, worker := range []string{"ada", "bob"} {
		result, err := db.SetWith("lease", worker, redkit.SetOptions{NX: true, Get: true, Expiry: redkit.ExpiresIn(time.Minute)})
		fmt.Printf("%s: %+v %v\n", worker, result, err)
	}
	// Output:
	// ada: {Applied:true Existed:false Old:} <nil>
	// bob: {Applied:false Existed:true Old:ada} <nil>
}

// The body of a scan may write.
func ExampleScanOptions() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	err = db.MSet(redkit.KeyValue{Key: "user:1", Value: "ada"}, redkit.KeyValue{Key: "draft:1", Value: "Dear"})
	fmt.Println(err)
	for key, err := range db.Scan(redkit.ScanOptions{Match: "draft:*"}) {
		if err == nil {
			fmt.Println(db.Del(key))
		}
	}
	fmt.Println(db.Keys("*"))
	// Output:
	// <nil>
	// 1 <nil>
	// [user:1] <nil>
}
