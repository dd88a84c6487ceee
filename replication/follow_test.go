package replication_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/replication"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
	"github.com/redkit/redkit/server/servertest"
)

// following returns a follower that has loaded what some commands make.
func following(t *testing.T, options redkit.Options, lines ...string) (*redkit.DB, *replication.Follower, *stage, *take) {
	db, s := open(t, options), newStage(t)
	f := s.follow(db)
	c := s.accept()
	c.write(fullResync(snapshot(t, lines...)))
	require.NoError(t, f.Ready(patiently(t)))
	return db, f, s, c
}

func TestOptionsAreChecked(t *testing.T) {
	db := open(t, redkit.Options{})
	for want, options := range map[string]replication.Options{
		"either Addr":  {},
		"missing port": {Addr: "127.0.0.1"},
		"go together":  {Sentinel: replication.Sentinel{Addrs: []string{"127.0.0.1:1"}}},
		"negative":     {Addr: "127.0.0.1:1", Timeout: -1},
	} {
		_, err := replication.Follow(db, options)
		assert.ErrorContains(t, err, want)
	}
	assert.NoError(t, db.Set("still", "writable"))
}

func TestFollowerIsReadOnly(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		db, s := open(t, redkit.Options{Dir: dir, Fsync: redkit.FsyncNever}), newStage(t)
		blocked := make(chan error)
		go func() {
			_, _, err := db.BLPop(t.Context(), "list")
			blocked <- err
		}()
		f := s.follow(db)
		c := s.accept()
		c.write(fullResync(snapshot(t, "PFADD visitors a b", "XADD log 1-1 f v")))
		c.play("RPUSH list x")
		assert.ErrorIs(t, <-blocked, redkit.ErrReadOnly)

		assert.ErrorIs(t, db.Set("k", "v"), redkit.ErrReadOnly)
		assert.ErrorIs(t, db.Update(t.Context(), func(*redkit.Tx) error { return nil }), redkit.ErrReadOnly)
		assert.ErrorIs(t, db.LoadSnapshot(t.Context(), strings.NewReader(snapshot(t))), redkit.ErrReadOnly)
		_, err := db.WaitReplicas(t.Context(), 0)
		assert.ErrorIs(t, err, redkit.ErrReadOnly)
		for line, want := range map[string]string{
			"FLUSHALL": `-"READONLY You can't write against a read only replica."`, "LLEN list": ":1", "PFCOUNT visitors": ":2",
			"SORT_RO list ALPHA": `*["x"]`, "XREAD BLOCK 1 STREAMS log 0": `*[*["log" *[*["1-1" *["f" "v"]]]]]`,
		} {
			reply, _ := db.Do(t.Context(), strings.Fields(line)...)
			assert.Equal(t, want, reply.String(), line)
		}

		f.Close()
		assert.ErrorIs(t, f.Err(), replication.ErrStopped)
		assert.ErrorIs(t, db.Set("k", "v"), redkit.ErrReadOnly)
		require.NoError(t, replication.Promote(db))
		assert.NoError(t, db.Set("k", "v"))
		assert.Zero(t, db.Stats().Lag)
	}
}

func TestDeadKeysAreHiddenAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, _, _, c := following(t, redkit.Options{MaxKeys: 1, Eviction: redkit.AllKeysLRU}, "SET loaded 1 PX 100")
		soon := time.Now().Add(time.Second).UnixMilli()
		c.play(fmt.Sprint("SET sent 1 PXAT ", soon), "HSET h dead 1", fmt.Sprint("HPEXPIREAT h ", soon, " FIELDS 1 dead"))
		time.Sleep(5 * time.Second)
		for line, want := range map[string]string{
			"GET loaded": "nil", "MGET sent loaded": "*[nil nil]", "TTL sent": ":-2", "DBSIZE": ":0", "KEYS *": "*[]",
			"RANDOMKEY": "nil", "HGETALL h": "*[]", "EXISTS h": ":0",
		} {
			reply, _ := db.Do(t.Context(), strings.Fields(line)...)
			assert.Equal(t, want, reply.String(), line)
		}
		require.NoError(t, db.SetMaxMemory(1))
		assert.Equal(t, 3, db.Stats().Keys)
		require.NoError(t, db.SetMaxMemory(0))

		// The primary's clock was behind.
		c.play("INCR loaded", "PERSIST loaded", "HPERSIST h FIELDS 1 dead")
		assert.Equal(t, "2", get(t, db, "loaded"))
		value, _, err := db.HGet("h", "dead")
		require.NoError(t, err)
		assert.Equal(t, "1", value)

		require.NoError(t, replication.Promote(db))
		eventually(t, func() bool { return db.Stats().Keys == 1 })
	})
}

