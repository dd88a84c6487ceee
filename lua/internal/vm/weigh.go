package vm

import "reflect"

// What reflection cannot see. Each lies between the least and the most that gopher-lua may take.
const (
	boxBytes   = 32 // of a string's header, or of a number, which shares a block with others
	leastSlots = 48 // of a map, which starts with 8 or with 64; fewer would let small tables hoard unseen
)

// scale adds up what a value keeps alive. It uses reflection, as gopher-lua's own view of a table or a
// call leaves out much: spare room, the keys of fields that have been removed, and registers with no name.
type scale struct {
	bytes, most int64
	seen        map[uintptr]struct{}
	pending     []reflect.Value // pointers, as a chain of tables may be too long for recursion

	poll  func() error
	steps int
	err   error
}

// weigh estimates the bytes that a machine can reach, but for those of strings. It stops once they are more than most, or poll fails.
func weigh(m *Machine, most int64, poll func() error) (int64, error) {
	s := scale{most: most, seen: map[uintptr]struct{}{}, poll: poll}
	for s.add(reflect.ValueOf(m)); len(s.pending) > 0 && s.goesOn(); {
		last := len(s.pending) - 1
		v := s.pending[last].Elem()
		s.pending = s.pending[:last]
		s.add(v)
	}
	return s.bytes, s.err
}

func (s *scale) goesOn() bool {
	if s.steps++; s.steps%stepsPerPoll == 0 && s.err == nil {
		s.err = s.poll()
	}
	return s.err == nil && s.bytes <= s.most
}

// add counts what v points to, and not v itself.
func (s *scale) add(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if _, seen := s.seen[v.Pointer()]; !seen && !v.IsNil() {
			s.seen[v.Pointer()], s.pending = struct{}{}, append(s.pending, v)
			s.bytes += int64(v.Type().Elem().Size())
		}
	case reflect.Interface:
		if s.add(v.Elem()); !v.IsNil() && v.Elem().Kind() != reflect.Pointer {
			s.bytes += boxBytes
		}
	case reflect.Struct:
		for i := range v.NumField() {
			s.add(v.Field(i))
		}
	case reflect.Slice:
		s.bytes += int64(v.Cap()) * int64(v.Type().Elem().Size())
		fallthrough
	case reflect.Array:
		for i := 0; i < v.Len() && s.goesOn(); i++ {
			s.add(v.Index(i))
		}
	case reflect.Map:
		if !v.IsNil() {
			s.bytes += max(leastSlots, int64(v.Len())*3/2) * int64(v.Type().Key().Size()+v.Type().Elem().Size()+1)
		}
		for entries := v.MapRange(); entries.Next() && s.goesOn(); {
			s.add(entries.Key())
			s.add(entries.Value())
		}
	default:
	}
}
