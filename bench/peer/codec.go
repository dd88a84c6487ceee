package peer

import (
	"github.com/golang/snappy"

	"github.com/redkit/redkit/bench/suite"
	"github.com/redkit/redkit/lzf"
)

// The codecs. Snappy has a format of its own, and is in assembly on amd64 and arm64.
var (
	LZF    = suite.Plain("redkit", func() suite.Codec { return redkitCodec{} })
	Snappy = suite.Plain("snappy", func() suite.Codec { return snappyCodec{} })
)

type redkitCodec struct{}

func (redkitCodec) Compress(dst, src []byte) ([]byte, bool) { return lzf.Compress(dst, src) }
func (redkitCodec) Decompress(dst, packed []byte) error     { return lzf.Decompress(dst, packed) }

type snappyCodec struct{}

func (snappyCodec) Compress(dst, src []byte) ([]byte, bool) {
	packed := snappy.Encode(dst[:cap(dst)], src)
	return packed, len(packed) < len(src)
}

func (snappyCodec) Decompress(dst, packed []byte) error {
	_, err := snappy.Decode(dst, packed)
	return err
}
