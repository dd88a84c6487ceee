package dispatch

func init() {
	register(
		Spec{Name: "ping", Arity: -1, Flags: Fast, Run: ping},
		Spec{Name: "echo", Arity: 2, Flags: Loading | Stale | Fast, Run: echo},
		Spec{Name: "select", Arity: 2, Flags: Loading | Stale | Fast, Run: selectDatabase},
		Spec{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: get},
		Spec{Name: "del", Arity: -2, Flags: Write, Keys: AllKeys, Run: del},
	)
}

func ping(c *Call) error {
	switch len(c.Args) {
	case 1:
		c.Out.Simple("PONG")
		return nil
	case 2:
		return echo(c)
	}
	return c.WrongArity()
}

func echo(c *Call) error {
	c.Out.Bulk(c.Args[1])
	return nil
}

func selectDatabase(c *Call) error {
	number, err := c.Database(1)
	if err != nil {
		return err
	}
	h, err := c.Handle().Select(number)
	if err == nil {
		c.SetHandle(h)
	}
	return c.ReplyOK(err)
}

// get copies from the store's own bytes, where Get would first have to copy a string that is edited in place.
func get(c *Call) error {
	return c.handle.ViewText("GET", c.Args[1], func(text string, found bool) { _ = c.ReplyBulk(text, found, nil) })
}

func del(c *Call) error { return c.ReplyInt(c.DB.Del(c.Args[1:]...)) }
