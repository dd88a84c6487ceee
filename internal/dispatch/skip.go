package dispatch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/quicklist"
)

// unmodelled names the feature that a logged command needs and redkit lacks, or returns "", and finds the keys that it writes.
func unmodelled(args []string, known bool) (feature string, keys KeyRange) {
	if known {
		if equalFold(args[0], "xadd") && hasProducer(args) {
			return "stream with idempotent producers", FirstKey
		}
		return "", keys
	}
	switch name := strings.ToLower(args[0]); name {
	case "xidmprecord":
		return "stream with idempotent producers", FirstKey
	case "xnack":
		return "stream with NACKed entries", FirstKey
	case "arset", "armset", "arseek", "arinsert", "arring", "ardel", "ardelrange":
		return "array", FirstKey
	case "vadd", "vrem", "vsetattr":
		return "module type vectorset", FirstKey
	case "json.mset", "ts.madd":
		keys = KeyRange{1, -1, 3}
	case "ts.createrule":
		keys = TwoKeys
	default:
		if !strings.Contains(name, ".") {
			return "", keys
		}
		if !strings.HasPrefix(strings.TrimPrefix(name, "_"), "ft.") { // the search module names indexes, not keys
			keys = FirstKey
		}
	}
	return "module command " + strings.ToUpper(quoted(args[0], maxQuoted)), keys
}

// hasProducer reports whether XADD has IDMP or IDMPAUTO among the options before its ID.
func hasProducer(args []string) bool {
	for i := 2; i < len(args); i++ {
		switch arg := args[i]; {
		case equalFold(arg, "IDMP"), equalFold(arg, "IDMPAUTO"):
			return true
		case equalFold(arg, "MAXLEN"), equalFold(arg, "MINID"), equalFold(arg, "LIMIT"):
			if i++; i < len(args) && (args[i] == "=" || args[i] == "~") {
				i++
			}
		case arg == "" || arg[0] <= '9':
			return false
		}
	}
	return false
}

// skipper replays a log without the keys that redkit cannot hold.
//
// A stand-in takes each such key's place, so deleting, renaming, moving or overwriting
// it just works. Any other command that touches a stand-in has an unknown result, so
// all its keys become stand-ins. What is left in the end is therefore right.
type skipper struct {
	report  func(*persist.UnsupportedError)
	mark    string // a stand-in is a list of this and a type; "" until there is one
	keyless map[string]bool
}

// Skip makes the replayer pass over what redkit does not model. [Replayer.Finish] reports the keys.
func (r *Replayer) Skip(report func(*persist.UnsupportedError)) {
	r.skipper = skipper{report: report, keyless: map[string]bool{}}
}

// Skipped takes note of something that the log's base held and has been passed over.
func (r *Replayer) Skipped(what *persist.UnsupportedError) error {
	if what.Key == "" {
		return r.lose(what.Type)
	}
	if err := r.use(what.DB); err != nil {
		return err
	}
	return r.lose(what.Type, what.Key)
}

// lose puts stand-ins in the place of keys. With no keys it reports the feature, once.
func (r *Replayer) lose(feature string, keys ...string) error {
	if len(keys) == 0 && !r.keyless[feature] {
		r.keyless[feature] = true
		r.report(&persist.UnsupportedError{Type: feature})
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
		err.Key, err.DB = strings.Clone(keys[0]), r.session.handle.Number()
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

// Finish follows the last command. It removes the stand-ins, and reports each
// under its last name. It returns whether the log has anything that was skipped.
func (r *Replayer) Finish() (skipped bool, err error) {
	if r.mark == "" {
		return len(r.keyless) > 0, nil
	}
	var lists []persist.UnsupportedError
	err = r.session.Wide("replay", func(op *keyspace.Op) error {
		for _, database := range op.Databases() {
			_ = op.Use(database) // it exists
			for record := range op.All() {
				if l, ok := record.Value.(*quicklist.List); ok && l.Len() == 1 {
					lists = append(lists, persist.UnsupportedError{Key: strings.Clone(record.Key), DB: database})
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
	return true, err
}
