// Package quicklist is a list of strings stored as a chain of ziplists.
package quicklist
