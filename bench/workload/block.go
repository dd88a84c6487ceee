package workload

import "fmt"

// Blocks names the kinds of input for compression.
var Blocks = []string{"json", "words", "random"}

// Block returns n bytes of records, of words with Zipf's frequencies, or of noise.
func Block(kind string, n int) []byte {
	rng := newRand()
	var vocabulary [2000][]byte
	for i := range vocabulary {
		for range 2 + rng.IntN(8) {
			vocabulary[i] = append(vocabulary[i], 'a'+byte(rng.IntN(1+rng.IntN(26))))
		}
	}
	var block []byte
	for _, id := range Zipf(len(vocabulary), n, 0.99) {
		if len(block) >= n {
			break
		}
		switch kind {
		case "json":
			block = fmt.Appendf(block, `{"id":%d,"name":%q,"active":%t,"score":%.2f}`, rng.IntN(1e6), vocabulary[id], id%2 == 0, rng.Float64()*100)
		case "words":
			block = append(append(block, vocabulary[id]...), ' ')
		default:
			block = append(block, byte(rng.Uint32()))
		}
	}
	return block[:n]
}