func TestTransactionShowsWholeAcrossACut(t *testing.T) {
	transaction := wire("MULTI", "INCR n", "SELECT 1", "SET k v", "PUBLISH news hello", "EXEC")
	synctest.Test(t, func(t *testing.T) {
		db, f, s, c := following(t, redkit.Options{})
		news, err := db.Subscribe("news")
		require.NoError(t, err)
		defer news.Close()
		for cut := 1; cut < len(transaction); cut++ {
			c.write(transaction[:cut])
			synctest.Wait()
			require.Zero(t, db.Stats().Keys)
			require.NoError(t, c.Close())
			c = s.accept()
			require.Equal(t, "PSYNC "+history+" 1", c.psync)
			c.write("+CONTINUE " + history + "\r\n")
		}
		for _, b := range []byte(transaction) {
			c.write(string(b))
		}
		message, err := news.Receive(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "hello", message.Payload)
		assert.Equal(t, "1", get(t, db, "n"))
		synctest.Wait()
		assert.Equal(t, replication.Stats{
			Primary: "stage", Connected: true, Offset: int64(len(transaction)), FullSyncs: 1, PartialSyncs: int64(len(transaction) - 1),
		}, f.Stats())

		require.NoError(t, c.Close()) // the database that the stream has selected outlasts the connection
		c = s.accept()
		c.write("+CONTINUE " + strings.Repeat("b", 40) + "\r\n")
		c.play("DEL k")
		assert.Equal(t, 1, db.Stats().Keys)
	})
}

func TestLargeCommandsAndTransactions(t *testing.T) {
	db, _, _, c := following(t, redkit.Options{})
	large := strings.Repeat("x", 60_000)
	lines := []string{"MULTI"}
	for i := range 20_000 {
		if lines = append(lines, fmt.Sprint("RPUSH list ", i)); i%2000 == 0 {
			lines = append(lines, "APPEND text "+large)
		}
	}
	c.play(append(lines, "EXEC", "RPUSH other"+strings.Repeat(" "+large, 10), "SET after 1")...)
	assert.Equal(t, strings.Repeat(large, 10), get(t, db, "text"))
	assert.Equal(t, "1", get(t, db, "after"))
	list, err := db.LRange("list", 0, -1)
	require.NoError(t, err)
	require.Len(t, list, 20_000)
	for i, element := range list {
		require.Equal(t, fmt.Sprint(i), element)
	}
}

func TestOldDataIsServedUntilAResyncIsComplete(t *testing.T) {
	mark := strings.Repeat("m", 40)
	synctest.Test(t, func(t *testing.T) {
		file := snapshot(t, "SET new "+mark[1:])
		for _, transfer := range []string{fullResync(file), "+FULLRESYNC " + history + " 0\r\n$EOF:" + mark + "\r\n" + file + mark} {
			db, f, s, c := following(t, redkit.Options{}, "SET old 1")
			for cut := range len(transfer) {
				require.NoError(t, c.Close())
				c = s.accept()
				c.write(transfer[:cut])
				synctest.Wait()
				require.Equal(t, "1", get(t, db, "old"), cut)
				require.False(t, f.Stats().Connected)
			}
			assert.True(t, f.Stats().Loading)
			c.write(transfer[len(transfer)-1:] + wire("SET next 1"))
			synctest.Wait()
			assert.Equal(t, []string{"", mark[1:], "1"}, []string{get(t, db, "old"), get(t, db, "new"), get(t, db, "next")})
			f.Close()
		}
	})
}

