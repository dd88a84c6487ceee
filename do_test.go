package redkit_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/resp"
)

func ExampleDB_Do() {
	db := must(redkit.Open(redkit.Options{}))
	defer func() { check(db.Close()) }()
	ctx := context.Background()

	fmt.Println(must(db.Do(ctx, "RPUSH", "jobs", "a", "b")).Int)
	for _, job := range must(db.Do(ctx, "LRANGE", "jobs", "0", "-1")).Elems {
		fmt.Println(job.Text)
	}
	// Output:
	// 2
	// a
	// b
}

func TestDoGivesTheReplyAndItsCause(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		other := must(db.Select(3))
		must(other.Do(t.Context(), "set", "k", "\x00\r\n"))
		assert.Equal(t, "\x00\r\n", orNil(other.Get("k")))
		assert.Equal(t, resp.Null, must(db.Do(t.Context(), "GET", "k")).Kind)

		reply, err := other.Do(t.Context(), "LPOP", "k")
		assert.ErrorIs(t, err, redkit.ErrWrongType)
		assert.Equal(t, `-"WRONGTYPE Operation against a key holding the wrong kind of value"`, reply.String())

		_, err = db.Do(t.Context())
		assert.EqualError(t, err, "ERR empty command")
		for _, name := range []string{"select", "multi", "exec", "discard"} {
			_, err = db.Do(t.Context(), name, "1")
			assert.ErrorContains(t, err, "needs a Session")
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = db.Do(ctx, "BLPOP", "q", "0")
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		require.NoError(t, db.Close())
		_, err = db.Do(t.Context(), "GET", "k")
		assert.ErrorIs(t, err, redkit.ErrClosed)
	})
}

func TestSessionKeepsItsDatabaseAndQueue(t *testing.T) {
	inBubble(t, func(t *testing.T, db *redkit.DB) {
		s := db.NewSession()
		for _, step := range [][2]string{
			{"SELECT 2", `+"OK"`},
			{"EXEC", `-"ERR EXEC without MULTI"`},
			{"DISCARD", `-"ERR DISCARD without MULTI"`},
			{"MULTI", `+"OK"`},
			{"MULTI", `-"ERR MULTI calls can not be nested"`},
			{"SET k a", `+"QUEUED"`},
			{"INCR k", `+"QUEUED"`},
			{"BLPOP q 0", `+"QUEUED"`},
			{"SELECT 5", `+"QUEUED"`},
			{"EXEC", `*[+"OK" -"ERR value is not an integer or out of range" *nil +"OK"]`},
			{"MULTI", `+"OK"`},
			{"SET k b", `+"QUEUED"`},
			{"GET", `-"ERR wrong number of arguments for 'get' command"`},
			{"EXEC", `-"EXECABORT Transaction discarded because of previous errors."`},
			{"MULTI", `+"OK"`},
			{"SET k c", `+"QUEUED"`},
			{"DISCARD", `+"OK"`},
			{"MULTI", `+"OK"`},
			{"GET k", `+"QUEUED"`},
			{"DBSIZE", `+"QUEUED"`},
			{"EXEC", `*[nil :0]`},
		} {
			reply, err := s.Do(t.Context(), strings.Fields(step[0])...)
			assert.Equal(t, step[1], reply.String(), step[0])
			assert.Equal(t, reply.Kind == resp.Error, err != nil, step[0])
		}
		assert.Equal(t, 5, s.Database())
		assert.False(t, s.InMulti())
		assert.Equal(t, "a", orNil(must(db.Select(2)).Get("k")))
	})
}
