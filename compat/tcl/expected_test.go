//go:build tclsuite

package tcl

const (
	bitmaps = "it needs bitmaps"
	streams = "it needs streams"
	scripts = "it needs scripts"
)

// expectedFailures has the reason for each test that fails.
var expectedFailures = map[string]string{
	"Blocking commands ignores the timeout":                    streams,
	"COPY basic usage for stream":                              streams,
	"COPY basic usage for stream-cgroups":                      streams,
	"EXEC and script timeout":                                  scripts,
	"GETBIT against integer-encoded key":                       bitmaps,
	"GETBIT against non-existing key":                          bitmaps,
	"GETBIT against string-encoded key":                        bitmaps,
	"MULTI and script timeout":                                 scripts,
	"MULTI-EXEC body and script timeout":                       scripts,
	"SETBIT against integer-encoded key":                       bitmaps,
	"SETBIT against key with wrong type":                       bitmaps,
	"SETBIT against non-existing key":                          bitmaps,
	"SETBIT against string-encoded key":                        bitmaps,
	"SETBIT fuzzing":                                           bitmaps,
	"SETBIT with non-bit argument":                             bitmaps,
	"SETBIT with out of range bit offset":                      bitmaps,
	"SORT sorted set BY nosort works as expected from scripts": scripts,
	"just EXEC and script timeout":                             scripts,
}

// skipped would fail too, and leave a connection in a state that fails later tests.
var skipped = map[string][]string{
	"pubsub": {"Keyspace notifications: stream events test", "publish to self inside script"},
}
