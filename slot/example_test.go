package slot_test

import (
	"fmt"

	"github.com/redkit/redkit/slot"
)

// Keys with the same tag are on the same server, so one transaction can change both.
func ExampleOf() {
	fmt.Println(slot.Of("cart:7") == slot.Of("orders:7"))
	fmt.Println(slot.Of("cart:{7}") == slot.Of("orders:{7}"))
	// Output:
	// false
	// true
}
