package lua

import (
	"container/list"
	"crypto/sha1" //nolint:gosec // Clients name scripts by it.
	"encoding/hex"
	"strings"
	"sync"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/lua/internal/vm"
)

const (
	scriptChunk, functionChunk = "user_script", "user_function" // the names in errors

	// maxEvaluated is how many scripts are kept that came only with EVAL, as in Redis. Some programs make a new one for each call.
	maxEvaluated = 500
)

func digestOf(text string) string {
	sum := sha1.Sum(view.Bytes(text)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}

// cache keeps compiled scripts. Past its bounds it drops the least recently used, those of SCRIPT LOAD last.
type cache struct {
	maxBytes int

	mu                 sync.Mutex
	byDigest, bySource map[string]*cached
	evaluated, loaded  list.List // of *cached, with the last used in front
	bytes              int
	evicted            int64
}

type cached struct {
	program
	source  string
	queue   *list.List
	element *list.Element
}

func (c *cached) size() int { return len(c.source) + c.code.HeapSize() }

func (c *cache) find(request dispatch.Script) (*program, error) {
	if request.Kind == dispatch.BySource {
		return c.compile(request.Name, &c.evaluated)
	}
	if p := c.lookUp(request.Name); p != nil {
		return p, nil
	}
	return nil, dispatch.ReplyError("NOSCRIPT No matching script. Please use EVAL.")
}

func (c *cache) lookUp(digest string) *program {
	if len(digest) != hex.EncodedLen(sha1.Size) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.touch(c.byDigest[strings.ToLower(digest)], &c.evaluated)
}

// touch marks a script as used, and as loaded if queue says so. It passes nil on.
func (c *cache) touch(script *cached, queue *list.List) *program {
	if script == nil {
		return nil
	}
	if queue == &c.loaded && script.queue != queue {
		script.queue.Remove(script.element)
		script.queue, script.element = queue, queue.PushFront(script)
	}
	script.queue.MoveToFront(script.element)
	return &script.program
}

func (c *cache) compile(source string, queue *list.List) (*program, error) {
	c.mu.Lock()
	p := c.touch(c.bySource[source], queue)
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	f, body, err := parseShebang(source)
	if err != nil {
		return nil, err
	}
	code, err := vm.Compile(body, scriptChunk)
	if err != nil {
		return nil, dispatch.Errorf("Error compiling script (new function): %v", err)
	}
	return c.add(&cached{program: program{name: digestOf(source), flags: f, code: code}, source: strings.Clone(source), queue: queue}), nil
}

// add keeps a script even if it alone is over the bound, as its EVALSHA is about to follow.
func (c *cache) add(script *cached) *program {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.touch(c.byDigest[script.name], script.queue); p != nil { // another caller was quicker
		return p
	}
	for c.bytes > 0 && c.bytes+script.size() > c.maxBytes || script.queue == &c.evaluated && c.evaluated.Len() >= maxEvaluated {
		queue := &c.evaluated
		if queue.Len() == 0 {
			queue = &c.loaded
		}
		old := queue.Remove(queue.Back()).(*cached)
		delete(c.byDigest, old.name)
		delete(c.bySource, old.source)
		c.bytes -= old.size()
		c.evicted++
	}
	if c.byDigest == nil {
		c.byDigest, c.bySource = map[string]*cached{}, map[string]*cached{}
	}
	c.byDigest[script.name], c.bySource[script.source] = script, script
	script.element = script.queue.PushFront(script)
	c.bytes += script.size()
	return &script.program
}

func (c *cache) usage() dispatch.EngineUsage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return dispatch.EngineUsage{Scripts: int64(len(c.byDigest)), ScriptBytes: int64(c.bytes), EvictedScripts: c.evicted}
}

func (e *engine) LoadScript(source string) (string, error) {
	p, err := e.cache.compile(source, &e.cache.loaded)
	if err != nil {
		return "", err
	}
	return p.name, nil
}

func (e *engine) HasScript(digest string) bool { return e.cache.lookUp(digest) != nil }

func (e *engine) FlushScripts() {
	c := &e.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byDigest, c.bySource, c.bytes = nil, nil, 0
	c.evaluated.Init()
	c.loaded.Init()
}
