package redkit_test

import (
	"fmt"
	"log"
	"time"

	"github.com/redkit/redkit"
)

func Example_fieldTTL() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	_, _ = db.HSet("session", "name", "Ada")
	_ = db.HSetEx("session", "code", "1234", time.Minute)
	ttl, _, _ := db.HTTL("session", "code")
	fmt.Println(ttl.Round(time.Minute))

	outcomes, _ := db.HExpire("session", time.Hour, "name", "theme")
	fmt.Println(outcomes[0], outcomes[1])

	code, _ := db.HGetDel("session", "code") // it works once
	fields, _ := db.HKeys("session")
	fmt.Println(code[0].Value, fields)
	// Output:
	// 1m0s
	// updated missing
	// 1234 [name]
}
