//go:build unix && (!linux || race)

package server

import "syscall"

// The race detector learns from these calls that a reply comes after its request.

func readSocket(fd uintptr, b []byte) (int, error)  { return syscall.Read(int(fd), b) }
func writeSocket(fd uintptr, b []byte) (int, error) { return syscall.Write(int(fd), b) }
