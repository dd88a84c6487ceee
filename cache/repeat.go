package cache

import (
	"context"
	"time"
)

// repeater makes the second deletes. They all have one delay, so they fall due in order.
type repeater struct {
	queue  chan repeat
	giveUp context.CancelFunc
	done   chan struct{}
}

type repeat struct {
	key string
	due time.Time
}

const (
	// maxRepeats bounds the second deletes that are yet to come. Past it, Delete waits.
	maxRepeats = 1 << 16
	// repeatTimeout is long enough for a failover, as nobody is waiting.
	repeatTimeout = 10 * time.Second
)

func (c *core) startRepeater() *repeater {
	ctx, giveUp := context.WithCancel(context.Background())
	r := &repeater{make(chan repeat, maxRepeats), giveUp, make(chan struct{})}
	go func() {
		defer close(r.done)
		for next := range r.queue {
			time.Sleep(time.Until(next.due))
			bounded, cancel := context.WithTimeout(ctx, repeatTimeout)
			c.tolerate("delete again", next.key, c.remove(bounded, c.prefix+next.key))
			cancel()
		}
	}()
	return r
}

func (r *repeater) schedule(ctx context.Context, key string, after time.Duration) error {
	select {
	case r.queue <- repeat{key, time.Now().Add(after)}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// finish waits for the queue to drain. After the limit, the deletes that are left fail at once.
func (r *repeater) finish(limit time.Duration) {
	defer r.giveUp()
	defer time.AfterFunc(limit, r.giveUp).Stop()
	close(r.queue)
	<-r.done
}
