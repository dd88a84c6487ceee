// Package aof writes and reads the files of Redis's append-only log.
//
// # Glossary
//
//   - manifest: the list of a log's files. Replacing it is the only way to change that list.
//   - base: the first file, usually an RDB snapshot.
//   - increment: a file of the commands that came after.
//   - batch: the commands of one write to an increment, after a header that checks them.
//   - seal: a batch of no commands. Its header only says how much of the file is synced.
//   - torn tail: an end of the file that a crash has left incomplete.
//
// # A batch
//
// Redis skips a line that starts with '#', so it reads these files as its own:
//
//	#RK:000000001b:5f0c1d2e:00000000002f:9a41b7c3\r\n*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n
//	    length     CRC-32C  synced       CRC-32C of the three fields
//	    of the commands     so far       and of the header's own offset
//
// # Torn or damaged
//
// A crash can cut a file short, or leave holes of zeros in what was not synced. It
// changes no byte in any other way. So a bad batch is a torn tail only if it looks
// like that, and no later header says that it was synced. Anything else is damage.
package aof
