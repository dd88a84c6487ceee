// Package migrate copies the records of a snapshot into a Redis, a Valkey or a Redis Cluster.
//
// It takes three passes over the source, and keeps only a few batches in memory:
//
//	Survey    reads it all and writes nothing, so damage and data that the target cannot hold stop it in time
//	Copy      writes each key with one command, so a key is whole or absent whenever it stops
//	Compare   reads each key back, and compares contents and deadlines
//
// Survey builds every value, which finds repeated fields and members. The other two passes leave
// a small collection packed, and Compare builds it only if the target's entries are not the same.
//
// Every command is harmless to repeat. That lets the client library resend a pipeline after a
// redirection or a lost reply, and the user run it all again. Copy passes over a key that is
// there already, and leaves it to Compare to say whether that is the right one.
//
// A key or a hash's field is dead once its deadline has passed by the target's clock.
// What is dead is neither copied nor missed.
package migrate
