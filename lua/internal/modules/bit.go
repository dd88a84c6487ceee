package modules

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/redkit/redkit/lua/internal/vm"
)

// word returns argument i rounded, modulo 2^32. Adding the constant leaves just that in the low bits.
func word(c vm.Call, i int) uint32 { return uint32(math.Float64bits(c.Number(i) + (1<<52 + 1<<51))) }

func returnWord(c vm.Call, w uint32) int { return c.ReturnNumber(float64(int32(w))) }

func bitFuncs() vm.Funcs {
	unary := func(f func(uint32) uint32) vm.Func {
		return func(c vm.Call) int { return returnWord(c, f(word(c, 1))) }
	}
	fold := func(f func(a, b uint32) uint32) vm.Func {
		return func(c vm.Call) int {
			w := word(c, 1)
			for i := 2; i <= c.Count(); i++ {
				w = f(w, word(c, i))
			}
			return returnWord(c, w)
		}
	}
	shift := func(f func(w uint32, n int) uint32) vm.Func {
		return func(c vm.Call) int { return returnWord(c, f(word(c, 1), int(word(c, 2)%32))) }
	}
	return vm.Funcs{
		"tobit":   unary(func(w uint32) uint32 { return w }),
		"bnot":    unary(func(w uint32) uint32 { return ^w }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    fold(func(a, b uint32) uint32 { return a & b }),
		"bor":     fold(func(a, b uint32) uint32 { return a | b }),
		"bxor":    fold(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shift(func(w uint32, n int) uint32 { return w << n }),
		"rshift":  shift(func(w uint32, n int) uint32 { return w >> n }),
		"arshift": shift(func(w uint32, n int) uint32 { return uint32(int32(w) >> n) }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(w uint32, n int) uint32 { return bits.RotateLeft32(w, -n) }),
		"tohex":   toHex,
	}
}

// toHex takes a count of digits, which is negative for capitals.
func toHex(c vm.Call) int {
	layout, digits := "%08x", int64(8)
	if c.Count() > 1 {
		digits = int64(int32(word(c, 2)))
	}
	if digits < 0 {
		layout, digits = "%08X", -digits
	}
	return c.ReturnString(fmt.Sprintf(layout, word(c, 1))[8-min(digits, 8):])
}
