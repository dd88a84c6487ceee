package migrate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
)

// Difference is a key or a library that the target has not as the source has it.
type Difference struct {
	Name     string
	Database int    // the source's, of a key
	Node     string // the primary's address, of a library
	Missing  bool
	What     string // such as "has other contents"
}

// Compared counts what [Plan.Compare] has found equal, and the keys that are dead.
type Compared struct{ Keys, Libraries, Dead int64 }

const (
	missing       = "is missing"
	otherContents = "has other contents"
	otherType     = "has another type"
)

// Compare reads the source's keys and libraries from the target, and calls report, never twice at once,
// for each that differs. Its error ends the pass. What only the target has is not looked at.
func (p *Plan) Compare(ctx context.Context, source Source, report func(Difference) error) (total Compared, err error) {
	if total.Libraries, err = p.compareLibraries(ctx, report); err != nil {
		return total, err
	}
	var mu sync.Mutex
	err = p.inBatches(ctx, source, func(b *batch) error {
		found, differences, err := p.compare(ctx, b)
		mu.Lock()
		defer mu.Unlock()
		total.Keys, total.Dead = total.Keys+found.Keys, total.Dead+found.Dead
		for i := 0; i < len(differences) && err == nil; i++ {
			err = report(differences[i])
		}
		return err
	})
	return total, err
}

// reading is what the target has for a key.
type reading struct {
	deadline *redis.IntCmd
	value    *redis.StringCmd // nil if the key is read with others

	text    string // a string's, or the payload of any other value
	hasText bool
}

// read asks for the value first, so a key that dies in between is dead when it is compared.
func (p *Plan) read(ctx context.Context, b *batch) ([]reading, error) {
	pipeline, readings := p.target.pipeline(p.destination(b.database)), make([]reading, len(b.keys))
	together := []any{"mget"}
	for i := range b.keys {
		switch k := &b.keys[i]; {
		case !k.isString():
			readings[i].value = pipeline.Dump(ctx, k.Key)
		case p.target.cluster != nil:
			readings[i].value = pipeline.Get(ctx, k.Key)
		default:
			together = append(together, &k.Key)
		}
	}
	strings := redis.NewSliceCmd(ctx, together...)
	if len(together) > 1 {
		_ = pipeline.Process(ctx, strings) // it only queues
	}
	for i := range b.keys {
		readings[i].deadline = redis.NewIntCmd(ctx, "pexpiretime", b.keys[i].Key)
		_ = pipeline.Process(ctx, readings[i].deadline) // likewise
	}
	if _, err := execute(ctx, pipeline); err != nil {
		return nil, err
	}
	texts, err := strings.Result()
	if err == nil && len(texts) != len(together)-1 {
		err = errors.New("the reply to MGET has the wrong length")
	}
	if err != nil {
		return nil, err
	}
	for i := range readings {
		r := &readings[i]
		if err = r.deadline.Err(); r.value == nil {
			r.text, r.hasText = texts[0].(string)
			texts = texts[1:]
		} else if failure := r.value.Err(); failure == nil {
			r.text, r.hasText = r.value.Val(), true
		} else if !isNil(failure) && !redis.HasErrorPrefix(failure, "WRONGTYPE") {
			err = failure
		}
		if err != nil {
			return nil, inKey(b.database, b.keys[i].Key, err)
		}
	}
	return readings, nil
}

func (p *Plan) compare(ctx context.Context, b *batch) (found Compared, differences []Difference, err error) {
	readings, err := p.read(ctx, b)
	if err != nil {
		return found, nil, err
	}
	now := p.target.now()
	c := comparer{now: now, format: p.target.format, limits: keyspace.DefaultLimits()}
	for i := range b.keys {
		k := &b.keys[i]
		if dropDead(k, now) {
			found.Dead++
			continue
		}
		switch what, err := c.difference(&readings[i], k); {
		case err != nil:
			return found, nil, inKey(b.database, k.Key, fmt.Errorf("the target's value cannot be read: %w", err))
		case what == "":
			found.Keys++
		default:
			differences = append(differences, Difference{Name: k.Key, Database: b.database, Missing: what == missing, What: what})
		}
	}
	return found, differences, nil
}

// comparer compares the keys of one batch.
type comparer struct {
	now      int64
	format   persist.Target
	limits   keyspace.Limits
	parser   persist.DumpParser
	repacked []byte
}

// difference returns nothing if the key is as it is wanted.
func (c *comparer) difference(r *reading, want *key) (string, error) {
	const noKey = -2
	switch {
	case r.deadline.Val() == noKey:
		return missing, nil
	case !r.hasText:
		return otherType, nil
	case want.isString() && r.text != want.Text:
		return otherContents, nil
	case !want.isString() && !c.packedAlike(r.text, want):
		if what, err := c.payloadDifference(r.text, want); what != "" || err != nil {
			return what, err
		}
	}
	if deadline := max(r.deadline.Val(), expire.None); deadline != want.Deadline {
		return fmt.Sprintf("expires %s, and should %s", when(deadline), when(want.Deadline)), nil
	}
	return "", nil
}

// packedAlike reports whether a payload has the very entries of a packed value. If it has not, the contents may yet be equal.
func (c *comparer) packedAlike(payload string, want *key) bool {
	if !want.packed || payload == want.Text {
		return want.packed
	}
	got, err := c.parser.Parse(view.Bytes(payload)) // the server may have compressed it
	if err != nil {
		return false
	}
	c.repacked, _ = got.AppendPacked(c.repacked[:0], c.format)
	return string(c.repacked) == want.Text
}

func (c *comparer) payloadDifference(payload string, wanted *key) (what string, err error) {
	want, got := wanted.Record, key{}
	if wanted.packed {
		if want, err = codec.Restore(wanted.Text, &c.limits); err != nil {
			return "", err
		}
	}
	got.Record, err = codec.Restore(payload, &c.limits)
	switch {
	case errors.Is(err, errors.ErrUnsupported): // which nothing of the source is
		return otherContents, nil
	case err != nil:
		return "", err
	case got.Type() != want.Type():
		return otherType, nil
	}
	got.Key, got.Deadline = want.Key, want.Deadline
	if dropDead(&got, c.now) || codec.Digest(0, &got.Record) != codec.Digest(0, &want) {
		return otherContents, nil
	}
	return "", nil
}

func when(deadline int64) string {
	if deadline == expire.None {
		return "never"
	}
	return time.UnixMilli(deadline).UTC().Format("at 2006-01-02T15:04:05.000Z")
}
