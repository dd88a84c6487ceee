// Command bench compares redkit with its rivals. Run it with -help for its flags.
package main

import (
	"github.com/redkit/redkit/bench/cli"
	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/peer"
	"github.com/redkit/redkit/bench/suite"
)

func main() { cli.Main(suites()...) }

func suites() []harness.Suite {
	speed := harness.Throughput
	var cacheTargets []harness.Target
	for _, rival := range []string{"otter", "ristretto", "theine", "go-cache", "freecache"} {
		cacheTargets = append(cacheTargets, mean(speed, 2, rival), each(speed, 1, rival))
	}
	hits, memory := harness.HitRatio, harness.Memory
	zset := suite.SortedSets(peer.ZSet, peer.TidwallZSet, peer.ClassicZSet)
	zset.Note = "tidwall/btree has no call for an item's rank, so it bisects with GetAt."
	lzf := suite.Codecs(peer.LZF, peer.Snappy)
	lzf.Note = "Snappy is another format, shown as a yardstick. No other Go LZF takes part, so the target of being ahead of the fastest is not judged."
	return []harness.Suite{
		aim(suite.Caches(peer.Redkit, peer.Otter, peer.Ristretto, peer.Theine, peer.GoCache, peer.Freecache, peer.Phuslu),
			append(cacheTargets, mean(speed, 1.5, "phuslu"))...),
		aim(suite.Evicting(peer.Redkit, peer.Otter, peer.Ristretto, peer.Theine, peer.Freecache, peer.Phuslu),
			mean(speed, 1.5, "otter", "ristretto", "theine", "freecache", "phuslu")),
		aim(suite.HitRatios(peer.Redkit, peer.RedkitLRU, peer.ExactLRU, peer.Otter),
			each(hits, -1, "exact-lru", "otter"), mean(hits, 0, "otter"),
			harness.Target{Metric: hits, Subject: "redkit-lru", Against: []string{"exact-lru"}, Each: true, Lead: -1}),
		aim(suite.Growing(peer.Redkit, peer.MutexMap, peer.Otter, peer.Allocator),
			each(suite.Tail, 2, "mutex-map", "otter"), each(suite.Stall, 1, "allocator")),
		aim(zset, each(speed, 1.3, "tidwall-btree"), each(speed, 2, "classic-skiplist")),
		aim(suite.Indexes(peer.Skiplist, peer.GoogleBTree), each(speed, 1, "google-btree")),
		aim(suite.Maps(peer.Dict, peer.GoMap), mean(speed, 1, "map"), each(memory, 1, "map")),
		aim(suite.Queues(peer.Quicklist, peer.ContainerList), mean(speed, 2, "container-list"), each(memory, 4, "container-list")),
		aim(suite.Footprints(peer.Keyspace, peer.Redis, peer.Valkey), each(memory, 1, "valkey9.1"), each(memory, 1, "redis8.8")),
		lzf,
	}
}

func aim(s harness.Suite, targets ...harness.Target) harness.Suite {
	s.Targets = targets
	return s
}

// mean is a target for redkit's mean lead over the best of some rivals.
func mean(metric harness.Metric, lead float64, rivals ...string) harness.Target {
	return harness.Target{Metric: metric, Subject: "redkit", Against: rivals, Lead: lead}
}

// each is a target for that lead in every case.
func each(metric harness.Metric, lead float64, rivals ...string) harness.Target {
	t := mean(metric, lead, rivals...)
	t.Each = true
	return t
}
