package server

import (
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/resp"
)

func commandCommands() []spec {
	return []spec{{Name: "command", Arity: -1, Flags: anytime, Run: commandInfo, Subcommands: []spec{
		{Name: "count", Arity: 2, Flags: anytime, Run: func(r *call) error { return r.ReplyInt(len(slices.Collect(r.Table().All())), nil) }},
		{Name: "info", Arity: -2, Flags: anytime, Run: commandInfo},
		{Name: "list", Arity: -2, Flags: anytime, Run: commandList},
		{Name: "getkeys", Arity: -3, Flags: anytime, Run: commandKeys},
		// COMMAND DOCS is left out, as an error makes redis-cli use the help that it has built in.
		help("COMMAND [<subcommand>] describes the commands.",
			"COUNT", "    How many there are.",
			"INFO [<name> ...]", "    Their arity, flags and key positions.",
			"LIST [FILTERBY PATTERN|ACLCAT|MODULE <value>]", "    Their names.",
			"GETKEYS <command> [<argument> ...]", "    The keys among those arguments."),
	}}}
}

func writeSet(w *resp.Writer, members []string, write func(*resp.Writer, string)) {
	w.Set(len(members))
	for _, member := range members {
		write(w, member)
	}
}

// categories returns the ACL categories that follow from a command's flags.
func categories(s *spec) (names []string) {
	for _, c := range []struct {
		flag dispatch.Flags
		name string
	}{
		{dispatch.ReadOnly, "@read"}, {dispatch.Write, "@write"}, {dispatch.PubSub, "@pubsub"}, {dispatch.Admin, "@admin"},
		{dispatch.Fast, "@fast"}, {dispatch.Blocking, "@blocking"}, {dispatch.Admin, "@dangerous"},
	} {
		if s.Flags.Has(c.flag) {
			names = append(names, c.name)
		}
	}
	if !s.Flags.Has(dispatch.Fast) {
		names = append(names, "@slow")
	}
	return names
}

func writeCommand(w *resp.Writer, s *spec) {
	if s == nil {
		w.Null()
		return
	}
	flags := s.Flags.Names()
	if s.FindKeys != nil {
		flags = append(flags, "movablekeys")
	}
	w.Array(10)
	w.Bulk(s.Name)
	w.Int(int64(s.Arity))
	writeSet(w, flags, (*resp.Writer).Simple)
	w.Int(int64(s.Keys.First))
	w.Int(int64(s.Keys.Last))
	w.Int(int64(s.Keys.Step))
	writeSet(w, categories(s), (*resp.Writer).Simple)
	w.Set(0) // tips
	w.Set(0) // key specifications
	w.Array(len(s.Subcommands))
	for i := range s.Subcommands {
		writeCommand(w, &s.Subcommands[i])
	}
}

func commandInfo(r *call) error {
	var specs []*spec
	if len(r.Args) <= 2 {
		specs = slices.Collect(r.Table().All())
	}
	for _, name := range r.Args[min(2, len(r.Args)):] {
		specs = append(specs, r.Table().Named(name))
	}
	r.Out.Array(len(specs))
	for _, s := range specs {
		writeCommand(&r.Out, s)
	}
	return nil
}

func commandList(r *call) error {
	filtered := len(r.Args) == 5 && r.Is(2, "FILTERBY") && (r.Is(3, "PATTERN") || r.Is(3, "ACLCAT") || r.Is(3, "MODULE"))
	if len(r.Args) > 2 && !filtered {
		return dispatch.ErrSyntax
	}
	var names []string
	for s := range r.Table().Flattened() {
		if !filtered || r.Is(3, "PATTERN") && glob.MatchFold(r.Args[4], s.Name) ||
			r.Is(3, "ACLCAT") && slices.Contains(categories(s), "@"+strings.ToLower(r.Args[4])) {
			names = append(names, s.Name)
		}
	}
	return r.ReplyBulks(names, nil)
}

func commandKeys(r *call) error {
	args := r.Args[2:]
	s, err := r.Table().Resolve(args)
	switch {
	case r.Table().Lookup(args[0]) == nil:
		return dispatch.ReplyError("ERR Invalid command specified")
	case err != nil:
		return dispatch.ReplyError("ERR Invalid number of arguments specified for command")
	case s.FindKeys == nil && s.Keys.First == 0:
		return dispatch.ReplyError("ERR The command has no key arguments")
	}
	var keys []string
	for _, i := range s.KeyPositions(args) {
		keys = append(keys, args[i])
	}
	if keys == nil {
		return dispatch.ReplyError("ERR Invalid arguments specified for command")
	}
	return r.ReplyBulks(keys, nil)
}
