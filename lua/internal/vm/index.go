package vm

import lua "github.com/yuin/gopher-lua"

// gopher-lua keeps every whole-number key below 2^26 in a table's array, and fills the gap before it: "seen[userID] = true"
// can take a gigabyte. So such a key goes into the hash part, as a farKey, unless it is small or its predecessor is in the
// array. All code that may meet such a key uses [Get], [Set] and [Next].

// maxNearKey is the largest key that is in the array whatever the gap.
const maxNearKey = 256

type farKey struct{ lua.LNumber }

// cleared is the value of a far key that has been set to nil, so that a traversal still finds its place.
type cleared struct{ *lua.LNilType }

// arrayIndex returns the index that gopher-lua would give a key in the array, or 0.
func arrayIndex(key lua.LValue) int {
	if n, ok := key.(lua.LNumber); ok && n >= 1 && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n)) {
		return int(n)
	}
	return 0
}

func far(i int) lua.LValue { return farKey{lua.LNumber(i)} }

func farValue(t *lua.LTable, i int) lua.LValue {
	if v := t.RawGetH(far(i)); v != (cleared{}) {
		return v
	}
	return lua.LNil
}

// Get returns t[key], without metamethods.
func Get(t *lua.LTable, key lua.LValue) lua.LValue {
	v := t.RawGet(key)
	if i := arrayIndex(key); i > maxNearKey && v == lua.LNil {
		return farValue(t, i)
	}
	return v
}

// Set does t[key] = v, without metamethods.
func (c Call) Set(t *lua.LTable, key, v lua.LValue) {
	if i := arrayIndex(key); i > 0 {
		setItem(t, i, v)
	} else {
		c.L.RawSet(t, key, v) // which refuses nil and NaN
	}
}

func setItem(t *lua.LTable, i int, v lua.LValue) {
	switch held := t.RawGetInt(i) != lua.LNil; {
	case held && v == lua.LNil && t.RawGetInt(i+1) == lua.LNil && t.Len() == i:
		for t.Remove(i); i > 1 && t.RawGetInt(i-1) == lua.LNil; i-- { // or each "#t" would pass over all that has been cleared
			t.Remove(i - 1)
		}
	case held:
		t.RawSetInt(i, v)
	case v == lua.LNil:
		if i > maxNearKey && farValue(t, i) != lua.LNil {
			t.RawSetH(far(i), cleared{})
		}
	case i > maxNearKey && t.RawGetInt(i-1) == lua.LNil:
		t.RawSetH(far(i), v)
	default:
		if i > maxNearKey && t.RawGetH(far(i)) != lua.LNil {
			t.RawSetH(far(i), lua.LNil)
		}
		t.RawSetInt(i, v)
		gather(t, i)
	}
}

// gather moves the far keys that follow item i into the array, so a sequence is always wholly there.
func gather(t *lua.LTable, i int) {
	for i++; i > maxNearKey && farValue(t, i) != lua.LNil; i++ {
		t.RawSetInt(i, farValue(t, i))
		t.RawSetH(far(i), lua.LNil)
	}
}

// Next returns the entry after a key, or nil.
func Next(t *lua.LTable, key lua.LValue) (next, value lua.LValue) {
	if i := arrayIndex(key); i > 0 && t.RawGetInt(i) == lua.LNil {
		if i > maxNearKey && t.RawGetH(far(i)) != lua.LNil {
			key = far(i)
		} else if t.RawGetInt(i+1) == lua.LNil {
			// Where a removal has left the key past the end of the array, gopher-lua would skip the first named field.
			if length := t.Len(); length == 0 {
				key = lua.LNil
			} else if length < i {
				key = lua.LNumber(length)
			}
		}
	}
	for next, value = t.Next(key); value == (cleared{}); {
		next, value = t.Next(next)
	}
	if key, ok := next.(farKey); ok {
		return key.LNumber, value
	}
	return next, value
}

// holder follows the tables that an event leads to, up to one that has the key or leads no further.
// It returns nil, and where it has got to, if a function or a value of another type comes next.
func holder(object, key lua.LValue, event string) (*lua.LTable, lua.LValue) {
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			break
		}
		handler := metamethod(event, t)
		if handler == nil || Get(t, key) != lua.LNil {
			return t, t
		}
		if handler.Type() != lua.LTTable {
			break
		}
		object = handler
	}
	return nil, object
}

// index is object[key].
func (c Call) index(object, key lua.LValue) lua.LValue {
	t, object := holder(object, key, "__index")
	if t == nil {
		return c.L.GetTable(object, key)
	}
	return Get(t, key)
}

// assign is the intrinsic for "object[key] = v".
func assign(c Call) int {
	if t, object := holder(c.Arg(1), c.Arg(2), "__newindex"); t != nil {
		c.Set(t, c.Arg(2), c.Arg(3))
	} else {
		c.L.SetTable(object, c.Arg(2), c.Arg(3))
	}
	return 0
}

// constructorKey is the intrinsic for the key in "{[key] = v}". The table then passes through gatherAll.
func constructorKey(c Call) int {
	if i := arrayIndex(c.Arg(1)); i > maxNearKey {
		return c.Return(far(i))
	}
	return 1
}

func gatherAll(c Call) int {
	gather(c.Table(1), c.Table(1).Len())
	return 1
}
