// Package ziplist packs a sequence of strings into one allocation, in the byte layout that Redis uses.
package ziplist
