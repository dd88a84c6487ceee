package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit"
)

// benchCase is one form of a command. Its strings are templates: see [scope.expand].
type benchCase struct {
	run    string
	undo   string // runs for each command after a batch, off the clock; or refill
	setup  string // runs once
	needs  string // fixtures that run does not name
	traits traits
	most   func(size) int           // bounds a batch whose commands would get in each other's way
	typed  func(d db, a args) error // makes the call that a says; nil if there is no such method
}

// refill is the undo that builds the fixtures again.
const refill = "refill"

// traits are the cost in the command's doc comment, which is O(1) or O(log n) by default, and what its replies are like.
type traits uint8

const (
	linear    traits = 1 << iota // O(n) or O(n log n)
	quadratic                    // O(n²)
	varies                       // the two servers' replies are only of the same kind
	mayBeZero                    // zero, nil or nothing is a proper reply
)

// tenfold is what ten times the size multiplies the documented cost by.
func (c benchCase) tenfold() float64 {
	switch {
	case c.traits&quadratic != 0:
		return 100
	case c.traits&linear != 0:
		return 10
	}
	return 1
}

func (c benchCase) title() string {
	line, _, _ := strings.Cut(c.run, "\n")
	return line[:min(len(line), 72)]
}

func (c benchCase) sized() bool {
	names := fixturesIn(c.run, c.needs)
	return len(names) > 0 && !slices.Equal(names, []string{"number"}) || strings.Contains(c.run, "{words}")
}

type (
	db   = *redkit.DB
	args = []string
)

// try returns a case that leaves the data as it was.
func try(run string, t traits, typed func(db, args) error) benchCase {
	return benchCase{run: run, traits: t, typed: typed}
}

// change returns a case that has to be undone.
func change(run, undo string, t traits, typed func(db, args) error) benchCase {
	return benchCase{run: run, undo: undo, traits: t, typed: typed}
}

func (c benchCase) after(setup string) benchCase {
	c.setup = setup
	return c
}

func (c benchCase) among(fixture string) benchCase {
	c.needs = fixture
	return c
}

// once is for a command that leaves nothing for the next.
func (c benchCase) once() benchCase {
	c.most = func(size) int { return 1 }
	return c
}

// onceAKey is for a command that uses up its key.
func (c benchCase) onceAKey() benchCase {
	c.most = func(s size) int { return s.keys }
	return c
}

func allCases() []benchCase {
	return slices.Concat(stringCases(), bitCases(), keyCases(), listCases(), hashCases(), setCases(),
		zsetCases(), geoCases(), streamCases(), scriptCases(), serverCases())
}

// These turn the results of a typed call into an error, if they are a failure or a miss.

var errMiss = errors.New("it found nothing")

func done[T any](_ T, err error) error { return err }

func hit[T any](_ T, ok bool, err error) error {
	if err == nil && !ok {
		return errMiss
	}
	return err
}

func some[T comparable](v T, err error) error {
	var zero T
	return hit(v, v != zero, err)
}

func many[T any](v []T, err error) error { return hit(v, len(v) > 0, err) }

func popped[T any](key string, _ T, err error) error { return some(key, err) }

func page[T any](_ []T, _ uint64, err error) error { return err }

// These read an argument that a template has made, so it is well formed. That is part of the typed time.

func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func float(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

// fields groups several pairs of arguments.
func fields(a args) (all [several]redkit.Field) {
	for i := range all {
		all[i] = redkit.Field{Name: a[2*i], Value: a[2*i+1]}
	}
	return all
}
