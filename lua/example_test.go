package lua_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/lua"
)

func Example() {
	ctx := context.Background()
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if err := lua.Enable(db, lua.Options{}); err != nil {
		panic(err)
	}

	const allow = `
		local used = redis.call('INCR', KEYS[1])
		if used == 1 then redis.call('EXPIRE', KEYS[1], 60) end
		return used <= tonumber(ARGV[1])`
	for range 3 {
		reply, err := lua.Eval(ctx, db, allow, []string{"rate:ada"}, "2")
		fmt.Println(reply.Int == 1, err)
	}
	// Output:
	// true <nil>
	// true <nil>
	// false <nil>
}

func ExampleCall() {
	ctx := context.Background()
	db, _ := redkit.Open(redkit.Options{})
	defer db.Close()
	_ = lua.Enable(db, lua.Options{})
	_, _ = lua.Load(ctx, db, `#!lua name=shop
		redis.register_function('take', function(keys, args) return redis.call('DECRBY', keys[1], args[1]) end)`)
	_ = db.Set("stock", "3")

	err := db.Update(ctx, func(tx *redkit.Tx) error {
		left, err := lua.Call(ctx, tx, "take", []string{"stock"}, "5")
		if err == nil && left.Int < 0 {
			return errors.New("sold out") // which undoes the function's write
		}
		return err
	})
	stock, _, _ := db.Get("stock")
	fmt.Println(err, stock)
	// Output: sold out 3
}
