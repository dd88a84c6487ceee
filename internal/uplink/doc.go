// Package uplink is the replica's end of replication: it connects to a primary,
// loads its snapshot, and applies its stream, again and again until it is stopped.
//
//	locate ─ dial ─ AUTH, REPLCONF ─ PSYNC ─┬─ +FULLRESYNC ─ snapshot ─┬─ stream ─ ...
//	   ^                                    └─ +CONTINUE ──────────────┘      │
//	   └──────────────────────────────── pause ───────────────────────────────┘
//
// Trouble with the connection leads round again. Data that cannot be applied ends
// the link, as trying again would meet the same data, and skipping it would drift.
// A command whose result only the primary knows leads round to a full resync.
package uplink
