// Package lzf implements LZF, the compression that Redis applies to strings in
// RDB files and to the inner nodes of long lists.
//
// LZF trades ratio for speed: it replaces bytes that occurred shortly before
// with a reference to them, and has no entropy coding, header or checksum. The
// caller stores the original length beside the compressed bytes.
//
// # Glossary
//
//   - A run is 1 to 32 bytes stored as they are.
//   - A match repeats 3 to 264 bytes of earlier output.
//   - Its distance, 1 to 8192, says how far back those bytes start. A match
//     longer than its distance overlaps itself, and so repeats a pattern.
//   - A token is one run or one match.
//
// # Format
//
// The top three bits of a token's first byte give its kind:
//
//	000LLLLL bytes...            run of L+1 bytes
//	LLLDDDDD DDDDDDDD            match of L+2 bytes at distance D+1, L in 1..6
//	111DDDDD LLLLLLLL DDDDDDDD   match of L+9 bytes at distance D+1
//
// So "abcabcabcabcabc" takes seven bytes:
//
//	02 61 62 63   run "abc"
//	e0 03 02      match of 12 bytes at distance 3
//
// # Costs
//
// Both directions take linear time and keep no state between calls, so they are
// safe from any goroutine. Neither allocates when the caller's buffer has room.
//
// # Differences from Redis
//
// Each side decodes what the other writes, but the compressors choose different
// matches. This one looks for four equal bytes where Redis looks for three,
// hurries through data that does not repeat, and sizes its hash table to the
// input. Its output depends on the input alone.
package lzf
