package dispatch

import (
	"math"
	"strings"

	"github.com/redkit/redkit/command"
)

func init() {
	texts := []ErrorText{
		{command.ErrNotFloat, "ERR One or more scores can't be converted into double"},
		{command.ErrOutOfRange, "ERR SORT would return too many values"},
	}
	register(
		Spec{Name: "sort", Arity: -2, Flags: Write | DenyOOM, Keys: FirstKey, FindKeys: sortKeys, Run: sortCollection, Errors: texts},
		Spec{Name: "sort_ro", Arity: -2, Flags: ReadOnly, Keys: FirstKey, FindKeys: sortReadKeys, Run: sortCollection, Errors: texts},
	)
}

// sortReadKeys exists because patterns name further keys, which cannot be known in advance.
func sortReadKeys([]string) []int { return []int{1} }

// sortKeys finds the source, and the destination of the last STORE.
func sortKeys(args []string) []int {
	keys := sortReadKeys(args)
	for i := 2; i < len(args)-1; i++ {
		switch word := args[i]; {
		case equalFold(word, "LIMIT"):
			i += 2
		case equalFold(word, "BY"), equalFold(word, "GET"):
			i++
		case equalFold(word, "STORE"):
			i++
			keys = append(keys[:1], i)
		}
	}
	return keys
}

// sortOptions also returns the position of the destination, or 0.
func sortOptions(c *Call) (o command.SortOptions, store int, err error) {
	unsorted := false
	o.Count = -1
	for i := 2; i < len(c.Args) && err == nil; i++ {
		switch left := len(c.Args) - 1 - i; {
		case c.Is(i, "ASC"), c.Is(i, "DESC"):
			o.Desc = c.Is(i, "DESC")
		case c.Is(i, "ALPHA"):
			o.Alpha = true
		case left >= 2 && c.Is(i, "LIMIT"):
			o.Offset, o.Count, err = c.Indexes(i + 1)
			i += 2
		case left >= 1 && c.Is(i, "STORE") && c.Spec.Flags.Has(Write):
			i++
			store = i
		case left >= 1 && c.Is(i, "BY"):
			i++
			o.By = c.Args[i]
			unsorted = unsorted || !strings.Contains(o.By, "*") // a later BY does not take this back
			if strings.Contains(o.By, "*") {                    // a cluster refuses it even if another BY overrides it
				err = c.handle.CheckPattern("SORT", c.Args[1], o.By)
			}
		case left >= 1 && c.Is(i, "GET"):
			i++
			o.Get = append(o.Get, c.Args[i])
		default:
			err = ErrSyntax
		}
	}
	if o.Count == 0 { // none, where the typed form means all
		o.Offset = math.MaxInt
	}
	if unsorted { // Alpha then only orders a set, which a script must find the same on every run
		o.By, o.Alpha = "nosort", c.InTransaction()
	}
	return o, store, err
}

func sortCollection(c *Call) error {
	options, store, err := sortOptions(c)
	if err != nil {
		return err
	}
	if store > 0 {
		return c.ReplyInt(c.DB.SortStore(c.Args[store], c.Args[1], options))
	}
	values, err := c.DB.SortWith(c.Args[1], options)
	c.Out.Array(len(values))
	for _, v := range values {
		err = c.ReplyBulk(v.Value, v.OK, err)
	}
	return err
}
