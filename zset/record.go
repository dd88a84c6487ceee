package zset

import (
	"encoding/binary"
	"math"
	"strings"
	"unsafe"

	"github.com/redkit/redkit/internal/alloc"
)

// This file holds all of the package's unsafe code. It is sound because every
// *record comes from newRecord, which puts it at the start of a pointer-free
// block that also holds the member, and those bytes are never written again.

// A record is a score, followed in the same allocation by its member.
type record struct {
	score  float64
	epoch  uint16 // see indexed.epoch
	length uint16 // of the member, or longMember if four bytes of length come first
}

const (
	headerSize = 12 // a record without its padding
	longMember = math.MaxUint16
	// minRecord covers the padding, and keeps clear of the allocator's shared
	// blocks for tiny objects, which would keep each other alive.
	minRecord = 16
)

func memberOffset(length int) int {
	if length < longMember {
		return headerSize
	}
	return headerSize + 4
}

func recordSize(length int) int { return max(memberOffset(length)+length, minRecord) }

func newRecord(member string, score float64, epoch uint16) *record {
	block := make([]byte, recordSize(len(member)))
	binary.NativeEndian.PutUint32(block[headerSize:], uint32(len(member))) // a short member overwrites it
	copy(block[memberOffset(len(member)):], member)
	r := (*record)(unsafe.Pointer(&block[0]))
	r.score, r.epoch, r.length = score, epoch, uint16(min(len(member), longMember))
	return r
}

// member returns the member without copying it.
func (r *record) member() string {
	text, length := unsafe.Add(unsafe.Pointer(r), headerSize), int(r.length)
	if length == longMember {
		text, length = unsafe.Add(text, 4), int(binary.NativeEndian.Uint32((*[4]byte)(text)[:]))
	}
	return unsafe.String((*byte)(text), length)
}

func (r *record) heapSize() int { return alloc.Size(recordSize(len(r.member()))) }

func compareRecords(a, b *record) int {
	if a == b {
		return 0
	}
	return strings.Compare(a.member(), b.member())
}
