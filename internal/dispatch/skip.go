package dispatch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/quicklist"
)

// skipper replays a log without the keys that redkit cannot hold.
//
// A stand-in takes each such key's place, so deleting, renaming, moving or overwriting
// it just works. Any other command that touches a stand-in has an unknown result, so
// all its keys become stand-ins. What is left in the end is therefore right.
//
// A function library of another engine is its own stand-in, and stays until the end too.
type skipper struct {
	report    func(*persist.UnsupportedError)
	mark      string          // a stand-in is a list of this and a type; "" until there is one
	keyless   map[string]bool // the features that belong to no key
	libraries bool            // there has been one of another engine
}

// Skip makes the replayer pass over what redkit does not model. [Replayer.Finish] reports it.
func (r *Replayer) Skip(report func(*persist.UnsupportedError)) {
	r.skipper = skipper{report: report, keyless: map[string]bool{}}
	r.session.Client = &r.skipper // for FUNCTION LOAD and RESTORE
}

// Skipped takes note of something that the log's base held and has been passed over.
func (r *Replayer) Skipped(what *persist.UnsupportedError) error {
	if !what.HasKey {
		return r.lose(what.Type)
	}
	if err := r.use(what.DB); err != nil {
		return err
	}
	return r.lose(what.Type, what.Key)
}

// lose puts stand-ins in the place of keys. With no keys it notes the feature.
func (r *Replayer) lose(feature string, keys ...string) error {
	if len(keys) == 0 {
		r.keyless[feature] = true
	}
	for _, key := range keys {
		if r.mark == "" {
			r.mark = rand.Text()
		}
		if r.standsFor(key) != "" {
			continue
		}
		_, deleteErr := r.session.DB.Del(key)
		_, err := r.session.DB.RPush(key, r.mark+feature)
		if err = cmp.Or(deleteErr, err); err != nil {
			return err
		}
	}
	return nil
}

// standsFor returns the feature that a key is a stand-in for, or "".
func (r *Replayer) standsFor(key string) string {
	first, _, _ := r.session.DB.LIndex(key, 0) // a key of another type is no stand-in
	if feature, ok := strings.CutPrefix(first, r.mark); ok {
		return feature
	}
	return ""
}

func argsAt(args []string, positions []int) (picked []string) {
	for _, i := range positions {
		picked = append(picked, args[i])
	}
	return picked
}

// refuse fails on a command that needs a missing feature, or gives up its keys.
func (r *Replayer) refuse(feature string, keys []string) error {
	if r.report != nil {
		return r.lose(feature, keys...)
	}
	err := &persist.UnsupportedError{Type: feature}
	if len(keys) > 0 {
		err.HasKey, err.Key, err.DB = true, strings.Clone(keys[0]), r.session.handle.Number()
	}
	return err
}

// ignoresValues lists the commands that work the same on a value of any type.
var ignoresValues = strings.Fields("del unlink rename renamenx move copy restore mset expire pexpire expireat pexpireat persist")

// suitsStandIns reports whether a command, with its keys at these positions, needs nothing that a stand-in lacks.
func suitsStandIns(name string, args []string, positions []int) bool {
	if name == "set" || name == "msetex" {
		options := args[slices.Max(positions)+2:]
		return !slices.ContainsFunc(options, func(option string) bool { return equalFold(option, "KEEPTTL") })
	}
	return slices.Contains(ignoresValues, name)
}

// runAmongStandIns runs a command, unless its result depends on a skipped key.
func (r *Replayer) runAmongStandIns(spec *Spec, args []string) error {
	positions := spec.KeyPositions(args)
	keys, feature := argsAt(args, positions), ""
	for _, key := range keys {
		feature = cmp.Or(feature, r.standsFor(key))
	}
	if feature != "" && !suitsStandIns(spec.Name, args, positions) {
		return r.lose(feature, keys...)
	}
	if spec.Name == "sort" && len(keys) > 1 {
		if feature := r.readBySort(spec, args); feature != "" {
			return r.lose(feature, keys[1])
		}
	}
	// A stand-in can outlive its key, which goes with its last element, and then be in the way.
	err := r.run(spec, args)
	if (spec.Name == "move" || spec.Name == "renamenx") && string(r.session.Out.Buf) == ":0\r\n" {
		return r.lose("key moved over a skipped one", keys[0])
	}
	if err != nil && feature != "" && !errors.Is(err, keyspace.ErrClosed) {
		return r.lose(feature, keys...)
	}
	return err
}

// readBySort returns the feature of a stand-in that a SORT's patterns name, or "".
// The key that it stands for may have been a string or a hash.
func (r *Replayer) readBySort(spec *Spec, args []string) string {
	options, _, err := sortOptions(&Call{Session: r.session, Args: args, Spec: spec})
	if err != nil {
		return "" // running the command reports it
	}
	elements, _ := r.session.DB.SortWith(args[1], command.SortOptions{By: "nosort"}) // likewise
	for _, pattern := range append(options.Get, options.By) {
		prefix, suffix, _, starred := glob.SplitSortPattern(pattern)
		for i := 0; starred && i < len(elements); i++ {
			if feature := r.standsFor(prefix + elements[i].Value + suffix); feature != "" {
				return feature
			}
		}
	}
	return ""
}

// Finish follows the last command. It removes the stand-ins, and reports each
// under its last name. It returns whether the log has anything that was skipped.
func (r *Replayer) Finish() (skipped bool, err error) {
	for _, feature := range slices.Sorted(maps.Keys(r.keyless)) {
		r.report(&persist.UnsupportedError{Type: feature})
	}
	if r.libraries {
		err = r.removeLibraries()
	}
	if r.mark != "" && err == nil {
		err = r.removeKeys()
	}
	return len(r.keyless) > 0 || r.libraries || r.mark != "", err
}

func (r *Replayer) removeLibraries() error {
	var all []keyspace.Library
	call := Call{Session: r.session}
	err := call.changeLibraries(nil, func(libraries []keyspace.Library) ([]keyspace.Library, error) {
		all = slices.Clone(libraries)
		return slices.DeleteFunc(libraries, keyspace.Library.Foreign), nil
	})
	for _, library := range all {
		if library.Foreign() {
			r.report(codec.Foreign(library))
		}
	}
	return err
}

func (r *Replayer) removeKeys() error {
	var lists []persist.UnsupportedError
	err := r.session.Wide("replay", func(op *keyspace.Op) error {
		for _, database := range op.Databases() {
			_ = op.Use(database) // it exists
			for record := range op.All() {
				if l, ok := record.Value.(*quicklist.List); ok && l.Len() == 1 {
					lists = append(lists, persist.UnsupportedError{HasKey: true, Key: strings.Clone(record.Key), DB: database})
				}
			}
		}
		return nil
	})
	slices.SortFunc(lists, func(a, b persist.UnsupportedError) int { return cmp.Or(a.DB-b.DB, strings.Compare(a.Key, b.Key)) })
	for i := 0; i < len(lists) && err == nil; i++ {
		lost := &lists[i]
		_ = r.use(lost.DB) // it exists
		if lost.Type = r.standsFor(lost.Key); lost.Type != "" {
			_, err = r.session.DB.Del(lost.Key)
			r.report(lost)
		}
	}
	return err
}