func TestWhatCannotBeAppliedStopsIt(t *testing.T) {
	for want, stream := range map[string]string{
		"module command":  wire("JSON.SET doc $ 1"),
		"unknown command": wire("MULTI", "DEL k", "NOSUCH", "EXEC"),
		"wrong kind":      wire("MULTI", "SET other 1", "LPUSH k x", "EXEC"),
		"out of range":    wire("SELECT 16"),
		"pair up":         wire("EXEC"),
		"Protocol error":  "garbage\r\n",
	} {
		db, f, _, c := following(t, redkit.Options{})
		good := wire("SET k v")
		c.write(good + stream + wire("SET later 1"))
		<-f.Done()
		assert.ErrorIs(t, f.Err(), replication.ErrCannotApply)
		assert.ErrorContains(t, f.Ready(t.Context()), want)
		assert.Equal(t, int64(len(good)), f.Stats().Offset)
		assert.Equal(t, "v", get(t, db, "k"))
		assert.Equal(t, 1, db.Stats().Keys)
		assert.ErrorIs(t, db.Set("k", "v"), redkit.ErrReadOnly)
	}

	db, f, s, c := following(t, redkit.Options{}, "SET old 1")
	require.NoError(t, c.Close())
	s.accept().write(fullResync(strings.Replace(snapshot(t, "SET new value"), "value", "vague", 1)))
	<-f.Done()
	assert.ErrorIs(t, f.Err(), replication.ErrCannotApply)
	assert.ErrorIs(t, f.Err(), redkit.ErrCorrupt)
	assert.Equal(t, "1", get(t, db, "old"))
}

func TestSilenceLagAndBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, f, s, c := following(t, redkit.Options{})
		time.Sleep(20 * time.Second)
		assert.Equal(t, 20*time.Second, db.Stats().Lag)
		c.write(wire("PING"))
		time.Sleep(59 * time.Second)
		assert.Equal(t, 59*time.Second, f.Stats().Lag)
		assert.True(t, f.Stats().Connected)
		time.Sleep(2 * time.Second)
		assert.False(t, f.Stats().Connected)
		assert.ErrorContains(t, f.Stats().Err, "timeout")

		var pauses []time.Duration
		for range 12 {
			before := time.Now()
			require.NoError(t, (<-s.dials).Close())
			pauses = append(pauses, time.Since(before))
		}
		assert.Less(t, pauses[1], 50*time.Millisecond)
		assert.InDelta(t, 1.5, pauses[11].Seconds(), 0.5)

		require.NoError(t, db.Close())
		<-f.Done()
		assert.ErrorIs(t, f.Err(), redkit.ErrClosed)
	})
}

func TestDirectoryKeepsWhatWasApplied(t *testing.T) {
	for _, snapshotsOnly := range []bool{false, true} {
		var ahead atomic.Int64
		options := redkit.Options{
			Dir: t.TempDir(), Fsync: redkit.FsyncNever, Persistence: redkit.Persistence{SnapshotsOnly: snapshotsOnly},
			Clock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
		}
		db := open(t, options)
		require.NoError(t, db.Set("own", "1"))
		require.NoError(t, db.Close())

		ahead.Store(int64(2 * time.Hour))
		db, f, _, c := following(t, options, "SET loaded 1", "SET revived 1 EX 3600")
		c.play("PERSIST revived", "MULTI", "INCR loaded", "SELECT 2", "SADD s a", "EXEC", "PUBLISH not logged")
		f.Close()
		want := contents(t, db)
		require.Len(t, want, 3)
		require.NoError(t, db.Close())
		assert.NoError(t, contents(t, open(t, options)).Diff(want, 0))
	}
}

func TestPasswordAndTLS(t *testing.T) {
	certified := httptest.NewUnstartedServer(nil) // only for its certificate, which is for 127.0.0.1
	certified.StartTLS()
	certified.Close()
	primary := servertest.NewWith(t, redkit.Options{}, server.Options{Password: "secret", Logger: quiet})
	require.NoError(t, primary.DB.Set("k", "v"))
	l, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates})
	require.NoError(t, err)
	go func() { _ = primary.Serve(l) }()

	db := open(t, redkit.Options{})
	trusting := &tls.Config{RootCAs: trust(certified.Certificate())}
	for want, options := range map[string]replication.Options{
		"unknown authority": {Password: "secret", TLS: &tls.Config{RootCAs: trust()}},
		"NOAUTH":            {TLS: trusting},
		"WRONGPASS":         {Password: "guess", TLS: trusting},
	} {
		options.Addr = l.Addr().String()
		f := follow(t, db, options)
		eventually(t, func() bool { return f.Stats().Err != nil })
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		err := f.Ready(ended)
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "guess")
	}
	f := follow(t, db, replication.Options{Addr: l.Addr().String(), User: "default", Password: "secret", TLS: trusting})
	require.NoError(t, f.CatchUp(patiently(t)))
	assert.Equal(t, "v", get(t, db, "k"))
}

