// Package wire times the server beside Redis 8.8 and Valkey 9.1, with redis-benchmark over loopback:
//
//	go test ./wire -bench . -benchtime 3x
//
// An iteration is one round, in which each server in turn starts empty and takes the same load:
// 50 clients, and keys, fields or members drawn from a million. The figures are medians of the rounds.
// Besides commands a second there is the server's CPU time a command, which says more
// where the client is the bottleneck. The ratios compare redkit with the better rival.
//
// BenchmarkWire has the basic commands. Each other family of commands has a list of
// races of its own, beside Redis 8.8 alone. The flag -scale shortens or lengthens the rounds.
package wire
