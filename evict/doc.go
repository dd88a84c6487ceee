// Package evict chooses which keys leave a full store.
//
// The host calls Admit for a new key, Fresh and Touch on a hit, and Deleted after
// removing keys itself. To make room after a write in partition home:
//
//	for range evict.MaxOffers {
//		part := e.Choose(home)
//		if key, ok := e.Offer(part, keys(part), now); ok { // under part's lock
//			return remove(key)
//		}
//	}
//	for part := range partitions {
//		if key, ok := e.Victim(part, keys(part), now); ok {
//			return remove(key)
//		}
//	}
package evict
