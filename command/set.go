package command

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
)

// SAdd adds members to a set, and returns how many are new. A missing key is
// created, unless there are no members. O(members).
func (c *Commands) SAdd(key string, members ...string) (added int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SADD", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	s, err := keyspace.Get[*set.Set](&op, key)
	if err != nil || len(members) == 0 {
		return 0, err
	}
	if err = setReserve(&op, key, s, members...); err != nil {
		return 0, err
	}
	if added = setAdd(&op, key, s, members...); added > 0 {
		op.Log("SADD", key)
		op.LogMore(members...)
	}
	return added, nil
}

// setReserve first takes every member to be new, which needs no lookup. Only if
// there is no room for that does it leave out those that are there already.
func setReserve(op *keyspace.Op, key string, s *set.Set, members ...string) error {
	if _, err := totalLen(members...); err != nil {
		return err
	}
	if !op.Capped() {
		return op.Reserve(key, 0)
	}
	if s == nil {
		s = new(set.Set)
	}
	n, limits := len(members), op.Limits().Set
	if op.Reserve(key, s.Growth(n, members, limits)) == nil {
		return nil
	}
	return op.Reserve(key, s.Growth(n, slices.DeleteFunc(slices.Clone(members), s.Contains), limits))
}

// setAdd adds members to a key's set, which is nil if the key is missing. The caller reserves and logs.
func setAdd(op *keyspace.Op, key string, s *set.Set, members ...string) (added int) {
	s = editOrCreate(op, key, s)
	limits, undoing := op.Limits().Set, op.Undoing(key)
	s.Reserve(len(members), members[0], limits)
	for _, member := range members {
		if !s.Add(member, limits) {
			continue
		}
		if added++; undoing {
			edited, kept := s, strings.Clone(member)
			op.Undo(key, func() { edited.Remove(kept) })
		}
	}
	if s.Len() < len(members) {
		s.Shrink() // a new table is sized for the repeats too
	}
	if added > 0 {
		op.Changed(key, "sadd")
	}
	return added
}

// SRem removes members, and returns how many were there: 0 for a missing key. O(members).
func (c *Commands) SRem(key string, members ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SREM", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if s, err := keyspace.Get[*set.Set](&op, key); s == nil {
		return 0, err
	}
	if removed = setRemove(&op, key, members...); removed > 0 {
		op.Log("SREM", key)
		op.LogMore(members...)
	}
	return removed, nil
}

// setRemove removes members from a set that exists. The caller logs.
func setRemove(op *keyspace.Op, key string, members ...string) (removed int) {
	s := keyspace.Edit[*set.Set](op, key)
	for _, member := range members {
		if s.Remove(member) {
			removed++
			setUndoRemove(op, key, s, member)
		}
	}
	if removed > 0 {
		op.Changed(key, "srem")
	}
	return removed
}

// setUndoRemove makes a rollback put members back.
func setUndoRemove(op *keyspace.Op, key string, s *set.Set, members ...string) {
	if !op.Undoing(key) {
		return
	}
	for _, member := range members {
		kept := strings.Clone(member)
		op.Undo(key, func() { s.Add(kept, set.Limits{}) }) // only a table is undone in place, and it has no limits
	}
}

// SMove moves a member from one set to another, which is created if it is missing.
// It reports whether the source had the member: false for a missing source. O(1).
func (c *Commands) SMove(source, destination, member string) (moved bool, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "SMOVE", source, destination); err != nil {
		return false, err
	}
	defer op.Close(&err)
	from, err := keyspace.Get[*set.Set](&op, source)
	if from == nil {
		return false, err
	}
	to, err := keyspace.Get[*set.Set](&op, destination)
	if err != nil {
		return false, err
	}
	if found := from.Contains(member); !found || from == to {
		return found, nil
	}
	if err = setReserve(&op, destination, to, member); err != nil {
		return false, err
	}
	setRemove(&op, source, member)
	setAdd(&op, destination, to, member)
	op.Log("SMOVE", source, destination, member)
	return true, nil
}

// SPop removes and returns a member, each with the same probability, or false for a missing key. O(1).
func (c *Commands) SPop(key string) (member string, ok bool, err error) {
	members, err := c.setPop(make([]string, 0, 1), key, 1)
	if len(members) == 0 {
		return "", false, err
	}
	return members[0], true, err
}