func TestPasswordIsNotRepeatedFromARefusal(t *testing.T) {
	s := newStage(t)
	f := follow(t, open(t, redkit.Options{}), replication.Options{Addr: "stage", Dial: s.dial, Password: "secret"})
	c := wrap(t, <-s.dials)
	c.read()
	c.write("-ERR unknown command 'AUTH', with args beginning with: 'secret' \r\n")
	eventually(t, func() bool { return f.Stats().Err != nil })
	assert.EqualError(t, f.Stats().Err, "AUTH is refused: ERR unknown command")
}

func TestSentinelIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var port atomic.Int64
		port.Store(1)
		first, second := newStage(t), newStage(t)
		dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
			switch addr {
			case "primary:1":
				return first.dial(ctx, network, addr)
			case "primary:2":
				return second.dial(ctx, network, addr)
			case "dead":
				return nil, errors.New("refused")
			}
			near, far := net.Pipe()
			go func() {
				for requests := resp.NewReader(far); ; {
					request, err := requests.Read()
					if err != nil {
						return
					}
					reply := "*-1\r\n"
					if addr == "wise" && request.String() == `*["SENTINEL" "GET-MASTER-ADDR-BY-NAME" "main"]` {
						reply = wire(fmt.Sprint("primary ", port.Load()))
					}
					_, _ = far.Write([]byte(reply))
				}
			}()
			return near, nil
		}
		db := open(t, redkit.Options{})
		f := follow(t, db, replication.Options{Dial: dial, Sentinel: replication.Sentinel{Name: "main", Addrs: []string{"dead", "ignorant", "wise"}}})
		first.accept().write(fullResync(snapshot(t, "SET k old")))
		require.NoError(t, f.Ready(t.Context()))

		port.Store(2) // while the old primary is still there
		c := second.accept()
		c.write("+CONTINUE " + strings.Repeat("b", 40) + "\r\n")
		c.play("SET k new")
		assert.Equal(t, "new", get(t, db, "k"))
		assert.Equal(t, "primary:2", f.Stats().Primary)
	})
}

// Whatever follows the handshake, the follower ends up stopped or reconnecting, with a sound store.
func FuzzStream(f *testing.F) {
	file, mark := snapshot(f, "SET k v", "HSET h f v"), strings.Repeat("m", 40)
	f.Add(fullResync(file), wire("SELECT 1", "SET a 1 PXAT 5", "MULTI", "RPUSH l a b", "LPOP l", "PUBLISH c m", "EXEC", "PING", "REPLCONF GETACK *"))
	f.Add("+FULLRESYNC "+history+" 7\r\n$EOF:"+mark+"\r\n"+file+mark, wire("MULTI", "FLUSHALL", "BLPOP l 0", "XADD s 1-1 f v", "MULTI"))
	f.Add(fullResync(file), "*0\r\n"+wire("XREAD BLOCK 0 STREAMS s $", "HPEXPIREAT h 9 FIELDS 1 f", "SWAPDB 0 1")+"*1\r\n$2000000000\r\n")
	f.Add("+CONTINUE "+history+"\r\n", "")
	f.Fuzz(func(t *testing.T, opening, stream string) {
		if growing.MatchString(stream) {
			return
		}
		db, s := open(t, redkit.Options{}), newStage(t)
		follower := s.follow(db)
		c := s.accept()
		_, _ = c.Write([]byte(opening + stream)) // it may hang up early
		require.NoError(t, c.Close())
		select {
		case <-follower.Done():
			require.ErrorIs(t, follower.Err(), replication.ErrCannotApply)
		case <-s.dials:
		}
		follower.Close()
		contents(t, db)
		require.ErrorIs(t, db.Set("k", "v"), redkit.ErrReadOnly)
	})
}
