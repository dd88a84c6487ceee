package command

import "github.com/redkit/redkit/internal/keyspace"

// DBSize returns the number of live keys in the database. O(1), once the dead ones are removed.
func (c *Reads) DBSize() (keys int, err error) {
	var op keyspace.Op
	if err = c.handle().ReadWide(&op, "DBSIZE"); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	return op.Len(), nil
}

// FlushDB removes every key of the database. O(1): the garbage collector frees them.
func (c *Commands) FlushDB() error { return c.flush("FLUSHDB", (*keyspace.Op).Flush) }

// FlushAll removes every key of every database. O(databases in use).
func (c *Commands) FlushAll() error { return c.flush("FLUSHALL", (*keyspace.Op).FlushAll) }

func (c *Commands) flush(name string, empty func(*keyspace.Op)) (err error) {
	var op keyspace.Op
	if err = c.handle().WriteWide(&op, name); err != nil {
		return err
	}
	defer op.Close(&err)
	empty(&op)
	op.Log(name)
	return nil
}

// SwapDB exchanges the contents of two databases. Handles, watches and blocked
// calls stay with their number, and so see the other's keys. O(1).
func (c *Commands) SwapDB(first, second int) (err error) {
	var op keyspace.Op
	if err = c.handle().WriteWide(&op, "SWAPDB"); err != nil {
		return err
	}
	defer op.Close(&err)
	if c.handle().Confined() {
		return ErrOneDatabase
	}
	if err = op.Swap(first, second); err != nil || first == second {
		return err
	}
	op.Log("SWAPDB")
	op.LogInt(int64(first))
	op.LogInt(int64(second))
	return nil
}
