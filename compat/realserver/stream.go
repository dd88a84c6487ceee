package realserver

import (
	"slices"

	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/stream"
)

func byName(v resp.Value) map[string]resp.Value {
	fields := map[string]resp.Value{}
	for pair := range slices.Chunk(v.Elems, 2) {
		fields[pair[0].Text] = pair[1]
	}
	return fields
}

func (c *Client) streamElems(key string) []rig.Elem {
	s := byName(c.Must("XINFO", "STREAM", key, "FULL", "COUNT", "0"))
	added := s["entries-added"].Int
	all := []rig.Elem{rig.StreamCounters(s["last-generated-id"].Text, s["max-deleted-entry-id"].Text, added)}
	for _, e := range s["entries"].Elems {
		all = append(all, rig.StreamEntry(e.Elems[0].Text, rig.Leaves(e.Elems[1])))
	}
	for _, group := range s["groups"].Elems {
		g, read := byName(group), int64(stream.Unknown)
		if g["entries-read"].Kind == resp.Integer {
			read = g["entries-read"].Int
		}
		all = append(all, rig.StreamGroup(g["name"].Text, g["last-delivered-id"].Text, read, added))
		for _, p := range g["pending"].Elems {
			all = append(all, rig.StreamPending(p.Elems[0].Text, p.Elems[1].Text, p.Elems[3].Int))
		}
		for _, consumer := range g["consumers"].Elems {
			all = append(all, rig.StreamConsumer(byName(consumer)["name"].Text))
		}
	}
	return all
}
