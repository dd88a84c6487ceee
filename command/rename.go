package command

import (
	"errors"

	"github.com/redkit/redkit/internal/keyspace"
)

// ErrSameKey is the cause when Copy or Move is asked to put a key onto itself.
var ErrSameKey = errors.New("the source and the destination are the same")

// Rename moves a value and its TTL to another key, in place of anything there.
// A missing source is ErrNoSuchKey. O(1), as only a string of up to 8 KiB is copied.
func (c *Commands) Rename(source, destination string) error {
	_, err := c.renameKey("RENAME", source, destination, true)
	return err
}

// RenameNX is [Commands.Rename] if the destination is missing, and reports whether it was.
func (c *Commands) RenameNX(source, destination string) (renamed bool, err error) {
	return c.renameKey("RENAMENX", source, destination, false)
}

func (c *Commands) renameKey(name, source, destination string, replace bool) (renamed bool, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, name, source, destination); err != nil {
		return false, err
	}
	defer op.Close(&err)
	if !op.Touch(source) {
		return false, ErrNoSuchKey
	}
	if source == destination || !replace && op.Touch(destination) {
		return false, nil
	}
	if err = op.Move(source, op.Database(), destination); err != nil {
		return false, err
	}
	op.Log("RENAME", source, destination)
	op.Notify(source, "rename_from")
	op.Notify(destination, "rename_to")
	return true, nil
}

// Move takes a key, with its TTL, to another database. It does nothing, and
// reports false, if the key is missing here or is already there. O(1), as only a string of up to 8 KiB is copied.
func (c *Commands) Move(key string, database int) (moved bool, err error) {
	var op keyspace.Op
	if err = c.handle().WriteWide(&op, "MOVE"); err != nil {
		return false, err
	}
	defer op.Close(&err)
	if c.handle().Confined() {
		return false, ErrOneDatabase
	}
	home := op.Database()
	if database == home {
		return false, ErrSameKey
	}
	if err = op.Use(database); err != nil {
		return false, err
	}
	taken := op.Exists(key)
	returnTo(&op, home)
	if !op.Touch(key) || taken {
		return false, nil
	}
	if err = op.Move(key, database, key); err != nil {
		return false, err
	}
	returnTo(&op, home)
	op.Log("MOVE", key)
	op.LogInt(int64(database))
	op.Notify(key, "move_from")
	returnTo(&op, database)
	op.Notify(key, "move_to")
	return true, nil
}

// returnTo moves an op to a database that it has been in, which cannot fail.
func returnTo(op *keyspace.Op, database int) { _ = op.Use(database) }

// CopyOptions are the flags of [Commands.CopyWith].
type CopyOptions struct {
	Replace  bool // overwrite a destination that exists
	Database *int // where the destination is, such as new(3); nil means here
}

// Copy copies a value and its TTL to another key. It does nothing, and reports
// false, if the source is missing or the destination is there. O(size of the value).
func (c *Commands) Copy(source, destination string) (copied bool, err error) {
	return c.CopyWith(source, destination, CopyOptions{})
}

// CopyWith is [Commands.Copy] with flags.
func (c *Commands) CopyWith(source, destination string, options CopyOptions) (copied bool, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "COPY", source, destination); err != nil {
		return false, err
	}
	defer op.Close(&err)
	home, target := op.Database(), op.Database()
	if options.Database != nil {
		target = *options.Database
	}
	if target != home && c.handle().Confined() {
		return false, ErrOneDatabase
	}
	if target == home && source == destination {
		return false, ErrSameKey
	}
	if err = op.Use(target); err != nil {
		return false, err
	}
	taken := !options.Replace && op.Exists(destination)
	returnTo(&op, home)
	if !op.Probe(source) || !op.Touch(source) || taken {
		return false, nil
	}
	r, _ := op.Inspect(source)
	r.Key, r.Usage = destination, keyspace.Usage{}
	returnTo(&op, target)
	if err = op.Put(r.Clone()); err != nil {
		return false, err
	}
	op.Notify(destination, "copy_to")
	returnTo(&op, home)
	op.Log("COPY", source, destination, "REPLACE", "DB")
	op.LogInt(int64(target))
	return true, nil
}
