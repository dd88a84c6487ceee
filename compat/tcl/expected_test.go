//go:build tclsuite

package tcl

// expectedFailures has the reason for each test that fails.
var expectedFailures = map[string]string{}

// skipped would fail too, and leave a connection in a state that fails later tests.
var skipped = map[string][]string{}
