package backlog

import (
	"slices"
	"time"
)

// A replica that reconnects leaves its old connection here until that times out, and nothing that it
// says tells the two apart from two replicas: it may return from another address, several may share
// one, and many announce none. But it has one connection at a time. So a connection that acknowledges
// bytes from after another has attached belongs to another replica.
//
//	stream  ───────────┬───────────────>
//	old     ════════   │                  may be the new one's past
//	other   ═══════════╪═══════           is not
//	new                ╞═══════

// countCopies returns how many of the connections that qualify are known to be of different replicas.
func (l *Log) countCopies(qualifies func(*Replica) bool) (most int) {
	candidates := make([]*Replica, 0, 16) // so many stay on the stack
	for _, r := range l.replicas {
		if qualifies(r) {
			candidates = append(candidates, r)
		}
	}
	for i, newest := range slices.Backward(candidates) {
		if most > i {
			break
		}
		n := 1
		for _, r := range candidates[:i] {
			if r.acked > newest.joined {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

// callRoll comes as a connection starts to count. It lets the others show at once that they have outlasted its arrival.
func (l *Log) callRoll() {
	l.tell("PING") // as Redis's acknowledgement leaves out the request for it
	l.ask()
}

func (l *Log) countAcked(offset int64) int {
	return l.countCopies(func(r *Replica) bool { return r.acked >= offset })
}

func (l *Log) goodReplicas() int {
	return l.countCopies(func(r *Replica) bool {
		return r.online && r.acked >= 0 && time.Since(r.heard).Truncate(time.Second) <= l.settings.MaxLag
	})
}
