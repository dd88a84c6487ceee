// Package compat tests redkit against real servers. It is a module of its own, so
// that redkit's tests need only Go. Package realserver says how the servers are found.
//
// The differential test sends random histories to redkit and to Redis 8.8. To
// look harder at some families of commands:
//
//	go test -run Differential -family=list,key -seeds=50 -length=2000
package compat
