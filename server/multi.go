package server

import "github.com/redkit/redkit/internal/dispatch"

func transactionCommands() []spec {
	return []spec{
		{Name: "multi", Arity: 1, Flags: own | dispatch.Fast, Run: dispatch.Multi},
		{Name: "exec", Arity: 1, Flags: own, Run: on(func(c *conn, r *call) error { return r.Exec(c.execute) })},
		{Name: "discard", Arity: 1, Flags: own | dispatch.Fast, Run: dispatch.Discard},
		{Name: "watch", Arity: -2, Flags: own | dispatch.Fast, Keys: dispatch.AllKeys, Run: watch},
		{Name: "unwatch", Arity: 1, Flags: own | dispatch.Fast, Run: func(r *call) error {
			r.Watch.Release()
			return r.ReplyOK(nil)
		}},
	}
}

func watch(r *call) error {
	if r.Queue != nil {
		return dispatch.ReplyError("ERR WATCH inside MULTI is not allowed")
	}
	h := r.Handle()
	return r.ReplyOK(h.Watch(r.Context(), &r.Watch, r.Args[1:]...))
}
