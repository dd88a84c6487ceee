package lzf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// ErrCorrupt is wrapped by every error that [Decompress] returns.
var ErrCorrupt = errors.New("lzf: corrupt input")

// Decompress expands src into dst, which must have exactly the original length
// and must not overlap src. It is safe on any input and never writes past
// len(dst). After an error the contents of dst are unspecified.
// It takes O(len(dst)) time.
func Decompress(dst, src []byte) error {
	dst, src = slices.Clip(dst), slices.Clip(src)
	in, out := 0, 0
	for in < len(src) {
		token := in
		first := int(src[in])
		in++

		if first < maxRun {
			n := first + 1
			switch {
			case len(src)-in >= maxRun && len(dst)-out >= maxRun:
				*(*[maxRun]byte)(dst[out : out+maxRun]) = [maxRun]byte(src[in : in+maxRun])
			case n > len(src)-in:
				return corrupt(token, "is cut short")
			case n > len(dst)-out:
				return corrupt(token, "runs past the stated length")
			default:
				copy(dst[out:], src[in:in+n])
			}
			in += n
			out += n
			continue
		}

		n := first >> lengthShift
		if n == longMatch && in < len(src) {
			n += int(src[in])
			in++
		}
		if in >= len(src) {
			return corrupt(token, "is cut short")
		}
		n += lengthBias
		distance := (first<<8|int(src[in]))&(maxDistance-1) + 1
		in++
		from := out - distance
		switch {
		case from < 0:
			return corrupt(token, "refers to bytes before the start")
		case n <= block && n <= distance && len(dst)-out >= block:
			copyBlock(dst[out:out+block], dst[from:from+block])
			out += n
		case n > len(dst)-out:
			return corrupt(token, "runs past the stated length")
		case distance == 1:
			fill(dst[out:out+n], dst[from])
			out += n
		default:
			// Where the match overlaps itself, each pass doubles the pattern.
			for end := out + n; out < end; {
				out += copy(dst[out:end], dst[from:out])
			}
		}
	}
	if out != len(dst) {
		return fmt.Errorf("%w: expands to %d bytes, not the stated %d", ErrCorrupt, out, len(dst))
	}
	return nil
}

// fill sets every byte of dst to b. Padding and zeros make this the commonest
// match that overlaps itself.
func fill(dst []byte, b byte) {
	if len(dst) < 8 {
		for i := range dst {
			dst[i] = b
		}
		return
	}
	word := uint64(b) * 0x0101010101010101
	binary.LittleEndian.PutUint64(dst[len(dst)-8:], word)
	for ; len(dst) > 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, word)
	}
}

func corrupt(token int, problem string) error {
	return fmt.Errorf("%w: the token at byte %d %s", ErrCorrupt, token, problem)
}
