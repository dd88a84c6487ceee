package server

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/goroutine"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/resp"
)

// tracking tells clients when keys that they may have cached change. As in Redis, it ignores databases.
//
// A key is noted before it is read, and its invalidation is held until the reply has left.
// So a write that races with the read can cost a needless invalidation, but never leaves a stale value.
type tracking struct {
	server *Server

	switching sync.Mutex // orders starting and stopping; taken before the broker's lock
	stop      func()     // set while there are trackers

	mu           sync.Mutex // taken after the broker's lock
	trackers     map[int64]*tracker
	broadcasters map[int64]*tracker
	readers      map[string]map[int64]struct{} // by key, the IDs of clients, some of which may have gone
}

// tracker is one client's CLIENT TRACKING. The options never change: a new command makes a new tracker.
type tracker struct {
	trackingOptions
	client *conn
	broken atomic.Bool // the client that it redirects to has gone

	// These belong to the client's goroutine.
	goroutine uintptr
	caching   bool            // CLIENT CACHING has asked for an exception
	writing   map[string]bool // with NOLOOP, the keys of the running command
}

type trackingOptions struct {
	target                           *conn // who gets the messages
	redirect                         int64 // its ID, or 0 for the client itself
	broadcast, optIn, optOut, noLoop bool
	prefixes                         []string
}

func (t *tracker) redirectID() int64 {
	if t == nil {
		return -1
	}
	return t.redirect
}

// set installs a client's tracker or, with nil, removes it. The store reports changes only while there is one.
func (t *tracking) set(id int64, next *tracker) {
	t.switching.Lock()
	defer t.switching.Unlock()
	if t.stop == nil {
		t.stop = t.server.broker.Observe(t.hear)
	}
	t.mu.Lock()
	if len(t.trackers) == 0 {
		t.trackers, t.broadcasters, t.readers = map[int64]*tracker{}, map[int64]*tracker{}, map[string]map[int64]struct{}{}
	}
	if next == nil {
		delete(t.trackers, id)
		delete(t.broadcasters, id)
	} else if t.trackers[id] = next; next.broadcast {
		t.broadcasters[id] = next
	}
	unused := len(t.trackers) == 0
	if unused {
		t.readers = nil
	}
	t.mu.Unlock()
	if unused {
		t.stop()
		t.stop = nil
	}
}

func (t *tracking) clients() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.trackers)
}

func (t *tracking) counts() (keys, items, prefixes int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, readers := range t.readers {
		items += len(readers)
	}
	distinct := map[string]bool{}
	for _, b := range t.broadcasters {
		for _, prefix := range b.prefixes {
			distinct[prefix] = true
		}
	}
	return len(t.readers), items, len(distinct)
}

func (t *tracker) beginCommand(c *conn, s *spec, args []string) {
	if t.noLoop && s.Flags.Has(dispatch.Write) {
		for _, i := range s.KeyPositions(args) {
			t.writing[args[i]] = true
		}
	}
	if s.Flags.Has(dispatch.ReadOnly) && !t.broadcast && t.optIn == t.caching {
		c.server.tracking.note(c.id, args, s.KeyPositions(args))
	}
}

func (t *tracker) endCommand(c *conn, s *spec) {
	clear(t.writing)
	if c.Queue == nil && (s == nil || s.Name != "client|caching") {
		t.caching = false
	}
}

func (t *tracking) note(id int64, args []string, keys []int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, i := range keys {
		if t.readers[args[i]] == nil {
			t.readers[strings.Clone(args[i])] = map[int64]struct{}{}
		}
		t.readers[args[i]][id] = struct{}{}
	}
	limit := t.server.config.Load().maxTrackedKeys
	if limit == 0 || len(t.readers) <= limit {
		return
	}
	for key := range t.readers {
		if t.invalidate(&keyspace.Change{Key: key, Class: keyspace.ClassEvicted}); len(t.readers) <= limit {
			return
		}
	}
}

