package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/buntdb"

	"github.com/redkit/redkit"
)

type (
	getter func(key string) (string, error)
	setter func(key, value string) error
)

// moveUnit is the same transaction for each library: it reads two balances and writes both.
func moveUnit(get getter, set setter, from, to string) error {
	add := func(key string, amount int) error {
		text, err := get(key)
		if err != nil {
			return err
		}
		balance, err := strconv.Atoi(text)
		if err != nil {
			return err
		}
		return set(key, strconv.Itoa(balance+amount))
	}
	return errors.Join(add(from, -1), add(to, 1))
}

// transactor runs fn in one transaction that would roll back on an error.
type transactor func(fn func(get getter, set setter) error) error

func redkitTransactor(b *testing.B) transactor {
	db, err := redkit.Open(redkit.Options{})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	var tx *redkit.Tx
	get := func(key string) (string, error) { value, _, err := tx.Get(key); return value, err }
	set := func(key, value string) error { return tx.Set(key, value) }
	ctx := b.Context()
	return func(fn func(getter, setter) error) error {
		return db.Update(ctx, func(current *redkit.Tx) error { tx = current; return fn(get, set) })
	}
}

func buntdbTransactor(b *testing.B) transactor {
	db, err := buntdb.Open(":memory:")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	var tx *buntdb.Tx
	get := func(key string) (string, error) { return tx.Get(key) }
	set := func(key, value string) error { _, _, err := tx.Set(key, value, nil); return err }
	return func(fn func(getter, setter) error) error {
		return db.Update(func(current *buntdb.Tx) error { tx = current; return fn(get, set) })
	}
}

// BenchmarkUpdate moves a unit between two accounts, chosen uniformly, on one goroutine.
func BenchmarkUpdate(b *testing.B) {
	libraries := []struct {
		name string
		open func(*testing.B) transactor
	}{{"redkit", redkitTransactor}, {"buntdb", buntdbTransactor}}
	for _, accounts := range []int{1_000, 100_000} {
		keys := make([]string, accounts)
		for i := range keys {
			keys[i] = fmt.Sprintf("key:%012d", i)
		}
		for _, library := range libraries {
			b.Run(fmt.Sprintf("keys=%d/%s", accounts, library.name), func(b *testing.B) {
				update := library.open(b)
				for _, key := range keys {
					require.NoError(b, update(func(_ getter, set setter) error {
						return set(key, "1000000")
					}))
				}
				rng := rand.New(rand.NewPCG(1, 2))
				transfer := func(get getter, set setter) error {
					return moveUnit(get, set, keys[rng.IntN(accounts)], keys[rng.IntN(accounts)])
				}
				b.ReportAllocs()
				for b.Loop() {
					if err := update(transfer); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
