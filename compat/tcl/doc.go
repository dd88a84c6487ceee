// Package tcl runs Redis's own test suite against the server. The suite is not part of
// this project, so the test is behind a build tag and is run by hand. It needs tclsh,
// and branch 7.2 of Redis's source, unpacked but not compiled:
//
//	REDKIT_REDIS_SOURCE=/path/to/redis go test -tags tclsuite -exec "$PWD/tcl/loopback-only" -v ./tcl
//
// The suite's harness probes ports on every interface, which is why it gets a network of its own.
package tcl
