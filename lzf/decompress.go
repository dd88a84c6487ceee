package lzf

import (
	"errors"
	"fmt"
)

// ErrCorrupt is wrapped by every error that [Decompress] returns.
var ErrCorrupt = errors.New("lzf: corrupt input")

// Decompress expands src into dst, which must have exactly the original length
// and must not overlap src. It is safe on any input and never writes past
// len(dst). After an error the contents of dst are unspecified.
// It takes O(len(dst)) time.
func Decompress(dst, src []byte) error {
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

func corrupt(token int, problem string) error {
	return fmt.Errorf("%w: the token at byte %d %s", ErrCorrupt, token, problem)
}