// hear runs on the goroutine that made the changes.
func (t *tracking) hear(changes []keyspace.Change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var keys []*keyspace.Change
	flushed := false
	for i := range changes {
		switch c := &changes[i]; c.Class {
		case keyspace.ClassMessage, keyspace.ClassShardMessage, keyspace.ClassNew:
		case keyspace.ClassFlushed:
			flushed = true
		default:
			t.invalidate(c)
			if len(t.broadcasters) > 0 {
				keys = append(keys, c)
			}
		}
	}
	for _, b := range t.broadcasters {
		b.announce(keys)
	}
	if flushed {
		clear(t.readers)
		for _, tracker := range t.trackers {
			tracker.send(nil)
		}
	}
}

func (t *tracking) invalidate(c *keyspace.Change) {
	for id := range t.readers[c.Key] {
		if reader := t.trackers[id]; reader != nil && !reader.broadcast && reader.wants(c) {
			reader.send([]string{c.Key})
		}
	}
	delete(t.readers, c.Key)
}

// wants leaves out, for NOLOOP, what the client has asked for itself.
func (t *tracker) wants(c *keyspace.Change) bool {
	return !t.noLoop || c.Class == keyspace.ClassExpired || c.Class == keyspace.ClassEvicted ||
		t.goroutine != goroutine.ID() || !t.writing[c.Key]
}

// announce sends a broadcasting client one message for each prefix with changes.
func (t *tracker) announce(changes []*keyspace.Change) {
	for _, prefix := range t.prefixes {
		var keys []string
		for _, c := range changes {
			if strings.HasPrefix(c.Key, prefix) && t.wants(c) {
				keys = append(keys, c.Key)
			}
		}
		if slices.Sort(keys); keys != nil {
			t.send(slices.Compact(keys))
		}
	}
}

// send invalidates keys or, with nil, all of them.
func (t *tracker) send(keys []string) {
	write := func(w *resp.Writer) {
		switch {
		case w.RESP3:
			w.Push(2)
			w.Bulk("invalidate")
		case t.target != t.client && t.target.subscribed.Load():
			w.Push(3)
			w.Bulk("message")
			w.Bulk("__redis__:invalidate")
		default:
			return // RESP2 has no other way to tell it from a reply
		}
		if keys == nil {
			w.Null()
		} else {
			w.Bulks(keys)
		}
	}
	if t.target.push(write) {
		return
	}
	t.broken.Store(true)
	t.client.push(func(w *resp.Writer) {
		if w.RESP3 {
			w.Push(2)
			w.Bulk("tracking-redir-broken")
			w.Int(t.redirect)
		}
	})
}

func (c *conn) stopTracking() {
	if c.tracker != nil {
		c.server.tracking.set(c.id, nil)
		c.tracker = nil
	}
}

func (c *conn) readTrackingOptions(r *call) (o trackingOptions, err error) {
	flags := map[string]*bool{"BCAST": &o.broadcast, "OPTIN": &o.optIn, "OPTOUT": &o.optOut, "NOLOOP": &o.noLoop}
	o.target = c
	for i := 3; i < len(r.Args); i++ {
		flag, hasValue := flags[strings.ToUpper(r.Args[i])], i+1 < len(r.Args)
		switch {
		case flag != nil:
			*flag = true
		case hasValue && r.Is(i, "PREFIX"):
			i++
			o.prefixes = append(o.prefixes, strings.Clone(r.Args[i]))
		case !hasValue || !r.Is(i, "REDIRECT"):
			return o, dispatch.ErrSyntax
		case o.redirect != 0:
			return o, dispatch.ReplyError("ERR A client can only redirect to a single other client")
		default:
			i++
			if o.redirect, err = r.Int(i); err != nil {
				return o, err
			}
			if o.target = c.server.client(o.redirect); o.target == nil {
				return o, dispatch.ReplyError("ERR The client ID you want redirect to does not exist")
			}
		}
	}
	return o, nil
}

