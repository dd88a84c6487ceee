package expire_test

import (
	"fmt"

	"github.com/redkit/redkit/expire"
)

// A plain Go map whose keys expire.
func Example() {
	sessions := map[string]string{"ann": "cart", "bob": "checkout"}
	var deadlines expire.Table[string]
	now := int64(1_800_000_000_000)
	deadlines.Set("ann", now+500, now)
	deadlines.Set("bob", now+60_000, now)

	now += 1000

	// Every access checks the deadline.
	fmt.Println("ann is dead:", deadlines.Dead("ann", now))

	// A timer calls the sweep, for the keys that nobody asks for.
	for key := range deadlines.Sweep(now, 100) {
		delete(sessions, key)
	}
	fmt.Println(sessions)
	// Output:
	// ann is dead: true
	// map[bob:checkout]
}
