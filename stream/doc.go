// Package stream is Redis's stream: a log of entries in order of ID, which
// readers follow alone or share as a consumer group.
//
// A log grows at one end, is trimmed at the other, and is read in runs. Its
// entries mostly have the same field names and nearly the same IDs. So entries are
// packed a hundred to a node, which stores the names and the large part of the IDs
// once, and only the nodes are in a tree.
//
// # Glossary
//
//   - ID: a time in milliseconds and a sequence number, written "1700000000000-0".
//   - Entry: an ID with fields, each a name and a value.
//   - Node: a run of entries in one block of bytes. Its base is its first ID.
//   - Group: a position in the stream, shared by consumers. Each entry goes to one of them.
//   - Pending list: a group's entries that are delivered but not yet acknowledged.
//     If a consumer dies, another finds its entries there and claims them.
//   - Lag: how many entries a group has yet to deliver.
//
// # Picture
//
//	B-tree by base                         the last node
//	  [1000-0]  [1093-2]  [1210-0]           [1377-1]
//	               │
//	               └ "temp" "unit" │ entry │ entry │ ...
//
//	entry:  size×2 + own │ ms − base │ seq │ "21" "C"         own = 0: the node's names
//	        size×2 + own │ ms − base │ seq │ "door" "open"    own = 1: its own
//
//	group "mail" at 1210-0 ── pending  1093-2 → ann, 2 deliveries
//	  ├─ ann: 1093-2                   1210-0 → bob, 1 delivery
//	  └─ bob: 1210-0
//
// Numbers are varints, and each string follows its length. Where ms is the
// base's, seq is relative to the base's too. A header usually takes three bytes.
//
// # Invariants
//
//   - IDs rise, and none is 0-0 or past the last ID. No node is empty.
//   - A byte of a block never changes once it is written. So an [Entry] is a view
//     that stays valid, a clone shares the blocks, and an [Undo] only keeps the old ones.
//   - Each pending ID has exactly one consumer, who lists it too. Its entry may be gone.
//
// # Costs
//
// Adding takes O(1), and O(log n) once a node. Finding an ID takes O(log n) and a walk
// through one node. Trimming drops whole nodes and steps over other entries. Deleting
// from the middle copies a node. A pending entry takes about 60 bytes.
//
// # How it differs from Redis
//
//   - Redis files nodes and pending entries in radix trees. Here they are in B-trees, the pending ones in pages.
//   - Redis marks a deleted entry, and frees it with its node. Here its bytes go at once, unless it was the node's first.
//   - Redis's nodes are listpacks, where entries are larger. A node that fills by
//     bytes holds more entries here, so an approximate trim may cut at another place.
package stream
