package redkit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/redkit/redkit"
)

func ExampleDB_WriteSnapshot() {
	ctx := context.Background()
	db, _ := redkit.Open(redkit.Options{})
	defer db.Close()
	_ = db.Set("greeting", "hello")

	var file bytes.Buffer
	if err := db.WriteSnapshot(ctx, &file); err != nil {
		log.Print(err)
	}
	_ = db.Set("greeting", "goodbye")

	// A file that is cut short changes nothing.
	err := db.LoadSnapshot(ctx, bytes.NewReader(file.Bytes()[:file.Len()-1]))
	greeting, _, _ := db.Get("greeting")
	fmt.Println(greeting, errors.Is(err, redkit.ErrCorrupt))

	err = db.LoadSnapshot(ctx, &file)
	greeting, _, _ = db.Get("greeting")
	fmt.Println(greeting, err)
	// Output:
	// goodbye true
	// hello <nil>
}

func ExampleDB_dump() {
	db, _ := redkit.Open(redkit.Options{})
	defer db.Close()
	_, _ = db.RPush("jobs", "wash", "dry")

	payload, _, _ := db.Dump("jobs")
	fmt.Println(db.Restore("copy", payload))
	fmt.Println(db.LRange("copy", 0, -1))
	fmt.Println(db.Restore("copy", payload))
	// Output:
	// <nil>
	// [wash dry] <nil>
	// redkit: RESTORE "copy": the key exists
}
