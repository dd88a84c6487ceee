package redkit

import (
	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

// The arguments and results of the stream commands.
type (
	// XID is an entry's ID. The zero value comes before all others.
	XID = stream.ID
	// XEntry is an ID with its fields, which Get and Fields read.
	XEntry = stream.Entry
	// XTrim says which entries a stream keeps: [XMaxLen] or [XMinID], and perhaps Roughly.
	XTrim = stream.Trim
	// XCounters are the last ID, the greatest deleted ID and the entries ever added, in an [XStreamInfo].
	XCounters = stream.Counters
	// XAddOptions are the flags of XAddWith: the ID, NoMkStream and a Trim.
	XAddOptions = command.XAddOptions
	// XSetIDOptions are the other counters that XSetIDWith sets.
	XSetIDOptions = command.XSetIDOptions
	// XCursor says where to read a stream: [XAfter], [XNew] or [XLast].
	XCursor = command.XCursor
	// XBatch is the Entries that were read from the stream at a Key.
	XBatch = command.XBatch
	// XPosition is where a consumer group stands. The zero value is before the first entry.
	XPosition = command.XPosition
	// XGroupCreateOptions are the flags of XGroupCreateWith: MkStream.
	XGroupCreateOptions = command.XGroupCreateOptions
	// XReader is the Group and the Consumer who read, with a Count.
	XReader = command.XReader
	// XClaimOptions are the flags of XClaimWith.
	XClaimOptions = command.XClaimOptions
	// XAutoClaimOptions are the arguments of XAutoClaim.
	XAutoClaimOptions = command.XAutoClaimOptions
	// XAutoClaimResult is what XAutoClaim has claimed and found gone, and where to go on.
	XAutoClaimResult = command.XAutoClaimResult
	// XPendingOptions narrow XPendingRange to a consumer, or to idle entries.
	XPendingOptions = command.XPendingOptions
	// XPendingEntry is an entry that has been delivered and not acknowledged.
	XPendingEntry = command.XPendingEntry
	// XPendingSummary describes a group's pending list.
	XPendingSummary = command.XPendingSummary
	// XStreamInfo describes a stream.
	XStreamInfo = command.XStreamInfo
	// XStreamDetail is a stream with its groups and the start of each of its lists.
	XStreamDetail = command.XStreamDetail
	// XGroupDetail is a group in an [XStreamDetail].
	XGroupDetail = command.XGroupDetail
	// XConsumerDetail is a consumer in an [XGroupDetail].
	XConsumerDetail = command.XConsumerDetail
	// XGroupInfo describes a consumer group.
	XGroupInfo = command.XGroupInfo
	// XConsumerInfo describes a consumer.
	XConsumerInfo = command.XConsumerInfo
)

// The causes that the stream commands have.
var (
	ErrNoGroup     = command.ErrNoGroup     // the stream has no such consumer group
	ErrGroupExists = command.ErrGroupExists // it has one of that name already

	ErrInvalidID     = stream.ErrInvalidID  // the text is not an ID
	ErrIDTooSmall    = stream.ErrIDTooSmall // a new entry's ID is not past the stream's last
	ErrIDExhausted   = stream.ErrExhausted  // the stream has used the last possible ID
	ErrEntryFields   = stream.ErrFields     // an entry needs one or more fields, each a name and a value
	ErrEntryTooLarge = stream.ErrTooLarge   // the entry is larger than 1 GiB

	ErrBelowTop     = stream.ErrBelowTop     // XSetID's ID is before the newest entry
	ErrBelowDeleted = stream.ErrBelowDeleted // it is before the greatest deleted ID
	ErrBelowLength  = stream.ErrBelowLength  // its EntriesAdded is less than the stream holds
)

// ParseXID reads "ms-seq", or "ms" for "ms-0".
func ParseXID(text string) (XID, error) { return stream.ParseID(text) }

// XMaxID returns the last possible ID, which Redis writes as "+".
func XMaxID() XID { return stream.MaxID() }

// XMaxLen keeps the newest n entries. A negative n keeps all.
func XMaxLen(n int) XTrim { return stream.MaxLen(n) }

// XMinID keeps the entries from id on.
func XMinID(id XID) XTrim { return stream.MinID(id) }

// XAfter reads the entries after an ID. In a group, it reads again those that the consumer has not acknowledged.
func XAfter(key string, id XID) XCursor { return command.XAfter(key, id) }

// XNew reads the entries that are yet to be added. In a group, it reads those that no consumer has been given.
func XNew(key string) XCursor { return command.XNew(key) }

// XLast reads the newest entry. A group cannot.
func XLast(key string) XCursor { return command.XLast(key) }
