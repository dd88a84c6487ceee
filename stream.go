package redkit

import (
	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

// The arguments and results of the stream commands. IDs, entries and trims are those of package [stream].
type (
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
	// XGroupInfo describes a consumer group.
	XGroupInfo = command.XGroupInfo
	// XConsumerInfo describes a consumer.
	XConsumerInfo = command.XConsumerInfo
)

// The causes that stream commands can have, besides those of package [stream].
var (
	ErrNoGroup     = command.ErrNoGroup     // the stream has no such consumer group
	ErrGroupExists = command.ErrGroupExists // it has one of that name already
)

// XAfter reads the entries after an ID. In a group, it reads again those that the consumer has not acknowledged.
func XAfter(key string, id stream.ID) XCursor { return command.XAfter(key, id) }

// XNew reads the entries that are yet to be added. In a group, it reads those that no consumer has been given.
func XNew(key string) XCursor { return command.XNew(key) }

// XLast reads the newest entry. A group cannot.
func XLast(key string) XCursor { return command.XLast(key) }
