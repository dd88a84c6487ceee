package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
)

// newerTypes has a library, a hash with a field TTL, and a stream.
func newerTypes(t *testing.T) string {
	var b strings.Builder
	w := persist.NewWriter(&b, persist.WriterOptions{Target: persist.Valkey91})
	w.Library("#!lua name=l\n")
	w.Key("h", persist.Meta{})
	w.BeginExpiring(2, farFuture)
	w.ExpiringField("a", "1", farFuture)
	w.ExpiringField("b", "2", 0)
	w.Select(2)
	w.Key("s", persist.Meta{})
	id := persist.StreamID{Ms: 5, Seq: 1}
	w.Stream(&persist.StreamState{LastID: id, EntriesAdded: 2, Groups: []persist.StreamGroup{{
		Name: "g", LastDelivered: id, EntriesRead: 2,
		Consumers: []persist.StreamConsumer{{Name: "c", Seen: 9, Active: 7}},
		Pending:   []persist.StreamPending{{ID: id, DeliveredAt: 7, Deliveries: 1}},
	}}}, func(yield func(persist.StreamID, []string) bool) { yield(id, []string{"f", "v"}) })
	require.NoError(t, w.Close())
	return b.String()
}

const newerTypesLines = `{"type":"function","code":"#!lua name=l\n"}
{"db":0,"key":"h","type":"hash","value":[["a","1",7258118400000],["b","2"]]}
{"db":2,"key":"s","type":"stream","value":{"entries":[["5-1",["f","v"]]],"last_id":"5-1","max_deleted_id":"0-0","entries_added":2,` +
	`"groups":[{"name":"g","last_delivered_id":"5-1","entries_read":2,"consumers":[{"name":"c","seen_ms":9,"active_ms":7}],` +
	`"pending":[{"id":"5-1","consumer":"c","delivered_ms":7,"deliveries":1}]}]}}
`

func TestNewerTypes(t *testing.T) {
	for _, path := range []string{writeFile(t, "dump.rdb", newerTypes(t)), writeFile(t, "log.aof", newerTypes(t)+logOf("DEL none"))} {
		assert.Equal(t, newerTypesLines, succeed(t, "", "export", path)) //nolint:testifylint // Each line is a document.
		assert.Contains(t, succeed(t, "", "check", "--deep", path), "Sound: 2 snapshot keys")
		report := succeed(t, "", "inspect", path)
		assert.Contains(t, report, "1 hash field with a TTL\nFunction libraries: 1\n")
		assert.Regexp(t, `stream +listpack +1 +1 +19 B`, report)
	}
}

func TestExportConvertsBetweenFormats(t *testing.T) {
	path := writeFile(t, "dump.rdb", newerTypes(t))
	convert := func(flags string) outcome {
		var out, err bytes.Buffer
		code := run(t.Context(), &console{nil, &out, &err}, append([]string{"export", path}, strings.Fields(flags)...))
		return outcome{code, out.String(), err.String()}
	}
	for target, header := range map[string]string{"any": "REDIS0012", "redis-8.8": "REDIS0014", "valkey-9.1": "VALKEY080"} {
		got := convert("--target " + target)
		require.Equal(t, exitOK, got.code, got.err)
		assert.Equal(t, header, got.out[:9])
		assert.Equal(t, newerTypesLines, succeed(t, "", "export", writeFile(t, "new.rdb", got.out))) //nolint:testifylint // As above.
	}
	filtered := convert("--target any --type stream").out
	assert.Equal(t, "REDIS0010", filtered[:9])
	assert.Equal(t, strings.SplitAfter(newerTypesLines, "\n")[2], succeed(t, "", "export", writeFile(t, "new.rdb", filtered)))

	convert("--target redis-7.0").assertFailure(t, exitFailure, `key "h": the target format cannot hold the data`)
	convert("--target redis-6").assertFailure(t, exitUsage, "the targets are")
}

// arrayFile holds the array "a" and the string "k".
const arrayFile = "REDIS0014\x1c\x01a\x01\x00\x00\x00\x01x\x00\x01k\x011\xff\x00\x00\x00\x00\x00\x00\x00\x00"

func TestSkippingWhatIsNotModelled(t *testing.T) {
	for _, path := range []string{
		writeFile(t, "dump.rdb", arrayFile),
		writeFile(t, "log.aof", arrayFile+logOf("PERSIST a")),
		writeFile(t, "log.aof", logOf("ARSET a 0 x", "SET k 1")),
	} {
		for command, want := range map[string]string{
			"export": `{"db":0,"key":"k","type":"string","value":"1"}`, "inspect": "1 key,", "check": "Sound", "repair": "Nothing to repair",
		} {
			refused := invoke(t, "", command, path)
			refused.assertFailure(t, exitFailure, "unsupported type: array")
			assert.Contains(t, refused.err, `"a"`)

			got := invoke(t, "", command, path, "--skip-unsupported")
			assert.Equal(t, exitOK, got.code)
			assert.Contains(t, got.out, want)
			assert.Regexp(t, `^[^\n]*skipped: key "?a"? in database 0: array\n$`, got.err)
		}
		got := invoke(t, "GET k", "shell", "--load", path, "--skip-unsupported")
		assert.Equal(t, "\"1\"\n", got.out)
		assert.Contains(t, got.err, "skipped: key")
	}
}
