package suite

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// Store is a keyspace of Redis's types.
type Store interface {
	// Write does a SET, SETEX, RPUSH, HSET, SADD or ZADD of one element. It may do so later.
	Write(command, key string, args ...string) error
	// Count returns the answer to DBSIZE, or to LLEN, HLEN, SCARD or ZCARD of a key.
	Count(command string, key ...string) (int, error)
	// Used returns the bytes in use once all writes are done.
	Used() (int64, error)
	Close() error
}

// kinds says how to add element number id to each type, and how to count a key's elements.
var kinds = map[string]struct {
	write, count string
	args         func(id int, value string) []string
}{
	"string": {"SET", "", func(_ int, value string) []string { return []string{value} }},
	"ttl":    {"SETEX", "", func(id int, value string) []string { return []string{strconv.Itoa(3600 + id%3600), value} }},
	"list":   {"RPUSH", "LLEN", func(_ int, value string) []string { return []string{value} }},
	"hash":   {"HSET", "HLEN", func(id int, value string) []string { return []string{workload.Key(id), value} }},
	"set":    {"SADD", "SCARD", func(id int, _ string) []string { return []string{workload.Key(id)} }},
	"intset": {"SADD", "SCARD", func(id int, _ string) []string { return []string{strconv.Itoa(100_000 + id)} }},
	"zset":   {"ZADD", "ZCARD", func(id int, _ string) []string { return []string{strconv.Itoa(id), workload.Key(id)} }},
}

// Footprints measures the bytes that an element takes, its share of its key included. A size is
// the number of elements in all. They go into collections of 10, of 100, and into a single one.
func Footprints(libraries ...Library[Store]) harness.Suite {
	full := harness.Plan{Sources: []string{"string", "ttl"}, Sizes: []int{500_000}, Values: []int{32}}
	for _, kind := range []string{"list", "hash", "set", "intset", "zset"} {
		full.Sources = append(full.Sources, kind+"-of-10", kind+"-of-100", kind+"-of-all")
	}
	return with(harness.Suite{
		Name: "memory", Title: "Bytes an element", Metrics: []harness.Metric{harness.Memory}, Untimed: true,
		Note: "Keys, fields and members have 16 bytes. A server's figure is its used_memory, and redkit's is Go's live heap.",
		Full: full, Quick: full.With(harness.Plan{Sizes: []int{50_000}}),
	}, libraries, func(library Library[Store], data harness.Data) (harness.Fixture, error) {
		return roundFunc(func(harness.Round) (s harness.Sample, err error) {
			store, err := library.New(Spec{})
			if err != nil {
				return s, err
			}
			s.ElementBytes, err = load(store, data)
			return s, errors.Join(err, store.Close())
		}), nil
	})
}

func load(store Store, data harness.Data) (elementBytes float64, err error) {
	name, length, collection := strings.Cut(data.Source, "-of-")
	kind, perKey := kinds[name], 1
	if length == "all" {
		perKey = data.Size
	} else if collection {
		if perKey, err = strconv.Atoi(length); err != nil {
			return 0, err
		}
	}
	before, err := store.Used()
	if err != nil {
		return 0, err
	}
	for id := range data.Size {
		value := workload.Value(workload.Key(id), uint64(id), data.Value)
		if err := store.Write(kind.write, workload.Key(id/perKey), kind.args(id, value)...); err != nil {
			return 0, err
		}
	}
	after, err := store.Used()
	expect := func(want int, command string, key ...string) {
		got, countErr := store.Count(command, key...)
		if countErr == nil && got != want {
			countErr = fmt.Errorf("%s is %d, and should be %d", command, got, want)
		}
		err = errors.Join(err, countErr)
	}
	expect((data.Size+perKey-1)/perKey, "DBSIZE")
	if collection {
		expect(perKey, kind.count, workload.Key(0))
	}
	return float64(after-before) / float64(data.Size), err
}
