//go:build tclsuite

package tcl

// expectedFailures has the reason for each test that fails. docs/compatibility.md explains them too.
var expectedFailures = map[string]string{}
