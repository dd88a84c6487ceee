package vm

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openMath() {
	funcs := Funcs{
		"random": random,
		"randomseed": func(c Call) int {
			c.M.random.seed(uint32(Truncate(c.Number(1))))
			return 0
		},
		"max":   extreme(func(a, b float64) bool { return a > b }),
		"min":   extreme(func(a, b float64) bool { return a < b }),
		"ldexp": func(c Call) int { return c.ReturnNumber(math.Ldexp(c.Number(1), c.Int(2))) },
		"frexp": func(c Call) int {
			fraction, exponent := math.Frexp(c.Number(1))
			return c.Return(lua.LNumber(fraction), lua.LNumber(exponent))
		},
		"modf": func(c Call) int {
			whole, fraction := math.Modf(c.Number(1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return c.Return(lua.LNumber(whole), lua.LNumber(fraction))
		},
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / (math.Pi / 180) },
		"rad": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		funcs[name] = func(c Call) int { return c.ReturnNumber(f(c.Number(1))) }
	}
	for name, f := range map[string]func(a, b float64) float64{"atan2": math.Atan2, "fmod": math.Mod, "mod": math.Mod, "pow": math.Pow} {
		funcs[name] = func(c Call) int { return c.ReturnNumber(f(c.Number(1), c.Number(2))) }
	}
	library := m.Library(funcs)
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	m.SetGlobal("math", m.Freeze(library))
}

// log10 is exact for powers of ten, as C's is. Go's gives 2.9999999999999996 for 1000, and scripts count digits with it.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func extreme(beats func(a, b float64) bool) Func {
	return func(c Call) int {
		best := c.Number(1)
		for i := 2; i <= c.Count(); i++ {
			if n := c.Number(i); beats(n, best) {
				best = n
			}
		}
		return c.ReturnNumber(best)
	}
}

// generator is POSIX's lrand48, so that a seed gives the numbers that it gives in Redis.
// Each run starts unseeded, and then takes a random seed.
type generator struct {
	state  uint64
	seeded bool
}

func (g *generator) seed(n uint32) { g.state, g.seeded = uint64(n)<<16|0x330E, true }

func (g *generator) next() float64 {
	if !g.seeded {
		g.state, g.seeded = rand.Uint64(), true
	}
	g.state = (g.state*0x5DEECE66D + 0xB) & (1<<48 - 1)
	return float64(g.state>>17%math.MaxInt32) / math.MaxInt32
}

func random(c Call) int {
	r, low := c.M.random.next(), 1.0
	switch c.Count() {
	case 0:
		return c.ReturnNumber(r)
	case 1:
	case 2:
		low = math.Trunc(c.Number(1))
	default:
		return c.Errorf("wrong number of arguments")
	}
	high := math.Trunc(c.Number(c.Count()))
	if low > high {
		return c.BadArg(c.Count(), "interval is empty")
	}
	return c.ReturnNumber(math.Floor(r*(high-low+1)) + low)
}
