package stream

import (
	"math/bits"
	"unsafe"

	"github.com/google/btree"

	"github.com/redkit/redkit/internal/alloc"
)

const treeDegree = 16

// keyed is an item of a B-tree. The key is beside the pointer, so a search follows none.
type keyed[K, V any] struct {
	key   K
	value *V
}

func newTree[K, V any](less func(a, b keyed[K, V]) bool) *btree.BTreeG[keyed[K, V]] {
	return btree.NewWithFreeListG(treeDegree, less, btree.NewFreeListG[keyed[K, V]](0))
}

// treeSize estimates the heap bytes of a B-tree of n items, which does not tell them.
// Keys mostly arrive in order, and that leaves its nodes half full.
func treeSize[K any](n int) int {
	if n == 0 {
		return 0
	}
	const word = bits.UintSize / 8
	const headers, treeNode = 12 * word, 8 * word
	item := int(unsafe.Sizeof(keyed[K, byte]{}))
	if n < 2*treeDegree {
		return headers + treeNode + alloc.Scanned(item<<bits.Len(uint(n-1)))
	}
	// A node starts as half of one that has split, and doubles. On 64 bits that half's size class has room for one more item.
	const room = 2 * (treeDegree - 1 + word/8)
	perItem := (treeNode + alloc.Scanned(room*item)) * 9 / 8 / treeDegree
	return headers + n*perItem
}

// index orders values by ID. The last is outside the tree, as most work is
// done there, and so that a single value needs no tree at all.
type index[V any] struct {
	tree *btree.BTreeG[keyed[ID, V]] // nil when it would be empty
	tail keyed[ID, V]                // the value is nil in an empty index
}

func (x *index[V]) treeLen() int {
	if x.tree == nil {
		return 0
	}
	return x.tree.Len()
}

func (x *index[V]) len() int {
	if x.tail.value == nil {
		return 0
	}
	return x.treeLen() + 1
}

func (x *index[V]) heapSize() int { return treeSize[ID](x.treeLen()) }

// growth returns what n more values add to heapSize, at most.
func (x *index[V]) growth(n int) int {
	return max(0, treeSize[ID](max(0, x.len()+n-1))-x.heapSize())
}

// insert adds a value under a new key.
func (x *index[V]) insert(key ID, value *V) {
	item := keyed[ID, V]{key, value}
	if x.tail.value == nil || x.tail.key.Less(key) {
		if item, x.tail = x.tail, item; item.value == nil {
			return
		}
	}
	if x.tree == nil {
		x.tree = newTree(func(a, b keyed[ID, V]) bool { return a.key.Less(b.key) })
	}
	x.tree.ReplaceOrInsert(item)
}

// remove takes out a key that is there.
func (x *index[V]) remove(key ID) {
	switch {
	case x.tree == nil:
		x.tail = keyed[ID, V]{}
		return
	case key == x.tail.key:
		x.tail, _ = x.tree.DeleteMax()
	default:
		x.tree.Delete(keyed[ID, V]{key: key})
	}
	if x.tree.Len() == 0 {
		x.tree = nil
	}
}

// first returns the value with the least key, or nil.
func (x *index[V]) first() *V {
	if x.tree == nil {
		return x.tail.value
	}
	item, _ := x.tree.Min()
	return item.value
}

// floor returns the value with the greatest key that is not past id, or nil.
func (x *index[V]) floor(id ID) (value *V) {
	if !id.Less(x.tail.key) {
		return x.tail.value
	}
	if x.tree != nil {
		x.tree.DescendLessOrEqual(keyed[ID, V]{key: id}, func(item keyed[ID, V]) bool {
			value = item.value
			return false
		})
	}
	return value
}

// from returns the first value that may hold id or anything after it, or nil.
func (x *index[V]) from(id ID) *V {
	if value := x.floor(id); value != nil {
		return value
	}
	return x.first()
}

// after returns the value with the least key that is past id, or nil.
func (x *index[V]) after(id ID) *V {
	if !id.Less(x.tail.key) {
		return nil
	}
	value := x.tail.value
	if x.tree != nil {
		id, _ = id.Next()
		x.tree.AscendGreaterOrEqual(keyed[ID, V]{key: id}, func(item keyed[ID, V]) bool {
			value = item.value
			return false
		})
	}
	return value
}

// all yields the values in order.
func (x *index[V]) all(yield func(ID, *V) bool) {
	more := x.tail.value != nil
	if x.tree != nil {
		x.tree.Ascend(func(item keyed[ID, V]) bool {
			more = yield(item.key, item.value)
			return more
		})
	}
	if more {
		yield(x.tail.key, x.tail.value)
	}
}

// directory orders values by name.
type directory[V any] struct {
	tree *btree.BTreeG[keyed[string, V]] // nil when it would be empty
}

func (d directory[V]) len() int {
	if d.tree == nil {
		return 0
	}
	return d.tree.Len()
}

func (d directory[V]) heapSize() int { return treeSize[string](d.len()) }

// growth returns what one more value adds to heapSize.
func (d directory[V]) growth() int { return max(0, treeSize[string](d.len()+1)-d.heapSize()) }

func (d directory[V]) get(name string) *V {
	if d.tree == nil {
		return nil
	}
	item, _ := d.tree.Get(keyed[string, V]{key: name})
	return item.value
}

// set puts a value under a name or, if it is nil, takes the name out.
func (d *directory[V]) set(name string, value *V) {
	if d.tree == nil {
		d.tree = newTree(func(a, b keyed[string, V]) bool { return a.key < b.key })
	}
	if value != nil {
		d.tree.ReplaceOrInsert(keyed[string, V]{name, value})
	} else if d.tree.Delete(keyed[string, V]{key: name}); d.tree.Len() == 0 {
		d.tree = nil
	}
}

func (d directory[V]) all(yield func(*V) bool) {
	if d.tree != nil {
		d.tree.Ascend(func(item keyed[string, V]) bool { return yield(item.value) })
	}
}
