package tour

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
)

// specs returns the commands that a sandbox adds to those on keys.
func (s *sandbox) specs() []dispatch.Spec {
	return []dispatch.Spec{
		{Name: "layout", Arity: -2, Flags: dispatch.ReadOnly, Keys: dispatch.FirstKey, Run: look},
		{Name: "help", Arity: -1, Run: help},
		{Name: "config", Arity: -2, Subcommands: []dispatch.Spec{
			{Name: "get", Arity: 3, Run: s.configGet},
			{Name: "set", Arity: 4, Run: s.configSet},
		}},
		{Name: "debug", Arity: -2, Subcommands: []dispatch.Spec{
			{Name: "sleep", Arity: 3, Run: s.sleep},
			{Name: "set-active-expire", Arity: 3, Run: s.setActiveExpire},
		}},
	}
}

func help(c *dispatch.Call) error {
	c.Out.Simple("Type any command on strings, keys, lists, hashes, sets or sorted sets. The tour adds " +
		"LAYOUT key [member], FOR 1 9 SADD s m$i, {100*ab}, CONFIG GET *, CONFIG SET, DEBUG SLEEP and DEBUG SET-ACTIVE-EXPIRE.")
	return nil
}

// look is LAYOUT key [member]. The page draws whichever key a command names, so naming it is enough.
func look(c *dispatch.Call) error {
	if len(c.Args) > 3 {
		return c.WrongArity()
	}
	return c.ReplyBulk(c.DB.ObjectEncoding(c.Args[1]))
}

// sleep moves the clock, and does the sweeper's work for that time.
func (s *sandbox) sleep(c *dispatch.Call) error {
	const day, century = 24 * 60 * 60, 100 * 365 * 24 * 60 * 60 * 1000
	seconds, err := c.Float(2)
	if err != nil || seconds < 0 || seconds > day || s.elapsed.Load() > century {
		return dispatch.Errorf("DEBUG SLEEP takes 0 to %d seconds, and a century in all", day)
	}
	s.elapsed.Add(int64(math.Round(seconds * 1000)))
	if !s.lazy {
		_, err = c.DB.DBSize() // it sweeps before it counts
	}
	return c.ReplyOK(err)
}

func (s *sandbox) setActiveExpire(c *dispatch.Call) error {
	on, err := c.Between(2, 0, 1)
	if err == nil {
		s.lazy = on == 0
	}
	return c.ReplyOK(err)
}

const policyName = "maxmemory-policy"

// setting is a number that CONFIG can change, within bounds that keep the sandbox small.
type setting struct {
	value    *int
	min, max int64
}

// settingsOf names the numbers in c as Redis 6 does, which had ziplists.
// Memory stands in for c.MaxMemory, which is of another type.
func settingsOf(c *keyspace.Settings, memory *int) map[string]setting {
	const most = 1000
	l := &c.Limits
	return map[string]setting{
		"maxmemory":                {memory, 1, maxMemory},
		"maxkeys":                  {&c.MaxKeys, 1, maxKeys},
		"hash-max-ziplist-entries": {&l.Hash.Entries, 0, most},
		"hash-max-ziplist-value":   {&l.Hash.Value, 0, most},
		"set-max-intset-entries":   {&l.Set.IntsetEntries, 0, most},
		"set-max-ziplist-entries":  {&l.Set.Entries, 0, most},
		"set-max-ziplist-value":    {&l.Set.Value, 0, most},
		"zset-max-ziplist-entries": {&l.ZSet.MaxEntries, 0, most},
		"zset-max-ziplist-value":   {&l.ZSet.MaxValue, 0, most},
		"list-max-ziplist-size":    {&l.List.Fill, -2, most},
		"list-compress-depth":      {&l.List.CompressDepth, 0, most},
	}
}

// settingName also accepts the names of Redis 7.
func settingName(word string) string {
	return strings.Replace(strings.ToLower(word), "listpack", "ziplist", 1)
}

func (s *sandbox) configGet(c *dispatch.Call) error {
	return s.inspect(func(op *keyspace.Op) {
		settings := op.Settings()
		values := map[string]string{policyName: settings.Eviction.Policy.String()}
		for name, number := range settingsOf(&settings, new(int(settings.MaxMemory))) {
			values[name] = strconv.Itoa(*number.value)
		}
		var pairs []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if glob.Match(settingName(c.Args[2]), name) {
				pairs = append(pairs, name, values[name])
			}
		}
		c.Out.Bulks(pairs)
	})
}

func (s *sandbox) configSet(c *dispatch.Call) error {
	return c.ReplyOK(s.store.Configure(c.Context(), func(settings *keyspace.Settings) (err error) {
		name, memory := settingName(c.Args[2]), int(settings.MaxMemory)
		if name == policyName {
			settings.Eviction.Policy, err = evict.ParsePolicy(c.Args[3])
			return err
		}
		number, ok := settingsOf(settings, &memory)[name]
		if !ok {
			return dispatch.Errorf("the tour has no setting %.40q: see CONFIG GET *", name)
		}
		if *number.value, err = c.Between(3, number.min, number.max); err != nil {
			return dispatch.Errorf("in the tour, %s is from %d to %d", name, number.min, number.max)
		}
		settings.MaxMemory = int64(memory)
		return nil
	}))
}
