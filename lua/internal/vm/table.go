package vm

import (
	"slices"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) openTable() {
	m.SetGlobal("table", m.Freeze(m.Library(Funcs{
		"concat": tableConcat, "insert": tableInsert, "remove": tableRemove, "sort": tableSort, "maxn": tableMaxN,
		"getn":     func(c Call) int { return c.ReturnNumber(float64(c.Table(1).Len())) },
		"foreach":  func(c Call) int { return visit(c, Next) },
		"foreachi": tableForEachItem,
	})))
}

func tableConcat(c Call) int {
	t, separator := c.Table(1), ""
	if c.Arg(2) != lua.LNil {
		separator = c.String(2)
	}
	var b []byte
	for i, last := c.OptInt(3, 1), c.OptInt(4, t.Len()); i <= last; i++ {
		text, ok := ToString(Item(t, i))
		if !ok {
			return c.Errorf("invalid value (%s) at index %d in table for 'concat'", Item(t, i).Type(), i)
		}
		if b = c.Append(b, text); i < last {
			b = c.Append(b, separator)
		}
	}
	return c.ReturnString(string(b))
}

func tableInsert(c Call) int {
	t := c.writable(1)
	switch length := t.Len(); c.Count() {
	case 2:
		setItem(t, length+1, c.Arg(2))
	case 3:
		at := c.Int(2)
		if at < 1 || at > length {
			c.Set(t, lua.LNumber(at), c.Arg(3))
			break
		}
		c.Work((length - at) / bytesPerStep)
		t.Insert(at, c.Arg(3))
		gather(t, length+1)
	default:
		return c.Errorf("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(c Call) int {
	t := c.writable(1)
	length := t.Len()
	at := c.OptInt(2, length)
	if at < 1 || at > length {
		return 0
	}
	c.Work((length - at) / bytesPerStep)
	return c.Return(t.Remove(at))
}

func tableSort(c Call) int {
	t, less := c.writable(1), c.L.LessThan
	if c.Arg(2) != lua.LNil {
		fn := c.function(2)
		less = func(a, b lua.LValue) bool { return lua.LVAsBool(c.invoke(fn, a, b)) }
	}
	items := make([]lua.LValue, t.Len())
	c.Made(len(items) * int(unsafe.Sizeof(lua.LValue(nil))))
	for i := range items {
		items[i] = t.RawGetInt(i + 1)
	}
	slices.SortFunc(items, func(a, b lua.LValue) int { // it asks only whether the result is negative
		if c.Work(1); less(a, b) {
			return -1
		}
		return 1
	})
	for i, v := range items {
		t.RawSetInt(i+1, v)
	}
	return 0
}

func tableMaxN(c Call) int {
	var largest lua.LNumber
	t := c.Table(1)
	for key, _ := Next(t, lua.LNil); key != lua.LNil; key, _ = Next(t, key) {
		c.Work(1)
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	}
	return c.Return(largest)
}

func tableForEachItem(c Call) int {
	length := lua.LNumber(c.Table(1).Len())
	return visit(c, func(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
		i, _ := key.(lua.LNumber)
		if i == length {
			return lua.LNil, lua.LNil
		}
		return i + 1, Get(t, i+1)
	})
}

// visit calls argument 2 for each entry of argument 1, until it returns something.
func visit(c Call, next func(*lua.LTable, lua.LValue) (key, value lua.LValue)) int {
	t, fn := c.Table(1), c.function(2)
	for key, value := next(t, lua.LNil); key != lua.LNil; key, value = next(t, key) {
		c.Work(1)
		if result := c.invoke(fn, key, value); result != lua.LNil {
			return c.Return(result)
		}
	}
	return 0
}
