// This lesson shows what a Lua script is to the store: a transaction whose commands are logged.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/lua"
)

const draw = `math.randomseed(ARGV[1])
local winner = redis.call('LINDEX', 'tickets', math.random(0, 2))
redis.call('LREM', 'tickets', 1, winner)
return redis.call('INCRBY', 'prize:' .. winner, 100)`

func main() {
	lesson.Title("script: a program next to the data", `
		A client that reads, decides and then writes can be overtaken by another. A
		script makes the decision inside the store, where nothing comes in between.`)
	ctx, dir := context.Background(), lesson.Must(os.MkdirTemp("", "lesson"))
	defer func() { lesson.Check(os.RemoveAll(dir)) }()
	db := lesson.Must(redkit.Open(redkit.Options{Dir: dir}))
	defer func() { lesson.Check(db.Close()) }()
	lesson.Check(lua.Enable(db, lua.Options{}))
	effects(ctx, db, dir)
	endings(ctx, db)
	numbers(ctx, db)
}

func effects(ctx context.Context, db *redkit.DB, dir string) {
	lesson.Section("The log never sees the script", `
		This one draws a winner from a list of three, and pays a key that nobody
		could have named in advance:`)
	lesson.Figure()
	for line := range strings.SplitSeq(draw, "\n") {
		lesson.Row("%s", line)
	}
	lesson.Must(db.RPush("tickets", "ada", "bob", "eve"))
	lesson.Must(lua.Eval(ctx, db, draw, nil, "2"))
	lesson.Say(`
		We seed it to keep this page the same. A script that uses chance or the time
		would do something else on a replay, so the log has only its writes, as one
		transaction after our RPUSH. A store with no Lua can replay those:`)
	lesson.Figure()
	log := lesson.Must(os.ReadFile(lesson.Must(filepath.Glob(filepath.Join(dir, "*", "*.incr.aof")))[0]))
	for _, command := range strings.Split(string(log), "\n*")[1:] {
		var words []string
		for _, line := range strings.Fields(command)[1:] {
			if line[0] == '#' { // the next batch's checksum
				break
			} else if line[0] != '$' {
				words = append(words, line)
			}
		}
		lesson.Row("%s", strings.Join(words, " "))
	}
}

func endings(ctx context.Context, db *redkit.DB) {
	lesson.Section("Four ways to end", `
		Each script below first sets a key. Atomic does not mean all or nothing: a
		script's own error keeps what it has written. Redis cannot undo a write, so
		there a script that loops after one can be ended only with the server. redkit
		keeps an undo list, and uses it when a script is stopped from outside.`)
	lesson.Figure()
	lesson.Row("%-34s %s", "and then", "the key is")
	try := func(what string, run func(script string) error) {
		lesson.Must(db.Del("k"))
		_ = run("redis.call('SET', 'k', 1) ") // three of them fail
		lesson.Row("%-34s %s", what, map[int]string{0: "gone", 1: "kept"}[lesson.Must(db.Exists("k"))])
	}
	then := func(ctx context.Context, rest string) func(string) error {
		return func(script string) error {
			_, err := lua.Eval(ctx, db, script+rest, nil)
			return err
		}
	}
	try("it returns", then(ctx, "return 1"))
	try("it raises an error", then(ctx, "error('oops')"))
	brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	try("it loops, and its context ends", then(brief, "while true do end"))
	try("the Update around it fails", func(script string) error {
		return db.Update(ctx, func(tx *redkit.Tx) error {
			lesson.Must(lua.Eval(ctx, tx, script, nil))
			return errors.New("changed my mind")
		})
	})
}

func numbers(ctx context.Context, db *redkit.DB) {
	lesson.Section("Where digits get lost", `
		Lua 5.1 has only floating-point numbers, and three ways out for them. Redis
		and redkit agree on each.`)
	lesson.Figure()
	lesson.Row("%-17s %-17s %-20s %s", "number", "as an argument", "joined with ..", "returned")
	for _, n := range []string{"2.75", "7205759403792793"} {
		reply := lesson.Must(lua.Eval(ctx, db, fmt.Sprintf("local n = %s return {redis.call('ECHO', n), n .. '', n}", n), nil))
		lesson.Row("%-17s %-17s %-20s %d", n, reply.Elems[0].Text, reply.Elems[1].Text, reply.Elems[2].Int)
	}
	lesson.Section("How ours differs from Redis's", `
		Redis runs Lua's own C interpreter, and serves nobody meanwhile. redkit runs
		gopher-lua, which computes more slowly, and locks only the parts of the
		keyspace that the script touches.`)
}
