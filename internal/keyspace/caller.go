package keyspace

// Caller is a client whose replies leave in batches. Its writes return before they are
// durable, and it calls [Caller.Sync] before it acknowledges any. It is for one goroutine at a time.
type Caller struct {
	// Gone, if set, is asked just before a blocking command is served, under locks and on any goroutine.
	// If it reports true the command fails with context.Canceled, and takes nothing.
	Gone func() bool

	owed receipt
}

// For returns a handle whose ops are those of a caller.
func (h Handle) For(caller *Caller) Handle {
	h.caller = caller
	return h
}

// Sync waits until the caller's writes so far may be acknowledged.
func (c *Caller) Sync() error {
	r := c.owed
	c.owed = receipt{}
	return r.wait()
}

// await waits for a write, or leaves that to Sync if there is a caller.
func (c *Caller) await(r receipt) (err error) {
	if c == nil || r.journal == nil {
		return r.wait()
	}
	if c.owed.journal != r.journal {
		err = c.Sync() // a ticket covers only the earlier ones of its own journal
	}
	c.owed = r
	return err
}

func (c *Caller) isGone() bool { return c != nil && c.Gone != nil && c.Gone() }
