package compat

import (
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/resp"
)

// canonicalStream drops the fields that describe Redis's radix tree or are later than 7.2. It
// adds 1 to each idle time that is known, as only positive numbers compare with a tolerance.
func canonicalStream(c history.Command, v resp.Value) resp.Value {
	for i := 0; i < len(v.Elems); i++ {
		name, hasValue := v.Elems[i].Text, i+1 < len(v.Elems)
		switch {
		case hasValue && slices.Contains(strings.Fields("radix-tree-nodes idmp-duration idmp-maxsize pids-tracked iids-tracked iids-added iids-duplicates nacked-count"), name):
			v.Elems = slices.Delete(v.Elems, i, i+2)
			i--
		case hasValue && (name == "idle" || name == "inactive"):
			v.Elems[i+1].Int++
		case c.Args[0] == "XPENDING" && len(c.Args) > 3:
			v.Elems[i].Elems[2].Int++
		default:
			v.Elems[i] = canonicalStream(c, v.Elems[i])
		}
	}
	return v
}
