package stream

import "fmt"

// A Builder makes a stream from saved state, which it does not trust. Give it the entries, then
// each group with its consumers and pending list. Every error wraps [ErrCorrupt], and
// leaves the builder as it was. It copies all strings. The zero value is ready for use.
type Builder struct {
	Limits Limits

	s Stream
}

// Add appends an entry, as [Stream.Add] does.
func (b *Builder) Add(id ID, fields []string) error {
	if err := b.s.Add(id, fields, b.Limits); err != nil {
		return fmt.Errorf("%w: entry %v: %w", ErrCorrupt, id, err)
	}
	return nil
}

// AddGroup adds a group.
func (b *Builder) AddGroup(name string, at Position) (*Group, error) {
	if at.EntriesRead < Unknown {
		return nil, fmt.Errorf("%w: group %.64q has read %d entries", ErrCorrupt, name, at.EntriesRead)
	}
	g, added := b.s.AddGroup(name, at)
	if !added {
		return nil, fmt.Errorf("%w: two groups are named %.64q", ErrCorrupt, name)
	}
	return g, nil
}

// AddConsumer adds a consumer to one of the builder's groups.
func (b *Builder) AddConsumer(g *Group, name string, times Times) (*Consumer, error) {
	c, added := b.s.AddConsumer(g, name, times)
	if !added {
		return nil, fmt.Errorf("%w: two consumers are named %.64q", ErrCorrupt, name)
	}
	return c, nil
}

// AddPending puts an ID on a group's pending list, for one of that group's
// consumers. The entry need not exist. In order of ID is fastest, and takes least memory.
func (b *Builder) AddPending(g *Group, id ID, d Delivery) error {
	if _, twice := g.Delivery(id); twice {
		return fmt.Errorf("%w: %v is pending twice", ErrCorrupt, id)
	}
	if d.Consumer == nil {
		return fmt.Errorf("%w: %v is pending for nobody", ErrCorrupt, id)
	}
	b.s.SetPending(g, id, d)
	return nil
}

// Finish returns the stream, with these counters, and empties the builder.
func (b *Builder) Finish(c Counters) (Stream, error) {
	if err := b.s.SetCounters(c); err != nil {
		return Stream{}, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if tail := b.s.nodes.tail.value; tail != nil {
		b.s.editNode(tail, (*node).fit)
	}
	s := b.s
	b.s = Stream{}
	return s, nil
}
