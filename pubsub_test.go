package redkit_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// drain describes what arrives within a millisecond of a bubble's time.
func drain[T any](t *testing.T, receive func(context.Context) (T, error)) (got []string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for {
		value, err := receive(ctx)
		if missed, ok := errors.AsType[*redkit.MissedError](err); ok {
			got = append(got, fmt.Sprint("missed ", missed.Count))
		} else if err != nil {
			require.ErrorIs(t, err, context.DeadlineExceeded)
			return got
		} else {
			got = append(got, strings.Join(strings.Fields(strings.Trim(fmt.Sprint(value), "{}")), " "))
		}
	}
}

func TestChannelsAndPatterns(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		sub, other := must(db.Subscribe("news", "news")), must(must(db.Select(3)).PSubscribe("*"))
		check(sub.PSubscribe("n[a-e]w?"))
		assert.Equal(t, 3, must(db.Publish("news", "1")))
		assert.Equal(t, 1, must(db.Publish("sport", "2")))
		sub.Unsubscribe("news", "unknown")
		other.PUnsubscribe()
		assert.Equal(t, 1, must(db.Publish("news", "3")))
		assert.Equal(t, []string{"news 1", "news n[a-e]w? 1", "news n[a-e]w? 3"}, drain(t, sub.Receive))
		assert.Equal(t, []string{"news * 1", "sport * 2"}, drain(t, other.Receive))
		sub.Close()
		assert.Zero(t, must(db.Publish("news", "4")))
		assert.ErrorIs(t, sub.Subscribe("news"), redkit.ErrUnsubscribed)
	})
}

func TestPublishingInATransaction(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		sub := must(db.Subscribe("c"))
		assert.Equal(t, errAbort, db.Update(t.Context(), func(tx *redkit.Tx) error { must(tx.Publish("c", "dropped")); return errAbort }))
		commit := holdTransaction(t, db, func(tx *redkit.Tx) error {
			assert.Equal(t, 1, must(tx.Publish("c", "first")))
			must(tx.Publish("c", "second"))
			return nil
		})
		must(db.Publish("c", "outside"))
		assert.Equal(t, []string{"c outside"}, drain(t, sub.Receive))
		commit()
		assert.Equal(t, []string{"c first", "c second"}, drain(t, sub.Receive))
	})
}

func TestSlowSubscriberLearnsWhereAndHowMuchItMissed(t *testing.T) {
	for _, buffer := range []redkit.Buffer{{Messages: 2}, {Bytes: 4}} {
		inBubble(t, func(t *testing.T, db *redkit.DB) {
			sub := must(db.SubscribeWith(redkit.SubscribeOptions{Channels: []string{"c"}, Buffer: buffer}))
			for i := range 5 {
				must(db.Publish("c", strconv.Itoa(i)))
			}
			assert.Equal(t, "0", must(sub.Receive(t.Context())).Payload)
			must(db.Publish("c", "5"))
			must(db.Publish("c", "6"))
			assert.Equal(t, []string{"c 1", "missed 3", "c 5", "missed 1"}, drain(t, sub.Receive))
		})
	}
	_, err := open(t, redkit.Options{}).SubscribeWith(redkit.SubscribeOptions{Buffer: redkit.Buffer{Bytes: -1}})
	assert.ErrorContains(t, err, "negative")
}

func TestEveryMessageIsReceivedInOrderOrCounted(t *testing.T) {
	const publishers, each = 3, 3000
	db := open(t, redkit.Options{})
	sub := must(db.SubscribeWith(redkit.SubscribeOptions{Patterns: []string{"*"}, Buffer: redkit.Buffer{Messages: 500}}))
	for p := range publishers {
		go func() {
			for i := range each {
				must(db.Publish(strconv.Itoa(p), strconv.Itoa(i+1)))
			}
		}()
	}
	var accounted int64
	last := map[string]int{}
	for message, err := range sub.All(t.Context()) {
		if missed, ok := errors.AsType[*redkit.MissedError](err); ok {
			accounted += missed.Count
		} else {
			require.NoError(t, err)
			n := must(strconv.Atoi(message.Payload))
			require.Greater(t, n, last[message.Channel])
			last[message.Channel] = n
			accounted++
		}
		if accounted >= publishers*each {
			sub.Close()
		}
	}
	assert.EqualValues(t, publishers*each, accounted)
}

func TestReceiversShareABatchAndAreAllWoken(t *testing.T) {
	for _, want := range []error{redkit.ErrClosed, redkit.ErrUnsubscribed} {
		inBubble(t, func(t *testing.T, db *redkit.DB) {
			sub := must(db.Subscribe("c"))
			var received atomic.Int64
			var receivers sync.WaitGroup
			for range 6 {
				receivers.Go(func() {
					if _, err := sub.Receive(t.Context()); err == nil {
						received.Add(1)
					} else {
						assert.ErrorIs(t, err, want)
					}
				})
			}
			synctest.Wait()
			check(db.Update(t.Context(), func(tx *redkit.Tx) error {
				for range 3 {
					must(tx.Publish("c", "m"))
				}
				return nil
			}))
			synctest.Wait()
			assert.EqualValues(t, 3, received.Load())
			if errors.Is(want, redkit.ErrClosed) {
				check(db.Close())
			} else {
				sub.Close()
			}
			receivers.Wait()
		})
	}
}

func TestWaitingMessagesOutliveTheStore(t *testing.T) {
	db := open(t, redkit.Options{})
	sub := must(db.Subscribe("c"))
	must(db.Publish("c", "last"))
	check(db.Close())
	var errs []error
	for _, err := range sub.All(t.Context()) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 2)
	assert.NoError(t, errs[0])
	assert.ErrorIs(t, errs[1], redkit.ErrClosed)
}
