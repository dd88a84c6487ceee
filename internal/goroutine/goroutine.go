// Package goroutine tells goroutines apart. That lets a call which would wait
// for its own transaction return an error, and lets a counter do without locked instructions.
package goroutine
