package main

import (
	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

func id(text string) stream.ID {
	parsed, _ := stream.ParseID(text) // a template has made it
	return parsed
}

func streamCases() []benchCase {
	first, last := stream.ID{}, stream.MaxID()
	reader := command.XReader{Group: "g", Consumer: "c", Count: several}
	xAdd := func(d db, a args) error { return some(d.XAdd(a[1], a[3:]...)) }
	return []benchCase{
		change("XADD {stream} * sensor {m} reading {v}", "XTRIM {stream} MAXLEN {n}", 0, xAdd),
		change("XADD {fresh} * sensor {m} reading {v}", "DEL {fresh}", 0, xAdd),
		try("XADD {stream} MAXLEN {n} * sensor {m} reading {v}", 0, func(d db, a args) error {
			return hit(d.XAddWith(a[1], command.XAddOptions{Trim: stream.MaxLen(integer(a[3]))}, a[5:]...))
		}),
		try("XLEN {stream}", 0, func(d db, a args) error { return some(d.XLen(a[1])) }),
		try("XRANGE {stream} - +", linear, func(d db, a args) error { return many(d.XRange(a[1], first, last)) }),
		try("XRANGE {stream} {id} + COUNT 9", 0, func(d db, a args) error { return many(d.XRangeN(a[1], id(a[2]), last, several)) }),
		try("XREVRANGE {stream} + - COUNT 9", 0, func(d db, a args) error { return many(d.XRevRangeN(a[1], last, first, several)) }),
		try("XREAD COUNT 9 STREAMS {stream} {id}", 0, func(d db, a args) error { return many(d.XRead(several, command.XAfter(a[4], id(a[5])))) }),
		change("XDEL {stream} {id}", refill, 0, func(d db, a args) error { return some(d.XDel(a[1], id(a[2]))) }),
		change("XTRIM {stream} MINID {id@rest}", refill, 0, func(d db, a args) error { return some(d.XTrim(a[1], stream.MinID(id(a[3])))) }),
		try("XSETID {stream} 1800000000000-0", 0, func(d db, a args) error { return d.XSetID(a[1], id(a[2])) }),
		change("XGROUP CREATE {stream} {m} 0", "XGROUP DESTROY {stream} {m}", 0, func(d db, a args) error { return d.XGroupCreate(a[2], a[3], command.XPosition{}) }),
		change("XGROUP DESTROY {pending} g", refill, linear, func(d db, a args) error { return some(d.XGroupDestroy(a[2], a[3])) }).onceAKey(),
		try("XGROUP SETID {stream} g {id}", 0, func(d db, a args) error { return d.XGroupSetID(a[2], a[3], command.XPosition{After: id(a[4])}) }),
		change("XGROUP CREATECONSUMER {stream} g {m}", "XGROUP DELCONSUMER {stream} g {m}", 0, func(d db, a args) error { return some(d.XGroupCreateConsumer(a[2], a[3], a[4])) }),
		change("XGROUP DELCONSUMER {pending} g c", refill, linear, func(d db, a args) error { return some(d.XGroupDelConsumer(a[2], a[3], a[4])) }).onceAKey(),
		change("XREADGROUP GROUP g c COUNT 9 STREAMS {stream} >", "XACK {stream} g {id@head*}; XGROUP SETID {stream} g 0", 0,
			func(d db, a args) error { return many(d.XReadGroup(reader, command.XNew(a[7]))) }),
		try("XREADGROUP GROUP g c COUNT 9 STREAMS {pending} {id}", 0, func(d db, a args) error { return many(d.XReadGroup(reader, command.XAfter(a[7], id(a[8])))) }),
		change("XACK {pending} g {id}", "XCLAIM {pending} g c 0 {id} FORCE JUSTID", 0, func(d db, a args) error { return some(d.XAck(a[1], a[2], id(a[3]))) }),
		try("XPENDING {pending} g", 0, func(d db, a args) error { return done(d.XPending(a[1], a[2])) }),
		try("XPENDING {pending} g {id} + 9", varies, func(d db, a args) error {
			return many(d.XPendingRange(a[1], a[2], id(a[3]), last, several, command.XPendingOptions{}))
		}),
		change("XCLAIM {pending} g d 0 {id}", "XCLAIM {pending} g c 0 {id} JUSTID", 0, func(d db, a args) error { return many(d.XClaim(a[1], a[2], a[3], 0, id(a[5]))) }),
		change("XAUTOCLAIM {pending} g d 0 {id} COUNT 9", "XCLAIM {pending} g c 0 {id*} JUSTID", 0, func(d db, a args) error {
			r, err := d.XAutoClaim(a[1], a[2], a[3], command.XAutoClaimOptions{Start: id(a[5]), Count: several})
			return many(r.Entries, err)
		}),
		try("XINFO STREAM {pending}", varies, func(d db, a args) error { return done(d.XInfoStream(a[2])) }),
		try("XINFO STREAM {pending} FULL", varies, func(d db, a args) error { return done(d.XInfoStreamFull(a[2], 10)) }),
		try("XINFO GROUPS {pending}", 0, func(d db, a args) error { return many(d.XInfoGroups(a[2])) }),
		try("XINFO CONSUMERS {pending} g", varies, func(d db, a args) error { return many(d.XInfoConsumers(a[2], a[3])) }),
	}
}
