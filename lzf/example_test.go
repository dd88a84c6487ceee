package lzf_test

import (
	"fmt"
	"log"

	"github.com/redkit/redkit/lzf"
)

func Example() {
	text := []byte("abcabcabcabcabc")
	packed, ok := lzf.Compress(nil, text)
	fmt.Printf("% x %t\n", packed, ok)

	restored := make([]byte, len(text))
	if err := lzf.Decompress(restored, packed); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", restored)

	_, ok = lzf.Compress(nil, []byte("nothing repeats"))
	fmt.Println(ok)
	// Output:
	// 02 61 62 63 e0 03 02 true
	// abcabcabcabcabc
	// false
}
