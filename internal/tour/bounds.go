package tour

import (
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
)

// A command cannot be interrupted, so these keep every one small.
const (
	maxMemory = 256 << 10
	maxKeys   = 200

	maxRounds       = 2000 // of a FOR
	maxWords        = 128
	maxCommandBytes = 16 << 10
	maxReadWord     = 1 << 10 // matching a pattern takes its length times the text's
	maxListLen      = 10_000  // compression would let millions fit in maxMemory
	maxRepeats      = 128     // of random elements, which the size of the key does not bound

	maxReplyBytes = 64 << 10 // that are decoded
	maxShownReply = 1000
)

// admit refuses a command that does not work on keys, or that could take long.
// SAVE, MIGRATE and the like are not in the sandbox's table at all.
func (s *sandbox) admit(spec *dispatch.Spec, args []string) error {
	if spec.Flags.Has(dispatch.Admin | dispatch.PubSub) {
		return dispatch.Errorf("the tour has no %s", strings.ToUpper(spec.Name))
	}
	if spec.Flags.Has(dispatch.ReadOnly) && slices.ContainsFunc(args, func(word string) bool { return len(word) > maxReadWord }) {
		return dispatch.Errorf("in the tour, a command that reads takes words of at most %d bytes", maxReadWord)
	}
	switch spec.Name {
	case "hrandfield", "srandmember", "zrandmember":
		if n, err := strconv.ParseInt(args[min(2, len(args)-1)], 10, 64); err == nil && len(args) > 2 && n < -maxRepeats {
			return dispatch.Errorf("the tour picks at most %d elements that may repeat", maxRepeats)
		}
	case "sort", "sort_ro":
		if slices.ContainsFunc(args[2:], func(word string) bool { return strings.EqualFold(word, "by") || strings.EqualFold(word, "get") }) {
			return dispatch.Errorf("the tour's SORT has no BY or GET")
		}
	}
	if spec.Flags.Has(dispatch.DenyOOM) {
		for _, i := range spec.KeyPositions(args) {
			if s.listLen(args[i]) >= maxListLen {
				return dispatch.Errorf("a list in the tour stops growing at %d elements", maxListLen)
			}
		}
	}
	return nil
}
