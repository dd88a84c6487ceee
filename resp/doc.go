// Package resp reads and writes RESP, the protocol of Redis's clients, of its
// replicas and of its append-only file. It works on bytes and knows no network.
//
//   - [Parser] cuts commands out of a buffer, and [AppendCommand] writes one.
//   - [Writer] appends replies, and [Reader] reads them back as a [Value].
//
// # The format
//
// Every value starts with a byte that gives its [Kind], and a line that ends in
// CRLF. The line is the value itself, or a length in bytes, or a count of values:
//
//	+OK\r\n                        a simple string
//	:42\r\n                        an integer
//	$5\r\nhello\r\n                a bulk string, which may hold any bytes
//	*2\r\n$3\r\nGET\r\n$1\r\nk\r\n an array, here of two bulk strings
//
// A command is an array of bulk strings, called a multibulk, or else an inline
// command: one line of words, as typed into a terminal.
//
// RESP2 has only those kinds and errors. RESP3 adds maps, sets, doubles and
// more, so that a client can decode a reply without knowing the command. A
// Writer takes the richer shape, and lowers it for RESP2 as Redis does.
//
// # How it differs from Redis
//
// Redis skips the two bytes after an argument unseen. The Parser checks that they
// are CRLF, so a wrong length is an error and not a different command.
// RESP3's streamed strings and aggregates, which Redis never sends, are refused.
package resp
