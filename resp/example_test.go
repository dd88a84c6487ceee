package resp_test

import (
	"errors"
	"fmt"

	"github.com/redkit/redkit/resp"
)

func ExampleParser() {
	var parser resp.Parser
	var buf []byte
	for _, packet := range []string{"*2\r\n$3\r\nGET\r\n$5\r\nhe", "llo\r\nECHO 'a b'\r\n"} {
		buf = append(buf, packet...)
		for {
			args, n, err := parser.Parse(buf)
			if errors.Is(err, resp.ErrIncomplete) {
				break
			}
			if err != nil {
				panic(err)
			}
			fmt.Printf("%q\n", args)
			buf = buf[n:]
		}
	}
	// Output:
	// ["GET" "hello"]
	// ["ECHO" "a b"]
}

func ExampleWriter() {
	for _, w := range []resp.Writer{{}, {RESP3: true}} {
		w.Map(1)
		w.Bulk("pi")
		w.Double(3.14)
		fmt.Printf("%q\n", w.Buf)
	}
	// Output:
	// "*2\r\n$2\r\npi\r\n$4\r\n3.14\r\n"
	// "%1\r\n$2\r\npi\r\n,3.14\r\n"
}

func ExampleDecode() {
	fmt.Println(resp.Decode([]byte("*3\r\n$1\r\na\r\n:1\r\n$-1\r\n")))
	// Output: *["a" :1 nil] <nil>
}

func ExampleSplit() {
	words, err := resp.Split([]byte(`requirepass "two words\x21"`))
	fmt.Printf("%q %v\n", words, err)
	// Output: ["requirepass" "two words!"] <nil>
}
