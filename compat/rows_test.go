package compat

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// row is a key or a function library, in the shape of the corpus's JSON.
type row = map[string]any

func jsonText(s string) any {
	if utf8.ValidString(s) {
		return s
	}
	return row{"hex": hex.EncodeToString([]byte(s))}
}

func jsonInt(v resp.Value) any {
	if v.Kind != resp.Integer {
		return nil
	}
	return json.Number(strconv.FormatInt(v.Int, 10))
}

func jsonList[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// named reads a reply of names and values in turn.
func named(v resp.Value) map[string]resp.Value {
	members := map[string]resp.Value{}
	for pair := range slices.Chunk(v.Elems, 2) {
		members[pair[0].Text] = pair[1]
	}
	return members
}

// rows reads everything through commands, so it works alike on redkit and on real servers.
func (send sender) rows(t *testing.T) (rows []row) {
	for database := range 16 {
		send.must(t, "SELECT", strconv.Itoa(database))
		for _, key := range slices.Sorted(slices.Values(rig.Leaves(send("KEYS", "*")))) {
			kind := send("TYPE", key).Text
			r := row{"db": json.Number(strconv.Itoa(database)), "key": jsonText(key), "type": kind, "expire_ms": nil, "value": send.value(key, kind)}
			if deadline := send("PEXPIRETIME", key); deadline.Int >= 0 {
				r["expire_ms"] = jsonInt(deadline)
			}
			rows = append(rows, r)
		}
	}
	send.must(t, "SELECT", "0")
	libraries := map[string]string{}
	for _, library := range send("FUNCTION", "LIST", "WITHCODE").Elems {
		libraries[named(library)["library_name"].Text] = named(library)["library_code"].Text
	}
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		rows = append(rows, row{"type": "function", "name": name, "code": jsonText(libraries[name])})
	}
	return rows
}

func (send sender) value(key, kind string) any {
	switch kind {
	case "string":
		return jsonText(send("GET", key).Text)
	case "list":
		return jsonList(rig.Leaves(send("LRANGE", key, "0", "-1")), jsonText)
	case "set":
		return jsonList(slices.Sorted(slices.Values(rig.Leaves(send("SMEMBERS", key)))), jsonText)
	case "zset":
		pairs := slices.Collect(slices.Chunk(rig.Leaves(send("ZRANGE", key, "0", "-1", "WITHSCORES")), 2))
		return jsonList(pairs, func(pair []string) any { return []any{jsonText(pair[0]), pair[1]} })
	case "hash":
		return send.hash(key)
	case "stream":
		return send.stream(key)
	}
	return nil
}

func (send sender) hash(key string) (fields []any) {
	values := named(send("HGETALL", key))
	names := slices.Sorted(maps.Keys(values))
	deadlines := send(append([]string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(names))}, names...)...).Elems // none from Redis 7.0
	for i, name := range names {
		field := []any{jsonText(name), jsonText(values[name].Text)}
		if deadlines != nil && deadlines[i].Int >= 0 {
			field = append(field, jsonInt(deadlines[i]))
		}
		fields = append(fields, field)
	}
	return fields
}

func (send sender) stream(key string) row {
	info := named(send("XINFO", "STREAM", key, "FULL", "COUNT", "0"))
	return row{
		"entries": jsonList(send("XRANGE", key, "-", "+").Elems, func(e resp.Value) any {
			return []any{e.Elems[0].Text, jsonList(rig.Leaves(e.Elems[1]), jsonText)}
		}),
		"last_id": info["last-generated-id"].Text, "max_deleted_id": info["max-deleted-entry-id"].Text,
		"entries_added": jsonInt(info["entries-added"]), "groups": jsonList(info["groups"].Elems, groupRow),
	}
}

func groupRow(v resp.Value) any {
	g := named(v)
	return row{
		"name": jsonText(g["name"].Text), "last_delivered_id": g["last-delivered-id"].Text, "entries_read": jsonInt(g["entries-read"]),
		"pending": jsonList(g["pending"].Elems, func(p resp.Value) any {
			return []any{p.Elems[0].Text, jsonText(p.Elems[1].Text), jsonInt(p.Elems[2]), jsonInt(p.Elems[3])}
		}),
		"consumers": jsonList(g["consumers"].Elems, consumerRow),
	}
}

func consumerRow(v resp.Value) any {
	c := named(v)
	active, ok := c["active-time"]
	if !ok {
		active = c["seen-time"]
	}
	return row{
		"name": jsonText(c["name"].Text), "seen_ms": jsonInt(c["seen-time"]), "active_ms": jsonInt(active),
		"pending": jsonList(c["pending"].Elems, func(p resp.Value) any { return p.Elems[0].Text }),
	}
}

func hasFieldTTLs(rows []row) bool {
	return slices.ContainsFunc(rows, func(r row) bool {
		fields, _ := r["value"].([]any)
		return r["type"] == "hash" && slices.ContainsFunc(fields, func(f any) bool {
			field, _ := f.([]any)
			return len(field) == 3
		})
	})
}

// without returns a copy of a JSON value that lacks these members at any depth.
func without(v any, names []string) any {
	switch v := v.(type) {
	case []any:
		return jsonList(v, func(item any) any { return without(item, names) })
	case row:
		kept := row{}
		for name, member := range v {
			if !slices.Contains(names, name) {
				kept[name] = without(member, names)
			}
		}
		return kept
	}
	return v
}

// spelled spells a row as JSON, with one spelling for each score.
func spelled(t *testing.T, r row, ignored []string) string {
	r, _ = without(r, ignored).(row)
	if members, _ := r["value"].([]any); r["type"] == "zset" {
		for _, member := range members {
			pair, _ := member.([]any)
			score, err := strconv.ParseFloat(fmt.Sprint(pair[1]), 64)
			require.NoError(t, err)
			pair[1] = fmt.Sprint(score + 0) // and not -0
		}
	}
	text, err := json.Marshal(r)
	require.NoError(t, err)
	return string(text)
}

// requireRows compares two pictures, apart from the ignored members.
func requireRows(t *testing.T, want, got []row, what string, ignored ...string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if w, g := spelled(t, want[i], ignored), spelled(t, got[i], ignored); w != g {
			at := 0
			for strings.HasPrefix(g[at:], w[at:at+1]) {
				at++
			}
			at = max(0, at-150)
			t.Fatalf("%s, key %.80v differs:\nwant ...%.300s\ngot  ...%.300s", what, want[i]["key"], w[at:], g[at:])
		}
	}
	require.Len(t, got, len(want), what)
}
