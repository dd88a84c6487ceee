// Package suite holds the benchmarks. Each takes the libraries to compare, which implement one
// small interface, and the first of which is the subject.
package suite

import (
	"slices"

	"github.com/redkit/redkit/bench/harness"
)

// Library is a contestant, where T is the interface of its suite.
type Library[T any] struct {
	Name string
	New  func(Spec) (T, error)
	// Missing, unless empty, says why the library cannot run on this machine.
	Missing string
}

// Spec says what a library is about to be used for. Only caches are told anything.
type Spec struct {
	Capacity int  // keys to hold at most, or 0 for no cap
	Value    int  // bytes in a value
	TTL      bool // whether writes have a lifetime; if not, their ttl is 0
	Replay   bool // one goroutine measures the hit ratio, so a policy should not lag behind
}

// Plain makes a library of a structure that needs no Spec.
func Plain[T any](name string, create func() T) Library[T] {
	return Library[T]{Name: name, New: func(Spec) (T, error) { return create(), nil }}
}

// with returns s with its libraries, and the way to build a fixture from one.
func with[T any](s harness.Suite, libraries []Library[T], open func(Library[T], harness.Data) (harness.Fixture, error)) harness.Suite {
	s.Missing = map[string]string{}
	for _, library := range libraries {
		s.Libraries = append(s.Libraries, library.Name)
		if library.Missing != "" {
			s.Missing[library.Name] = library.Missing
		}
	}
	s.Open = func(name string, data harness.Data) (harness.Fixture, error) {
		return open(libraries[slices.Index(s.Libraries, name)], data)
	}
	return s
}

// fill creates a library's structure, adds elements to it, and weighs it.
func fill[T any](library Library[T], spec Spec, elements int, add func(T)) (made T, footprint harness.Footprint, err error) {
	footprint, err = harness.Weigh(elements, func() (err error) {
		if made, err = library.New(spec); err == nil {
			add(made)
		}
		return err
	})
	return made, footprint, err
}

// roundFunc is a fixture that needs no type of its own.
type roundFunc func(harness.Round) (harness.Sample, error)

func (f roundFunc) Round(r harness.Round) (harness.Sample, error) { return f(r) }
