package tour

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// playLessons returns the view after each step, by a name such as "dict/3".
func playLessons(t *testing.T) map[string]view {
	text, err := page.ReadFile("page/lessons.json")
	require.NoError(t, err)
	var lessons []struct {
		ID, Source string
		Steps      []struct{ Run []string }
	}
	require.NoError(t, json.Unmarshal(text, &lessons))
	c, views := newClient(t), map[string]view{}
	var failed []string
	for _, lesson := range lessons {
		if lesson.Source != "" {
			assert.FileExists(t, filepath.Join("../..", lesson.Source))
		}
		var lines []string
		for i, step := range lesson.Steps {
			v := c.send(request{Reset: i == 0, Lines: step.Run})
			views[fmt.Sprintf("%s/%d", lesson.ID, i+1)] = v
			lines = append(lines, step.Run...)
			for _, e := range v.Log {
				if e.Failed {
					failed = append(failed, e.Line)
				}
			}
		}
		assert.LessOrEqual(t, len(lines), maxLines, "a lesson is replayed in one request")
	}
	assert.Equal(t, []string{"FOR 1 101 SET p$i x"}, failed, "only noeviction refuses")
	return views
}

// fields returns the values, or else the sizes, of the value's fields of one name.
func (v view) fields(name string, sizes bool) string {
	var found []string
	for _, f := range v.Focus.Blocks[1].Fields {
		if f.Name == name && sizes {
			found = append(found, fmt.Sprint(f.Size))
		} else if f.Name == name {
			found = append(found, f.Value)
		}
	}
	return strings.Join(found, " ")
}

// nodes returns the length of each node, with z for a compressed one and p for a plain one.
func (v view) nodes() string {
	var nodes []string
	for _, n := range v.Focus.Nodes {
		nodes = append(nodes, fmt.Sprint(n.Len)+map[bool]string{true: "z"}[n.Compressed]+map[bool]string{true: "p"}[n.Plain])
	}
	return strings.Join(nodes, " ")
}

// count returns how many keys start with one of the prefixes.
func (v view) count(prefixes ...string) (n int) {
	for _, name := range v.names() {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			n++
		}
	}
	return n
}

func (v view) arrays() string {
	return fmt.Sprintf("%d, %d moved to %d", len(v.Focus.Table.Old), v.Focus.Table.Moved, len(v.Focus.Table.Next))
}

// TestLessonsTellTheTruth fails when a structure changes so that a lesson's words no longer fit its picture.
func TestLessonsTellTheTruth(t *testing.T) {
	v := playLessons(t)
	for _, claim := range []struct{ step, got, want string }{
		{"strings/1", v["strings/1"].Focus.Encoding, "embstr"},
		{"strings/2", v["strings/2"].fields("width", false), "1"},
		{"strings/3", v["strings/3"].fields("spare", true), "30"},
		{"strings/5", v["strings/5"].fields("capacity", false), "302"},
		{"strings/5", v["strings/5"].fields("width", false), "2"},
		{"intset/2", v["intset/2"].fields("data", false), "10 20 25 30 50"},
		{"intset/3", v["intset/3"].fields("width", false), "4"},
		{"intset/5", v["intset/5"].fields("width", false), "8"},
		{"intset/6", v["intset/6"].Focus.Encoding, "ziplist"},
		{"ziplist/3", v["ziplist/3"].fields("data", true), "4 3 4 6 4 2 4 0"},
		{"cascade/1", v["cascade/1"].fields("prevlen", false), "0 253 253 253"},
		{"cascade/2", v["cascade/2"].fields("prevlen", true), "1 5 5 5 5"},
		{"cascade/3", v["cascade/3"].fields("prevlen", true), "1 5 5 5"},
		{"quicklist/2", v["quicklist/2"].nodes(), "8 1"},
		{"quicklist/4", v["quicklist/4"].nodes(), "8 8z 5z 4z 8z 8"},
		{"quicklist/5", v["quicklist/5"].nodes(), "8 8z 5z 4z 8z 8z 1p"},
		{"quicklist/6", v["quicklist/6"].nodes(), "8 5z 4z 8z 8z 1p"},
		{"convert/3", v["convert/3"].Focus.Encoding, "hashtable"},
		{"convert/4", v["convert/4"].Focus.Encoding, "ziplist"},
		{"convert/5", v["convert/5"].Focus.Encoding, "skiplist"},
		{"dict/2", v["dict/2"].arrays(), "8, 0 moved to 0"},
		{"dict/4", v["dict/4"].arrays(), "8, 4 moved to 16"},
		{"dict/5", v["dict/5"].arrays(), "16, 0 moved to 0"},
		{"dict/7", v["dict/7"].arrays(), "4, 0 moved to 0"},
		{"expiry/2", strings.Join(v["expiry/2"].names(), " "), "config lock otp page session"},
		{"expiry/3", strings.Join(v["expiry/3"].names(), " "), "config lock page session"},
		{"expiry/4", strings.Join(v["expiry/4"].names(), " "), "config session"},
	} {
		assert.Equal(t, claim.want, claim.got, claim.step)
	}
	assert.Equal(t, v["strings/3"].Focus.Bytes, v["strings/4"].Focus.Bytes)
	assert.Greater(t, v["convert/3"].Focus.Bytes, 2*v["convert/1"].Focus.Bytes)
	for step, levels := range map[string]int{"skiplist/1": 1, "skiplist/2": 2, "skiplist/3": 2, "skiplist/4": 3} {
		assert.Len(t, v[step].Focus.Skiplist, levels, step)
	}
	for level, nodes := range v["skiplist/5"].Focus.Skiplist[1:] {
		spans := slices.Clone(v["skiplist/4"].Focus.Skiplist[level+1][0].Spans)
		spans[0]++
		assert.Equal(t, spans, nodes[0].Spans)
	}

	// Eviction draws samples, so these leave it a wide margin.
	assert.Greater(t, v["eviction/4"].count("p50", "p51"), v["eviction/4"].count("p52", "p53"))
	assert.Less(t, v["eviction/5"].count("p"), 5)
	assert.GreaterOrEqual(t, v["eviction/7"].count("hot"), 3)
}
