package bloom

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	magic        = "RKBF"
	version      = 1
	headerSize   = len(magic) + 1 + 4
	checksumSize = 8
)

// AppendTo appends the serialised form to dst. It has every key that was added before the call. O(size).
func (f *Filter) AppendTo(dst []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, headerSize+len(f.blocks)*blockBytes+checksumSize)
	dst = append(append(dst, magic...), version)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(f.blocks)))
	for i := range f.blocks {
		for w := range blockWords {
			dst = binary.LittleEndian.AppendUint64(dst, f.blocks[i].word(w))
		}
	}
	return binary.LittleEndian.AppendUint64(dst, xxhash.Sum64(dst[start:]))
}

// FromBytes copies a filter out of its serialised form. Anything else is ErrCorrupt:
// one lost bit would hide keys. O(size).
func FromBytes(data []byte) (*Filter, error) {
	if len(data) < headerSize+checksumSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("%w: no header", ErrCorrupt)
	}
	if v := data[len(magic)]; v != version {
		return nil, fmt.Errorf("%w: version %d is not known", ErrCorrupt, v)
	}
	n, end := binary.LittleEndian.Uint32(data[len(magic)+1:]), len(data)-checksumSize
	words := data[headerSize:end]
	if n == 0 || n > maxBlocks || int(n)*blockBytes != len(words) {
		return nil, fmt.Errorf("%w: %d blocks in %d bytes", ErrCorrupt, n, len(words))
	}
	if xxhash.Sum64(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, fmt.Errorf("%w: wrong checksum", ErrCorrupt)
	}
	f := &Filter{make([]block, n)}
	for i := range len(words) / 8 {
		f.blocks[i/blockWords][i%blockWords] = binary.LittleEndian.Uint64(words[8*i:])
	}
	return f, nil
}
