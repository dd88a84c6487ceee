package persist

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// A text score's length byte has three special values.
const (
	scoreNaN = 253 + iota
	scorePlusInf
	scoreMinusInf
)

// collection is the reader's place in a list, set, hash or sorted set.
type collection struct {
	format
	code    byte
	pending uint64 // elements (if Plain) or nodes that are still in the source
	node    node   // read, checked and not yet handed out, if it has entries
	whole   bool   // the first node is the only one

	width   int   // the entries that an element takes in a node
	soonest int64 // the deadline that those of a hash's fields are counted from

	member, text []byte // a Plain element's member and value, kept while the rest of it is read
	digits       [2][number.MaxIntLen]byte
}

func (c *collection) unread() bool {
	return c.pending > 0 || c.node.entries > 0
}

// inOneNode reports whether the node has the whole collection, and is unread.
func (c *collection) inOneNode() bool {
	return c.whole && c.node.entries > 0 && c.node.encoding != Plain
}

// openCollection reads far enough to know whether there are any elements.
func (r *Reader) openCollection(code byte) {
	c := &r.value
	c.code, c.format, c.pending = code, formats[code], 1
	r.record.FieldTTLs = code >= codeHashExpiringEarly && code <= codeHashExpiringListpack
	switch {
	case r.record.FieldTTLs:
		c.width = 3
	case c.typ.paired():
		c.width = 2
	default:
		c.width = 1
	}
	if code == codeHashExpiring || code == codeHashExpiringListpack {
		c.soonest = r.src.int(8)
	}
	if c.counted {
		c.pending = r.src.length()
	}
	if c.encoding == Plain {
		r.record.Count = c.pending
	} else {
		r.nextNode()
	}
	if c.whole = c.pending == 0; !c.unread() {
		r.record.Kind = KindEmptyKey
	}
}

// Elements returns the elements of a collection of any encoding, in the file's
// order, reading them as the loop goes. An error is the last thing yielded.
// Repeated fields and members are not detected.
//
// Breaking out of the loop gives up the elements that are left.
func (rec *Record) Elements() iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) { rec.reader.elements(yield) }
}

func (r *Reader) elements(yield func(Element, error) bool) {
	more := r.eachElement(func(e Element) bool { return yield(e, nil) })
	if err := r.failure(); more && err != nil {
		yield(Element{}, err)
	}
}

func (r *Reader) skipElements() {
	// Opening a node has checked all of it but scores and deadlines.
	if c := &r.value; c.encoding != Plain && c.typ != SortedSet && !r.record.FieldTTLs {
		for r.nextNode() {
			c.node.entries = 0
		}
	}
	r.eachElement(discard)
}

func discard(Element) bool { return true }

// eachElement reads elements until they end, the source fails or yield returns
// false. It returns false in the last case only.
func (r *Reader) eachElement(yield func(Element) bool) bool {
	c := &r.value
	if c.encoding != Plain {
		for r.nextNode() {
			if !r.eachInNode(yield) {
				return false
			}
		}
		return true
	}
	for c.pending > 0 {
		c.pending--
		e := r.plainElement()
		if r.src.err != nil {
			break
		}
		if !yield(e) {
			return false
		}
	}
	return true
}

func (r *Reader) plainElement() Element {
	c, src := &r.value, &r.src
	if !c.typ.paired() {
		return Element{Member: src.string()}
	}
	if r.record.FieldTTLs {
		return r.expiringField()
	}
	c.member = append(c.member[:0], src.string()...)
	e := Element{Member: c.member}
	switch c.code {
	case codeHash:
		e.Value = src.string()
	case codeSortedSetText:
		e.Score = src.textScore()
	default:
		e.Score = math.Float64frombits(uint64(src.int(8)))
	}
	if math.IsNaN(e.Score) {
		src.corrupt(errNaN)
	}
	return e
}

func (s *source) textScore() float64 {
	switch size := s.byte(); size {
	case scoreNaN:
		return math.NaN()
	case scorePlusInf:
		return math.Inf(1)
	case scoreMinusInf:
		return math.Inf(-1)
	default:
		return s.parseScore(s.take(int(size)))
	}
}

func (s *source) parseScore(text []byte) float64 {
	score, ok := number.ParseFloat(view.String(text))
	if !ok {
		s.corrupt(fmt.Errorf("%w: %.40q", errNaN, text))
	}
	return score
}

// The containers of a list's node, in the format that has listpacks.
const (
	containerBare     = 1 // one element, too large to share a node
	containerListpack = 2
)

// nextNode reads on to a node that has entries, and reports whether there is one.
func (r *Reader) nextNode() bool {
	c, src := &r.value, &r.src
	for ; c.node.entries == 0 && c.pending > 0 && src.err == nil; c.pending-- {
		encoding := c.encoding
		if c.code == codeListListpacks {
			switch container := src.length(); container {
			case containerBare:
				encoding = Plain
			case containerListpack:
			default:
				src.corrupt(fmt.Errorf("unknown list container %d", container))
			}
		}
		data := src.string()
		if src.err != nil {
			break
		}
		switch err := c.node.open(encoding, data); {
		case err != nil:
			src.corrupt(err)
		case c.node.entries%c.width != 0:
			src.corrupt(errors.New("the last field or member has no value or score, or no deadline"))
		case c.node.entries == 0 && (encoding == Intset || encoding == Zipmap):
			// Redis skips other empty collections, but refuses these.
			src.corrupt(fmt.Errorf("the %v is empty", encoding))
		}
	}
	return c.node.entries > 0 && src.err == nil
}

// eachInNode uses up the current node. If yield returns false, so does
// eachInNode, but only after it has checked the rest of the node.
func (r *Reader) eachInNode(yield func(Element) bool) bool {
	c := &r.value
	var e Element
	more, part := true, 0
	err := c.node.walk(func(item entry) bool {
		switch {
		case part == 0:
			e.Member = item.text(&c.digits[0])
		case part == 2:
			e.ExpireAt = r.src.fieldExpiry(item)
		case c.typ == Hash:
			e.Value = item.text(&c.digits[1])
		case item.isInt:
			e.Score = float64(item.int)
		default:
			e.Score = r.src.parseScore(item.bytes)
		}
		if r.src.err != nil {
			return false
		}
		if part++; part == c.width {
			part, more = 0, more && yield(e)
		}
		return true
	})
	if err != nil {
		r.src.corrupt(err)
	}
	c.node.entries = 0
	return more
}
