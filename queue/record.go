package queue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/view"
)

// State is where a job is.
type State uint8

// The states. The package's documentation has a picture.
const (
	absent   State = iota
	Ready          // waiting for a worker
	Delayed        // waiting for its time, or its retry
	Active         // under a lease
	Dead           // out of attempts
	Finished       // done, and still remembered
	states
)

// stateNames are part of the stored format.
var stateNames = [states]string{"absent", "ready", "delayed", "active", "dead", "finished"}

func (s State) String() string {
	if s >= states {
		return "State(" + strconv.Itoa(int(s)) + ")"
	}
	return stateNames[s]
}

// record is all that is known of a job but its value.
type record struct {
	state    State
	attempts int
	added    int64
	at       int64  // its score in its index; for a ready job, since when it has been
	token    uint64 // random at each add and claim, so a record never returns to an earlier text
	failure  string // the latest
}

func (r *record) appendTo(b []byte) []byte {
	b = append(append(b, stateNames[r.state]...), ' ')
	b = append(strconv.AppendInt(b, int64(r.attempts), 10), ' ')
	b = append(strconv.AppendInt(b, r.added, 10), ' ')
	b = append(strconv.AppendInt(b, r.at, 10), ' ')
	b = append(strconv.AppendUint(b, r.token, 10), ' ')
	return append(b, r.failure...)
}

// encoder writes many records into few allocations. It only ever appends, so its strings do not change.
type encoder struct{ buffer []byte }

func (e *encoder) encode(r *record) string {
	start := len(e.buffer)
	e.buffer = r.appendTo(e.buffer)
	return view.String(e.buffer[start:])
}

// words takes a text apart from the left. After any fault, bad stays set.
type words struct {
	rest string
	bad  bool
}

func (w *words) next() string {
	word, rest, found := strings.Cut(w.rest, " ")
	w.rest, w.bad = rest, w.bad || !found
	return word
}

func (w *words) number(bits int) uint64 {
	n, err := strconv.ParseUint(w.next(), 10, bits)
	w.bad = w.bad || err != nil
	return n
}

func parseRecord(text string) (record, error) {
	w := words{rest: text}
	state := slices.Index(stateNames[:], w.next())
	r := record{State(state), int(w.number(31)), int64(w.number(63)), int64(w.number(63)), w.number(64), ""}
	if r.failure = w.rest; w.bad || state <= int(absent) {
		return record{}, fmt.Errorf("%w: the job's record is %.80q", ErrFormat, text)
	}
	return r, nil
}