// SPopN removes and returns up to count random members: none for a missing key.
// A negative count is ErrOutOfRange. O(count).
func (c *Commands) SPopN(key string, count int) (members []string, err error) {
	return c.setPop(nil, key, count)
}

func (c *Commands) setPop(dst []string, key string, count int) (members []string, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "SPOP", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if count < 0 {
		return nil, ErrOutOfRange
	}
	s, err := keyspace.Get[*set.Set](&op, key)
	if s == nil || count == 0 {
		return nil, err
	}
	if count >= s.Len() {
		// The key goes with its set intact, which a rollback or a snapshot can keep as it is.
		members = s.AppendMembers(dst)
		op.Changed(key, "spop")
		deleteKey(&op, key)
		return members, nil
	}
	s = keyspace.Edit[*set.Set](&op, key)
	members = s.PopN(dst, count, op.Rand())
	setUndoRemove(&op, key, s, members...)
	op.Log("SREM", key)
	op.LogMore(members...)
	op.Changed(key, "spop")
	return members, nil
}

// SCard returns the number of members: 0 for a missing key. O(1).
func (c *Reads) SCard(key string) (n int, err error) {
	err = readCollection(c, "SCARD", key, func(s *set.Set) { n = s.Len() })
	return n, err
}

// SIsMember reports whether a set has a member: false for a missing key. O(1).
func (c *Reads) SIsMember(key, member string) (ok bool, err error) {
	err = readCollection(c, "SISMEMBER", key, func(s *set.Set) { ok = s.Contains(member) })
	return ok, err
}

// SMIsMember is [Reads.SIsMember] for each of several members, in their order. O(members).
func (c *Reads) SMIsMember(key string, members ...string) ([]bool, error) {
	found := make([]bool, len(members))
	err := readCollection(c, "SMISMEMBER", key, func(s *set.Set) {
		for i, member := range members {
			found[i] = s.Contains(member)
		}
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// SMembers returns all members, in no order: none for a missing key. O(n).
func (c *Reads) SMembers(key string) (members []string, err error) {
	err = readCollection(c, "SMEMBERS", key, func(s *set.Set) { members = s.AppendMembers(nil) })
	return members, err
}

// SRandMember returns a member, each with the same probability, or false for a missing key. O(1).
func (c *Reads) SRandMember(key string) (member string, ok bool, err error) {
	err = pickRandom(c, "SRANDMEMBER", key, 1, func(s *set.Set, _ int, _ bool, rng *rand.Rand) { member, ok = s.Random(rng) })
	return member, ok, err
}

// SRandMemberN returns up to count distinct random members, whose order is not
// random, and none for a missing key. A negative count asks for exactly -count
// that may repeat; past [MaxRandomRepeats] it is ErrOutOfRange. O(count).
func (c *Reads) SRandMemberN(key string, count int) (members []string, err error) {
	err = pickRandom(c, "SRANDMEMBER", key, count, func(s *set.Set, n int, repeats bool, rng *rand.Rand) {
		pick := s.Sample
		if repeats {
			pick = s.Draw
		}
		members = slices.AppendSeq(make([]string, 0, n), pick(n, rng))
	})
	return members, err
}

// SScan yields the members of a set, in no order, and none for a missing key. The
// loop body may write. A member that is there throughout comes at least once. O(n)
// in all, in short steps.
func (c *Reads) SScan(key string, options ScanOptions) iter.Seq2[string, error] {
	return scanAll(options, func(cursor uint64, options ScanOptions) ([]string, uint64, error) {
		return c.SScanPage(key, cursor, options)
	})
}

// SScanPage is one step of [Reads.SScan]. Start with cursor 0, and go on until
// next is 0. A small set comes whole. O(Count).
func (c *Reads) SScanPage(key string, cursor uint64, options ScanOptions) (members []string, next uint64, err error) {
	err = scanCollection(c, "SSCAN", key, &options, func(s *set.Set, count, room int) {
		members = make([]string, 0, room)
		next = s.Scan(cursor, count, func(member string) {
			if options.matches(member) {
				members = append(members, member)
			}
		})
	})
	return members, next, err
}
