package server

import (
	"crypto/sha256"
	"crypto/subtle"

	"github.com/redkit/redkit/internal/dispatch"
)

// redisVersion is the version whose commands the server has. Clients choose features by it.
const redisVersion = "7.2.0"

// defaultUser is the only user.
const defaultUser = "default"

func connectionCommands() []spec {
	const first = own | dispatch.Fast | dispatch.NoAuth
	ping := *dispatch.NewTable().Lookup("ping")
	plainPing := ping.Run
	ping.Run = on(func(c *conn, r *call) error {
		if !c.subscribed.Load() || c.Out.RESP3 || len(r.Args) > 2 {
			return plainPing(r)
		}
		return r.ReplyBulks(append([]string{"pong"}, append(r.Args[1:len(r.Args):len(r.Args)], "")[0]), nil)
	})
	return []spec{
		ping,
		{Name: "hello", Arity: -1, Flags: first, Run: on((*conn).hello)},
		{Name: "auth", Arity: -2, Flags: first, Run: on((*conn).auth)},
		{Name: "reset", Arity: 1, Flags: first, Run: on((*conn).reset)},
		{Name: "quit", Arity: -1, Flags: first, Run: on(func(c *conn, r *call) error {
			c.dismiss()
			return r.ReplyOK(nil)
		})},
		{Name: "acl", Arity: -2, Subcommands: []spec{
			{Name: "whoami", Arity: 2, Flags: own, Run: func(r *call) error { return r.ReplyBulk(defaultUser, true, nil) }},
			{Name: "users", Arity: 2, Flags: admin, Run: func(r *call) error { return r.ReplyBulks([]string{defaultUser}, nil) }},
			help("ACL <subcommand> knows one user, whose password is the setting requirepass.",
				"WHOAMI", "    The connection's user.", "USERS", "    All users."),
		}},
		{Name: "cluster", Arity: -2, Flags: own, Run: func(*call) error {
			return dispatch.ReplyError("ERR This instance has cluster support disabled")
		}},
	}
}

func (c *conn) auth(r *call) error {
	switch {
	case len(r.Args) > 3:
		return dispatch.ErrSyntax
	case len(r.Args) == 3:
		return r.ReplyOK(c.logIn(r.Args[1], r.Args[2]))
	case c.server.config.Load().password == "":
		return dispatch.ReplyError("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	}
	return r.ReplyOK(c.logIn(defaultUser, r.Args[1]))
}

// logIn compares digests, so that the time shows neither the password's bytes nor its length.
func (c *conn) logIn(user, password string) error {
	config, digest := c.server.config.Load(), sha256.Sum256([]byte(password))
	matches := subtle.ConstantTimeCompare(digest[:], config.passwordDigest[:]) == 1
	if user != defaultUser || !matches && config.password != "" {
		c.server.stats.add(wrongPasswords, 1)
		return dispatch.ReplyError("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.trusted.Store(true)
	return nil
}

func (c *conn) setProtocol(resp3 bool) {
	c.Out.RESP3 = resp3
	c.resp3.Store(resp3)
}

func protocolVersion(resp3 bool) int64 {
	if resp3 {
		return 3
	}
	return 2
}

func (c *conn) hello(r *call) (err error) {
	version := protocolVersion(c.Out.RESP3)
	if len(r.Args) > 1 {
		if version, err = r.Int(1); err != nil {
			return dispatch.ReplyError("ERR Protocol version is not an integer or out of range")
		}
		if version != 2 && version != 3 {
			return dispatch.ReplyError("NOPROTO unsupported protocol version")
		}
	}
	var user, name int // the positions of arguments
	for i := 2; i < len(r.Args) && err == nil; i += 2 {
		switch {
		case r.Is(i, "AUTH") && i+2 < len(r.Args):
			i++
			user = i
		case r.Is(i, "SETNAME") && i+1 < len(r.Args):
			name, err = i+1, checkLabel("Client names", r.Args[i+1])
		default:
			err = dispatch.Errorf("Syntax error in HELLO option '%.128s'", r.Args[i])
		}
	}
	if err == nil && user > 0 {
		err = c.logIn(r.Args[user], r.Args[user+1])
	}
	if err != nil {
		return err
	}
	if !c.authenticated() {
		return dispatch.ReplyError("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	if name > 0 {
		c.setLabel(&c.profile.name, r.Args[name])
	}
	c.setProtocol(version == 3)
	f := r.StartFields()
	f.Text("server", "redis")
	f.Text("version", redisVersion)
	f.Int("proto", version)
	f.Int("id", c.id)
	f.Text("mode", "standalone")
	f.Text("role", c.server.roleName())
	f.Name("modules").Array(0)
	f.End()
	return nil
}

func (c *conn) reset(*call) error {
	c.forget()
	c.takePushes()
	c.SetHandle(c.server.handle.For(&c.caller))
	c.setProtocol(false)
	c.trusted.Store(c.server.config.Load().password == "")
	c.replies = repliesOn
	c.mu.Lock()
	c.profile = profile{library: c.profile.library, version: c.profile.version}
	c.mu.Unlock()
	c.Out.Simple("RESET")
	return nil
}
