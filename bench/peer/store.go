package peer

import (
	"fmt"
	"strconv"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/suite"
)

// Keyspace is a redkit store with default options.
var Keyspace = suite.Library[suite.Store]{Name: "redkit", New: func(suite.Spec) (suite.Store, error) {
	db, err := redkit.Open(redkit.Options{})
	return redkitStore{db}, err
}}

type redkitStore struct{ *redkit.DB }

func (s redkitStore) Write(command, key string, args ...string) (err error) {
	number := func() int {
		n, err := strconv.Atoi(args[0])
		must(err)
		return n
	}
	switch command {
	case "SET":
		err = s.Set(key, args[0])
	case "SETEX":
		err = s.SetEx(key, args[1], time.Duration(number())*time.Second)
	case "RPUSH":
		_, err = s.RPush(key, args...)
	case "HSET":
		_, err = s.HSet(key, args[0], args[1])
	case "SADD":
		_, err = s.SAdd(key, args...)
	case "ZADD":
		_, err = s.ZAdd(key, redkit.Z{Member: args[1], Score: float64(number())})
	default:
		err = fmt.Errorf("unknown command %s", command)
	}
	return err
}

func (s redkitStore) Count(command string, key ...string) (int, error) {
	if command == "DBSIZE" {
		return s.DBSize()
	}
	return map[string]func(string) (int, error){"LLEN": s.LLen, "HLEN": s.HLen, "SCARD": s.SCard, "ZCARD": s.ZCard}[command](key[0])
}

func (redkitStore) Used() (int64, error) {
	bytes, _ := harness.LiveHeap()
	return bytes, nil
}
