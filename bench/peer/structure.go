package peer

import (
	"container/list"

	"github.com/redkit/redkit/bench/suite"
	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/quicklist"
)

// The hash tables and the queues.
var (
	Dict  = suite.Plain("redkit", func() suite.Map { return new(redkitDict) })
	GoMap = suite.Plain("map", func() suite.Map { return goMap{} })

	Quicklist     = suite.Plain("redkit", func() suite.Queue { return new(redkitQueue) })
	ContainerList = suite.Plain("container-list", func() suite.Queue { return new(listQueue) })
)

type redkitDict struct{ d dict.Dict[string, int] }

func (m *redkitDict) Get(key string) (int, bool) { return m.d.Get(key) }
func (m *redkitDict) Set(key string, value int)  { m.d.Set(key, value) }
func (m *redkitDict) Delete(key string)          { m.d.Delete(key) }

type goMap map[string]int

func (m goMap) Get(key string) (int, bool) { value, ok := m[key]; return value, ok }
func (m goMap) Set(key string, value int)  { m[key] = value }
func (m goMap) Delete(key string)          { delete(m, key) }

type redkitQueue struct{ l quicklist.List }

func (q *redkitQueue) Push(value string)   { q.l.Push(quicklist.Back, value) }
func (q *redkitQueue) Pop() (string, bool) { return q.l.Pop(quicklist.Front) }

type listQueue struct{ l list.List }

func (q *listQueue) Push(value string) { q.l.PushBack(value) }

func (q *listQueue) Pop() (string, bool) {
	if q.l.Len() == 0 {
		return "", false
	}
	return q.l.Remove(q.l.Front()).(string), true
}
