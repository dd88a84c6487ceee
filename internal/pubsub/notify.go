package pubsub

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
)

const (
	// notifyLetters has the classes that A stands for, then new keys and the two forms of channel, in Redis's order.
	notifyLetters = "g$lshzxetdnKE"

	notifyNew      Notifications = 1 << (len(notifyLetters) - 3)
	notifyKeyspace Notifications = 1 << (len(notifyLetters) - 2)
	notifyKeyevent Notifications = 1 << (len(notifyLetters) - 1)
	notifyClasses                = notifyKeyspace - 1
)

// Notifications is Redis's notify-keyspace-events: which changes are published as messages. Zero means none.
type Notifications uint16

func notificationsFor(letter byte) Notifications {
	if letter == 'A' {
		return notifyClasses &^ notifyNew
	}
	if i := strings.IndexByte(notifyLetters, letter); i >= 0 {
		return 1 << i
	}
	return 0
}

// ParseNotifications reads letters such as "KEA". It refuses those for events
// that the store does not report, such as m (a miss).
func ParseNotifications(letters string) (n Notifications, err error) {
	for _, letter := range []byte(letters) {
		flags := notificationsFor(letter)
		if flags == 0 {
			return 0, fmt.Errorf("the event class %q is not one of A%s", letter, notifyLetters)
		}
		n |= flags
	}
	return n, nil
}

// String returns the letters as CONFIG GET gives them.
func (n Notifications) String() string {
	var letters []byte
	for _, letter := range []byte("A" + notifyLetters) {
		if flags := notificationsFor(letter); n&flags == flags {
			letters, n = append(letters, letter), n&^flags
		}
	}
	return string(letters)
}

func (n Notifications) active() bool { return n&notifyClasses != 0 && n&^notifyClasses != 0 }

// SetNotifications applies to ops and transactions that begin afterwards.
func (b *Broker) SetNotifications(n Notifications) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notifications = n
	b.handle.Store().ReportNewKeys(n&notifyNew != 0)
	b.listen()
}

// Notifications returns the current setting.
func (b *Broker) Notifications() Notifications {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notifications
}

func (b *Broker) notify(c *keyspace.Change) {
	n := b.notifications
	if n == 0 || n&notificationsFor(byte(c.Class)) == 0 {
		return
	}
	database := strconv.Itoa(c.Database)
	if n&notifyKeyspace != 0 {
		b.stage(Channel, "__keyspace@"+database+"__:"+c.Key, c.Event)
	}
	if n&notifyKeyevent != 0 {
		b.stage(Channel, "__keyevent@"+database+"__:"+c.Event, c.Key)
	}
}
