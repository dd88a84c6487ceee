// Quickstart runs redkit's main job: a cache under a memory cap, a leaderboard,
// and a snapshot that this program reloads and that Redis can load too.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit"
)

const memoryCap = 4 << 20

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	db, err := redkit.Open(redkit.Options{
		MaxMemory: memoryCap,
		Eviction:  redkit.AllKeysAdaptive,
		Protected: []string{"board:"}, // the cache never evicts the leaderboard
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	if err := leaderboard(db, out); err != nil {
		return err
	}
	if err := cache(db, out); err != nil {
		return err
	}
	return saveAndReload(ctx, db, out)
}

func leaderboard(db *redkit.DB, out io.Writer) error {
	_, err := db.ZAdd("board:weekly",
		redkit.Z{Member: "red", Score: 310}, redkit.Z{Member: "green", Score: 275}, redkit.Z{Member: "blue", Score: 290})
	if err != nil {
		return err
	}
	if _, err := db.ZIncrBy("board:weekly", "green", 50); err != nil {
		return err
	}
	return printLeaders(db, out, "leaderboard")
}

func printLeaders(db *redkit.DB, out io.Writer, title string) error {
	leaders, err := db.ZRangeWithScores("board:weekly", redkit.ByRank(0, 2).Rev())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s: %v\n", title, leaders)
	return err
}

// cache serves requests for more pages than fit. A few are popular, and most are not.
func cache(db *redkit.DB, out io.Writer) error {
	pages := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.05, 10, 1_000_000)
	for range 300_000 {
		key := "page:" + strconv.FormatUint(pages.Uint64(), 10)
		_, hit, err := db.Get(key)
		if err == nil && !hit {
			err = db.SetEx(key, render(key), 10*time.Minute)
		}
		if err != nil {
			return err
		}
	}
	stats := db.Stats()
	_, err := fmt.Fprintf(out, "cache: %d keys in %d of %d KiB, %d evicted, hit ratio %.0f%%\n",
		stats.Keys, stats.Memory>>10, memoryCap>>10, stats.Evicted, 100*stats.HitRatio())
	return err
}

// render stands for the slow work that the cache saves.
func render(key string) string { return strings.Repeat("<p>"+key+"</p>", 8) }

func saveAndReload(ctx context.Context, db *redkit.DB, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "redkit-quickstart")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	path := filepath.Join(dir, "dump.rdb") // redis-server --dir would start on this file
	if err := db.SaveFile(ctx, path); err != nil {
		return err
	}
	restored, err := redkit.Open(redkit.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, restored.Close()) }()
	if err := restored.LoadFile(ctx, path); err != nil {
		return err
	}
	return printLeaders(restored, out, fmt.Sprintf("reloaded %d keys, leaderboard", restored.Stats().Keys))
}
