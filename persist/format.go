package persist

import "strconv"

const (
	redisMagic  = "REDIS"
	valkeyMagic = "VALKEY"
	headerSize  = 9

	firstChecksumVersion = 5
	lastRedisVersion     = 14
	valkeyVersion        = 80
)

// MaxStringLen is the size of the longest string or node that is read or
// written: twice Redis's default limit for a value.
const MaxStringLen = 1 << 30

// The codes of records other than keys.
const (
	codeKeyMetadata   = 243 // Valkey: slot import
	codeSlot          = 244
	codeFunction      = 245
	codeEarlyFunction = 246
	codeModuleAux     = 247
	codeIdle          = 248
	codeFrequency     = 249
	codeAux           = 250
	codeResize        = 251
	codeExpiry        = 252
	codeExpirySeconds = 253
	codeSelect        = 254
	codeEnd           = 255
)

// The codes of keys.
const (
	codeString            = 0
	codeList              = 1
	codeSet               = 2
	codeSortedSetText     = 3
	codeHash              = 4
	codeSortedSet         = 5
	codeEarlyModule       = 6
	codeModule            = 7
	codeHashZipmap        = 9
	codeListZiplist       = 10
	codeSetIntset         = 11
	codeSortedSetZiplist  = 12
	codeHashZiplist       = 13
	codeListZiplists      = 14
	codeStream            = 15
	codeHashListpack      = 16
	codeSortedSetListpack = 17
	codeListListpacks     = 18
	codeStreamCounted     = 19 // adds the counts of entries added and read
	codeSetListpack       = 20
	codeStreamActive      = 21 // adds consumers' active times

	codeHashExpiringEarly         = 22 // Valkey's, and in another layout that of Redis 7.4's release candidates
	codeHashExpiringListpackEarly = 23
	codeHashExpiring              = 24
	codeHashExpiringListpack      = 25

	codeStreamProducers = 26 // adds idempotent producers
	codeStreamReleased  = 27 // adds NACKed entries
	codeArray           = 28
)

// The first byte of a length, or of a string that has none.
const (
	length14    = 0x40 // with the high 6 of 14 bits; a lower byte is the length itself
	length32    = 0x80
	length64    = 0x81
	stringInt8  = 0xc0
	stringInt16 = 0xc1
	stringInt32 = 0xc2
	stringLZF   = 0xc3
)

// Type is the type of a value. Later releases may add types.
type Type uint8

// The types of values.
const (
	String Type = iota + 1
	List
	Set
	Hash
	SortedSet
	Stream
)

// String returns the name that the TYPE command gives.
func (t Type) String() string {
	return enumName([]string{String: "string", List: "list", Set: "set", Hash: "hash", SortedSet: "zset", Stream: "stream"}, uint8(t))
}

// Encoding is how a file stores a value. Later releases may add encodings.
type Encoding uint8

// The encodings of values. A list or stream may have many nodes; other types have one.
const (
	Plain Encoding = iota + 1 // a string, or elements one by one
	Ziplist
	Listpack
	Intset
	Zipmap
)

// String returns the encoding's name in lower case.
func (e Encoding) String() string {
	return enumName([]string{Plain: "plain", Ziplist: "ziplist", Listpack: "listpack", Intset: "intset", Zipmap: "zipmap"}, uint8(e))
}

func enumName(names []string, value uint8) string {
	if value == 0 || int(value) >= len(names) {
		return "unknown(" + strconv.Itoa(int(value)) + ")"
	}
	return names[value]
}

// format is what a key's code says about its value.
type format struct {
	typ      Type
	encoding Encoding
	counted  bool // the value starts with a count of its elements or nodes
}

// formats is indexed by code. Codes that are not read have the zero format.
var formats = [256]format{
	codeString:            {String, Plain, false},
	codeList:              {List, Plain, true},
	codeSet:               {Set, Plain, true},
	codeSortedSetText:     {SortedSet, Plain, true},
	codeHash:              {Hash, Plain, true},
	codeSortedSet:         {SortedSet, Plain, true},
	codeHashZipmap:        {Hash, Zipmap, false},
	codeListZiplist:       {List, Ziplist, false},
	codeSetIntset:         {Set, Intset, false},
	codeSortedSetZiplist:  {SortedSet, Ziplist, false},
	codeHashZiplist:       {Hash, Ziplist, false},
	codeListZiplists:      {List, Ziplist, true},
	codeHashListpack:      {Hash, Listpack, false},
	codeSortedSetListpack: {SortedSet, Listpack, false},
	codeListListpacks:     {List, Listpack, true},
	codeSetListpack:       {Set, Listpack, false},

	codeHashExpiringEarly:         {Hash, Plain, true},
	codeHashExpiring:              {Hash, Plain, true},
	codeHashExpiringListpackEarly: {Hash, Listpack, false},
	codeHashExpiringListpack:      {Hash, Listpack, false},

	codeStream:          {Stream, Listpack, true},
	codeStreamCounted:   {Stream, Listpack, true},
	codeStreamActive:    {Stream, Listpack, true},
	codeStreamProducers: {Stream, Listpack, true},
	codeStreamReleased:  {Stream, Listpack, true},
}

// paired reports whether an element of this type takes two entries of a node.
func (t Type) paired() bool {
	return t == Hash || t == SortedSet
}
