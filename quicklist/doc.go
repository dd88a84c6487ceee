// Package quicklist is a list of strings stored as a chain of ziplists, as
// Redis stores its lists.
//
// A linked list edits cheaply but spends tens of bytes on each element. One
// ziplist spends two, but every edit moves it. A quicklist cuts the list into
// ziplists of a few kilobytes, which bounds the moves and keeps the density.
//
// # Glossary
//
//   - Node: a run of elements in one ziplist.
//   - Fill: the limit on a node, in bytes (8 KiB by default) or elements.
//   - Plain node: one element that is too large for the fill, with no ziplist around it.
//   - Compress depth: how many nodes at each end stay as they are. Lists are mostly
//     used at the ends, so the interior nodes can be kept compressed with LZF.
//   - Split: an insertion into a full node cuts it in two.
//   - Merge: after an edit in the middle, neighbours that fit in one node join.
//
// # Layout
//
// With a compress depth of 1:
//
//	  Front                                                    Back
//	[ spare | ziplist ] [ LZF ] [ plain, LZF ] [ LZF ] [ ziplist | spare ]
//
// A pop turns an entry into spare room, and a push uses spare room up, so neither
// moves the node's other entries. A node keeps spare room in proportion to the
// whole list, and gives it up when another node takes its place at the end.
// In a queue, the block of a drained node becomes that of the next new one.
//
// # Invariants
//
// No node is empty. A node is within the fill, give or take the few bytes that
// each entry's header can grow by. A node is compressed exactly when it is
// interior and compression saves something. [List.Check] verifies all of this.
//
// # Costs
//
// Len and HeapSize are O(1), and Push and Pop are O(1) amortized. Access by index
// walks the nodes from the nearer end, then the entries of one node. An edit to a
// compressed node decompresses and recompresses it. An element of up to 63 bytes
// takes two bytes more than its length, and integers usually take less than their text.
//
// # Differences from Redis
//
// The nodes sit in a slice with room at both ends and are not linked, so a seek
// reads consecutive memory. A list of one node with default options has no such
// slice: it is the List and one allocation. A read decompresses into a temporary and
// leaves the node alone, so readers can share a list. Nodes are ziplists, as before
// Redis 7, not listpacks. Indexes count from the front and are never negative.
package quicklist
