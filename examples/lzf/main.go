// This lesson takes LZF-compressed bytes apart, token by token.
package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/lzf"
)

func main() {
	lesson.Title("lzf: say it once, then point back", `
		Redis compresses long strings in snapshots, and can compress the middle of
		long lists. It uses LZF, which is fast because it knows only two tokens:

		  a run     "here are n bytes, as they are"
		  a match   "go back d bytes in the output, and copy n from there"`)

	lesson.Section("Runs and matches", `
		The top three bits of a token tell which it is. If they are zero it is a run.
		Otherwise they give the length of a match, and the other bits its distance.
		Below, ^ marks the bytes that a match copies.`)
	explain("one fish, two fish, red fish, blue fish")

	lesson.Section("A match that overlaps itself", `
		A match copies a byte at a time, so it may be longer than its distance. It
		then reads what it has just written, and repeats a pattern.`)
	explain(strings.Repeat("ha", 16) + "!")

	whatShrinks()

	lesson.Section("How ours differs from Redis's", `
		Each reads what the other writes, but they pick different matches. Both find
		them with a hash table of the places where a few bytes were last seen. Redis
		hashes three bytes and ours four, which skips matches that save next to
		nothing. Ours also takes longer strides while it finds none, so it gives up
		quickly on data that does not repeat:`)
	var buffer []byte
	compress := func(input []byte) func(int) {
		return func(int) { buffer, _ = lzf.Compress(buffer[:0], input) }
	}
	lesson.Race(200,
		lesson.Runner{Name: "compress 8 KB of JSON records", Step: compress(records())},
		lesson.Runner{Name: "give up on 8 KB of random bytes", Step: compress(noise())})
	lesson.Say(`docs/performance.md has the time of a whole snapshot beside Redis's.`)
}

// explain compresses text, and then decodes the result by hand.
func explain(text string) {
	packed, _ := lzf.Compress(nil, []byte(text))
	lesson.Figure()
	lesson.Row("%q: %d bytes become %d", text, len(text), len(packed))
	lesson.Figure()
	lesson.Row("%-9s %-22s %s", "token", "meaning", "the output so far")
	var out []byte
	for len(packed) > 0 {
		top, low := int(packed[0]>>5), int(packed[0]&0x1f)
		if top == 0 {
			n := low + 1
			out = append(out, packed[1:1+n]...)
			lesson.Row("%-9s %-22s %s", fmt.Sprintf("%02x text", packed[0]), fmt.Sprint("run of ", n), out)
			packed = packed[1+n:]
			continue
		}
		size, n := 2, top+2
		if top == 7 { // the length goes on in the next byte
			size, n = 3, n+int(packed[1])
		}
		distance := low<<8 + int(packed[size-1]) + 1
		from := len(out) - distance
		for i := range n {
			out = append(out, out[from+i])
		}
		lesson.Row("%-9s %-22s %s", fmt.Sprintf("% x", packed[:size]), fmt.Sprintf("back %d, copy %d", distance, n), out)
		lesson.Row("%*s%s", 33+from, "", strings.Repeat("^", n))
		packed = packed[size:]
	}
}

const sampleSize = 8000

func whatShrinks() {
	lesson.Section("What shrinks", `
		LZF gains only from repeats within the last 8 KiB. When the result would be no
		shorter, Compress says so, and the caller keeps the original.`)
	lesson.Figure()
	report := func(name string, input []byte) {
		if packed, ok := lzf.Compress(nil, input); ok {
			lesson.Row("%-14s %d -> %4d bytes", name, len(input), len(packed))
		} else {
			lesson.Row("%-14s %d -> no gain", name, len(input))
		}
	}
	report("zeros", make([]byte, sampleSize))
	report("JSON records", records())
	report("random bytes", noise())
}

func records() []byte {
	var text []byte
	for id := 1; len(text) < sampleSize; id++ {
		text = fmt.Appendf(text, `{"id":%d,"status":"shipped","total":%d}`, id, id*37%1000)
	}
	return text[:sampleSize]
}

func noise() []byte {
	rng, bytes := rand.New(rand.NewPCG(1, 2)), make([]byte, sampleSize)
	for i := range bytes {
		bytes[i] = byte(rng.Uint64())
	}
	return bytes
}
