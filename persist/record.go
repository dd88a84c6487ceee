package persist

// Kind says what a [Record] holds. Later releases may add kinds, so a caller
// that must lose nothing treats one that it does not know as an error.
type Kind uint8

// The kinds of records, each with the fields that it sets besides Kind and DB.
const (
	// KindKey is a key: Key, Meta, Type, Encoding, and Value for a string,
	// FieldTTLs for a hash, or Stream and Count for a stream.
	KindKey Kind = iota + 1
	// KindEmptyKey is a collection with no elements: Key, Meta, Type, Encoding.
	// Such a key does not exist in Redis, but faults in old versions saved some.
	KindEmptyKey
	// KindAux is a note such as "redis-ver", which may come anywhere: Key, Value.
	KindAux
	// KindSelect starts the keys of database DB.
	KindSelect
	// KindResize announces the size of database DB: Count, Expiring.
	KindResize
	// KindSlot announces the size of a cluster slot: Slot, Count, Expiring.
	KindSlot
	// KindLibrary is a library of functions: Value, which is its source.
	KindLibrary
	// KindUnsupported is data that [ReaderOptions.SkipUnsupported] has passed over:
	// Unsupported, and Key and Meta if a key holds it.
	KindUnsupported
)

// Meta is what a file keeps about a key besides its name and value.
// The zero value keeps nothing.
type Meta struct {
	ExpireAt  int64  // the deadline in Unix milliseconds, if HasExpiry
	Idle      uint64 // seconds since the last use, if HasIdle
	Frequency uint8  // the logarithmic LFU counter, if HasFrequency

	HasExpiry, HasIdle, HasFrequency bool
}

// Record is one record of a file. It and its bytes belong to the [Reader] and
// are valid until the next call of [Reader.Next]; copy what you keep.
//
// A collection's contents are read on demand, and once, with [Record.Elements],
// [Record.Ziplists] or [Record.Intset], and a stream's with [Record.Entries].
type Record struct {
	Kind     Kind
	Type     Type
	Encoding Encoding
	DB       int
	Key      []byte
	Value    []byte
	Meta     Meta

	FieldTTLs   bool              // the hash is in a format whose fields can have deadlines
	Stream      *StreamState      // the caller may keep it
	Unsupported *UnsupportedError // likewise

	Slot int
	// Count is the number of keys that the file claims will follow, and Expiring
	// how many of those have a deadline. For a Plain collection or a stream,
	// Count is the number of elements or entries. A damaged file can claim
	// anything, so cap these numbers before allocating by them.
	Count, Expiring uint64

	reader *Reader
}

// Element is one element of a collection. Its bytes are valid until the loop
// moves on. Integers appear as their decimal text.
type Element struct {
	Member []byte  // a list's item, a set's or sorted set's member, or a hash's field
	Value  []byte  // in a hash
	Score  float64 // in a sorted set; never NaN

	ExpireAt int64 // a field's deadline in Unix milliseconds, or 0 for none
}
