package compat

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// canonical hides the two known differences in the text of a score or a coordinate. Redis writes
// -0 in one encoding and 0 in the other, and for a few numbers it settles for
// other digits than the fewest, which identify the same number.
func canonical(c history.Command, v resp.Value) resp.Value {
	if c.Args[0] == "XINFO" || c.Args[0] == "XPENDING" {
		return canonicalStream(c, v)
	}
	if name := strings.ToUpper(c.Args[0]); !strings.HasPrefix(strings.TrimPrefix(name, "B"), "Z") && !strings.HasPrefix(name, "GEO") {
		return v
	}
	for i, e := range v.Elems {
		v.Elems[i] = canonical(c, e)
	}
	const manyDigits = 16
	score, err := strconv.ParseFloat(v.Text, 64)
	switch {
	case v.Text == "-0":
		v.Text = "0"
	case err == nil && len(v.Text) >= manyDigits && strings.Contains(v.Text, "."):
		v.Text = number.FormatFloat(score)
	}
	return v
}

func mismatch(got, want resp.Value) error {
	return fmt.Errorf("redkit replies\n%.600v\nand Redis\n%.600v", got, want)
}

// compare checks two replies that need no further command.
func compare(c history.Command, got, want resp.Value) error {
	agree := got.String() == want.String()
	switch c.Compare {
	case history.Unordered:
		agree = sameShape(got, want) && slices.Equal(groups(got, c.Group), groups(want, c.Group))
	case history.Timed:
		agree = closeInTime(got, want, c.Tolerance)
	case history.Shaped:
		agree = got.Kind == want.Kind
	default:
	}
	if !agree {
		return mismatch(got, want)
	}
	return nil
}

func closeInTime(a, b resp.Value, tolerance int64) bool {
	return a.Kind == b.Kind && a.Text == b.Text && (a.Int == b.Int || min(a.Int, b.Int) > 0 && max(a.Int-b.Int, b.Int-a.Int) <= tolerance) &&
		slices.EqualFunc(a.Elems, b.Elems, func(a, b resp.Value) bool { return closeInTime(a, b, tolerance) })
}

// sameShape compares all but the texts.
func sameShape(a, b resp.Value) bool {
	return a.Kind == b.Kind && a.Int == b.Int && slices.EqualFunc(a.Elems, b.Elems, sameShape)
}

// groups returns a reply's strings, size at a time, in sorted order.
func groups(v resp.Value, size int) []string {
	var all []string
	for group := range slices.Chunk(rig.Leaves(v), size) {
		all = append(all, fmt.Sprintf("%q", group))
	}
	slices.Sort(all)
	return all
}

// checkPick checks a random pick against Redis's, and against the sorted groups that it may come from.
func checkPick(c history.Command, got, want resp.Value, population []string) error {
	if !sameShape(got, want) {
		return mismatch(got, want)
	}
	for _, group := range groups(got, c.Group) {
		i, ok := slices.BinarySearch(population, group)
		if !ok {
			return fmt.Errorf("redkit picks %.100s, which is not there, or not so often", group)
		}
		if !c.Repeats {
			population = slices.Concat(population[:i], population[i+1:])
		}
	}
	return nil
}
