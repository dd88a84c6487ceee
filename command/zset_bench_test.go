package command

import (
	"strconv"
	"testing"
)

func BenchmarkZSet(b *testing.B) {
	for _, size := range []int{64, 1 << 20} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			f, members := newFixture(b), zcounting(size)
			zmust(f.ZAdd("z", members...))
			zmust(f.ZAdd("few", members[:64]...))
			run := func(name string, command func(m Z)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for i := 0; b.Loop(); i += 40503 { // odd, so it visits every member
						command(members[i&(size-1)])
					}
				})
			}
			run("ZScore", func(m Z) { _, _, _ = f.ZScore("z", m.Member) })
			run("ZRank", func(m Z) { _, _, _ = f.ZRank("z", m.Member) })
			run("ZRange10", func(m Z) { zmust(f.ZRangeWith("z", ByScore(m.Score, m.Score+9))) })
			run("ZInter64", func(Z) { zmust(f.ZInter("z", "few")) })
			run("ZIncrBy", func(m Z) { zmust(f.ZIncrBy("z", m.Member, 1)) })
			run("ZAddZRem", func(m Z) {
				zmust(f.ZAdd("z", zof("new", m.Score)))
				zmust(f.ZRem("z", "new"))
			})
			run("ZPopMinZAdd", func(m Z) {
				lowest, _, _ := f.ZPopMin("z")
				zmust(f.ZAdd("z", zof(lowest.Member, m.Score)))
			})
			run("ZAddRolledBack", func(m Z) {
				f.rolledBack(func(tx *Commands) { zmust(tx.ZAdd("z", zof("new", m.Score))) })
			})
		})
	}
}