// follow checks options against each other and against the client's tracker, if any, whose prefixes it takes over.
func (o *trackingOptions) follow(old *tracker) error {
	const reenable = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !o.broadcast && len(o.prefixes) > 0:
		return dispatch.ReplyError("ERR PREFIX option requires BCAST mode to be enabled")
	case old != nil && old.broadcast != o.broadcast:
		return dispatch.ReplyError("ERR You can't switch BCAST mode on/off" + reenable)
	case o.broadcast && (o.optIn || o.optOut):
		return dispatch.ReplyError("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.optIn && o.optOut:
		return dispatch.ReplyError("ERR You can't use both OPTIN and OPTOUT")
	case old != nil && (o.optIn && old.optOut || o.optOut && old.optIn):
		return dispatch.ReplyError("ERR You can't switch OPTIN/OPTOUT mode" + reenable)
	case !o.broadcast:
		return nil
	case len(o.prefixes) == 0:
		o.prefixes = []string{""}
	}
	all := map[string]bool{} // and whether each is new
	for _, prefix := range o.prefixes {
		all[prefix] = true
	}
	for i := 0; old != nil && i < len(old.prefixes); i++ {
		all[old.prefixes[i]] = false
	}
	// In order, a prefix comes just before one of those that start with it.
	o.prefixes = slices.Sorted(maps.Keys(all))
	for i := 1; i < len(o.prefixes); i++ {
		if short, long := o.prefixes[i-1], o.prefixes[i]; strings.HasPrefix(long, short) {
			added, other, which := long, short, "an existing"
			if all[short] {
				added, other = short, long
			}
			if all[other] {
				which = "another provided"
			}
			return dispatch.Errorf("Prefix '%.128s' overlaps with %s prefix '%.128s'. Prefixes for a single client must not overlap.", added, which, other)
		}
	}
	return nil
}

func (c *conn) setTracking(r *call) error {
	o, err := c.readTrackingOptions(r)
	switch {
	case err != nil:
		return err
	case r.Is(2, "OFF"):
		c.stopTracking()
		return r.ReplyOK(nil)
	case !r.Is(2, "ON"):
		return dispatch.ErrSyntax
	}
	if err = o.follow(c.tracker); err != nil {
		return err
	}
	c.tracker = &tracker{trackingOptions: o, client: c, goroutine: goroutine.ID(), writing: map[string]bool{}}
	c.server.tracking.set(c.id, c.tracker)
	if !c.InTransaction() {
		err = c.server.store.Settle(r.Context(), "CLIENT TRACKING") // a transaction that began earlier reports nothing
	}
	return r.ReplyOK(err)
}

func (c *conn) setCaching(r *call) error {
	switch t := c.tracker; {
	case t == nil:
		return dispatch.ReplyError("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case r.Is(2, "YES") && !t.optIn:
		return dispatch.ReplyError("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case r.Is(2, "NO") && !t.optOut:
		return dispatch.ReplyError("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !r.Is(2, "YES") && !r.Is(2, "NO"):
		return dispatch.ErrSyntax
	}
	c.tracker.caching = true
	return r.ReplyOK(nil)
}

func (c *conn) describeTracking(r *call) error {
	flags := []string{"off"}
	var prefixes []string
	if t := c.tracker; t != nil {
		flags, prefixes = []string{"on"}, t.prefixes
		names := [...]string{"bcast", "optin", "optout", "caching-yes", "caching-no", "noloop", "broken_redirect"}
		for i, set := range [...]bool{t.broadcast, t.optIn, t.optOut, t.optIn && t.caching, t.optOut && t.caching, t.noLoop, t.broken.Load()} {
			if set {
				flags = append(flags, names[i])
			}
		}
	}
	f := r.StartFields()
	writeSet(f.Name("flags"), flags, (*resp.Writer).Bulk)
	f.Int("redirect", c.tracker.redirectID())
	f.Name("prefixes").Bulks(prefixes)
	f.End()
	return nil
}
