package cache

import (
	"context"
	"math/rand/v2"

	"github.com/redkit/redkit/internal/backend"
)

// renewals is how many times a lease is renewed in its own length, so that one may fail.
const renewals = 3

// claim takes the lease on a key, unless it finds an answer or another's lease there.
//
// After any error the flight goes without. A write whose reply was lost might
// arrive after the load has begun, and after a Delete, so it proves nothing.
func (c *core) claim(ctx context.Context, f *flight) {
	if f.blind != nil {
		return
	}
	var found answer
	token, began := rand.Uint64()|1, c.moment.Add(1)
	f.blind = c.editEntry(ctx, f, "lease", func(tx backend.Tx, name string, e envelope) {
		now := tx.Now()
		found, f.foreign = answer{}, e.leased(now)
		if f.satisfiedBy(&e, now) {
			found = e.answer
		} else if !f.foreign {
			e.token, e.leaseUntil = token, now+c.leaseTime.Milliseconds()
			c.putDated(tx, name, e, now)
		}
	})
	switch {
	case f.blind != nil:
		f.foreign = false
	case found.known:
		c.land(f, result{answer: found, proof: proof{began: began}})
	case !f.foreign:
		f.token = token
	}
}

func (c *core) renew(ctx context.Context, f *flight) {
	_, _ = c.underLease(ctx, f, "renew the lease on", func(tx backend.Tx, name string, e envelope) { // settle finds out if it is lost
		e.leaseUntil = tx.Now() + c.leaseTime.Milliseconds()
		c.putDated(tx, name, e, tx.Now())
	})
}

// settle swaps the lease for the answer. If there is none, or no room for it, it
// only gives the lease back. It returns the backend's failure, if any.
func (c *core) settle(ctx context.Context, f *flight, a answer) (err error) {
	if a.known {
		var stored bool
		stored, err = c.underLease(ctx, f, "store", func(tx backend.Tx, name string, _ envelope) { c.putAnswer(tx, name, a, tx.Now()) })
		if stored {
			return nil
		}
		c.counts.discarded.Add(1)
		if err == nil {
			return f.blind
		}
	}
	release := func(tx backend.Tx, name string, e envelope) {
		e.token, e.leaseUntil = 0, 0
		c.putDated(tx, name, e, tx.Now())
	}
	_, _ = c.underLease(ctx, f, "release", release) // failing that, the lease runs out
	return err
}

// underLease runs fn only if the flight's token is still in the entry.
func (c *core) underLease(ctx context.Context, f *flight, action string, fn func(backend.Tx, string, envelope)) (done bool, err error) {
	if f.token == 0 {
		return false, nil
	}
	err = c.editEntry(ctx, f, action, func(tx backend.Tx, name string, e envelope) {
		if done = e.token == f.token; done {
			fn(tx, name, e)
		}
	})
	return done && err == nil, err
}

// editEntry reports its own failure. It outlasts Close, so that no lease is left behind.
func (c *core) editEntry(ctx context.Context, f *flight, action string, fn func(tx backend.Tx, name string, e envelope)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.backendTimeout)
	defer cancel()
	name := c.prefix + f.key
	err := c.edit(ctx, name, func(tx backend.Tx, stored string) { fn(tx, name, open(stored)) })
	c.tolerate(action, f.key, err)
	return err
}
