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
	return []harness.Suite{
		aim(suite.Caches(peer.Redkit, peer.Otter, peer.Ristretto, peer.Theine, peer.GoCache, peer.Freecache, peer.Phuslu),
			append(cacheTargets, mean(speed, 1.5, "phuslu"))...),
		aim(suite.Evicting(peer.Redkit, peer.Otter, peer.Ristretto, peer.Theine, peer.Freecache, peer.Phuslu),
			mean(speed, 1.5, "otter", "ristretto", "theine", "freecache", "phuslu")),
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
