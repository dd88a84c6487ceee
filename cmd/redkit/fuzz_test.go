package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What the shell prints or completes can be typed back, and holds nothing that a terminal obeys.
func FuzzShellLine(f *testing.F) {
	f.Add(`SET "a\x00\n" 'it\'s' é`)
	f.Add("GET \"open \x1b[2J\xff")
	f.Fuzz(func(t *testing.T, line string) {
		words, err := splitLine(line)
		if err != nil {
			words = nil
		}
		for _, word := range append(words, line) {
			for _, typed := range []string{quote(word), asWord(word)} {
				again, err := splitLine(typed)
				require.NoError(t, err)
				require.Equal(t, []string{word}, again)
				require.Equal(t, typed, printable(typed))
			}
		}
		_, err = splitLine(line[:lastWordStart(line)])
		require.NoError(t, err, "completion keeps whole words")
	})
}

// A file is refused with the line at fault, or else each setting reads back as a value that means the same.
func FuzzConf(f *testing.F) {
	f.Add("\ufeff# comment\r\nport 6380\nbind 127.0.0.1 -::1\nmaxmemory 1gb\nsave 60 1 5 100\nsave \"\"\nrequirepass 'a b'")
	f.Add("notify-keyspace-events KEA\nclient-output-buffer-limit pubsub 1mb 1kb 5\nunixsocketperm 700\nappendonly yes\nappendfsync no")
	f.Add("maxmemory-policy volatile-ttl\nlist-max-ziplist-size -2\nrepl-backlog-size 1k\ndbfilename a.rdb\nauto-aof-rewrite-percentage 0\nhz 10")
	f.Add("port = 1")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "include") { // which would read this machine's files
			return
		}
		c, err := readConf([]string{"-"}, strings.NewReader(text))
		if err != nil {
			require.Regexp(t, `^standard input(:\d+:| is binary) `, err.Error())
			return
		}
		fresh, err := readConf(nil, nil)
		require.NoError(t, err)
		for name := range strings.FieldsSeq(text) {
			if value, ok := c.Get(name); ok && value != fresh.value(name) {
				_, err = fresh.Set(name, value)
				require.NoError(t, err)
				require.Equal(t, value, fresh.value(name), name)
			}
		}
	})
}
