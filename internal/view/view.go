// Package view converts between strings and byte slices without copying.
//
// Both conversions are sound as long as nobody changes the bytes while the
// result is in use. Callers use them to pass a value down a call that only
// reads or copies it, or to hand out bytes that are never written again.
package view

import "unsafe"

// String returns b as a string. b must not change while the string is in use.
func String(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Bytes returns s as a slice, which must not be written to.
func Bytes(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}
