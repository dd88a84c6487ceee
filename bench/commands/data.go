package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// size is how much data a case runs on. The numbers are primes, so that they fit no buffer or table exactly.
type size struct {
	name     string
	elements int // in a collection
	bytes    int // in a string
	keys     int // of each fixture; a batch has one command for each, unless there is just one
}

var (
	small  = size{"small", 13, 41, maxBatch}
	medium = size{"medium", 103, 5_003, 67}
	large  = size{"large", 20_011, 300_007, 1}
	huge   = size{"huge", 200_117, 3_000_073, 1}
)

const (
	maxBatch = 211
	several  = 9 // the elements that a command takes or gives, when that is not one or all
)

func (s size) batch() int {
	if s.keys > 1 {
		return s.keys
	}
	return maxBatch
}

// fixture is a value that a template names, as "{hash}". Its own templates name it "{key}".
type fixture struct {
	fill   string // "{...@each}" repeats a command for every element, and "{...@all}" a group of words
	length string // the command whose answer a steady state keeps
}

var fixtures = map[string]fixture{
	"text":    {"SET {key} {words}", "STRLEN"},
	"bits":    {"SET {key} {noise}", "STRLEN"},
	"bits2":   {"SET {key} {words}", "STRLEN"},
	"edited":  {"SET {key} {words}; SETRANGE {key} 1 x", "STRLEN"},
	"grown":   {"SET {key} {words}; APPEND {key} x; APPEND {key} y", "STRLEN"},
	"lastbit": {"SETBIT {key} {endbit} 1", "STRLEN"},
	"phrase":  {"SET {key} {phrase}", "STRLEN"},
	"phrase2": {"SET {key} {phrase@new}", "STRLEN"},
	"number":  {"SET {key} 1234567", "EXISTS"},
	"timed":   {"SET {key} {words} EX 90001", "STRLEN"},
	"keys":    {"MSET {m,v@all}", "EXISTS"},
	"list":    {"RPUSH {key} {m@all}", "LLEN"},
	"numbers": {"RPUSH {key} {int@all}", "LLEN"},
	"hash":    {"HSET {key} {m,v@all}", "HLEN"},
	"counts":  {"HSET {key} {m,int@all}", "HLEN"},
	"ttlhash": {"HSET {key} {m,v@all}; HPEXPIRE {key} {ttl@each} FIELDS 1 {m@each}", "HLEN"},
	"set":     {"SADD {key} {m@all}", "SCARD"},
	"set2":    {"SADD {key} {m@half}", "SCARD"},
	"ints":    {"SADD {key} {int@all}", "SCARD"},
	"ints2":   {"SADD {key} {int@half}", "SCARD"},
	"zset":    {"ZADD {key} {s,m@all}", "ZCARD"},
	"zset2":   {"ZADD {key} {s,m@half}", "ZCARD"},
	"lex":     {"ZADD {key} {zero,m@all}", "ZCARD"},
	"geo":     {"GEOADD {key} {lon,lat,m@all}", "ZCARD"},
	"hll":     {"PFADD {key} {m@all}", "EXISTS"},
	"hll2":    {"PFADD {key} {m@half}", "EXISTS"},
	"stream":  {streamFill, "XLEN"},
	"pending": {streamFill + "; XREADGROUP GROUP g c STREAMS {key} >", "XLEN"},
}

const streamFill = "XADD {key} {id@each} sensor {m@each} reading {v@each}; XGROUP CREATE {key} g 0"

// scope is what a template is expanded for: the command at a place in a batch.
type scope struct {
	size
	place int
	key   string                  // for a fixture's own templates
	dump  func(key string) string // the payload of RESTORE
}

func (s scope) keyOf(fixture string) string { return fixture + ":" + strconv.Itoa(s.place%s.keys) }

// expand turns a template into commands. Semicolons divide commands, and spaces words, where "~" is a space inside one.
// A word in braces is a fixture's key, or parts of elements: "{s,m@head*}" is the score and name of several first ones.
func (s scope) expand(template string) (commands [][]string) {
	if template == "" {
		return nil
	}
	for text := range strings.SplitSeq(template, "; ") {
		each := []int{0}
		if strings.Contains(text, "@each}") {
			each = span(0, s.elements)
		}
		for _, element := range each {
			var args []string
			for word := range strings.SplitSeq(text, " ") {
				args = s.appendWord(args, word, element)
			}
			commands = append(commands, args)
		}
	}
	return commands
}

func (s scope) appendWord(args []string, word string, each int) []string {
	prefix, inner, _ := strings.Cut(word, "{")
	inner, ok := strings.CutSuffix(inner, "}")
	if !ok {
		return append(args, strings.ReplaceAll(word, "~", " "))
	}
	if _, ok := fixtures[inner]; ok {
		return append(args, s.keyOf(inner))
	}
	if fixture, ok := strings.CutPrefix(inner, "dump:"); ok {
		return append(args, s.dump(s.keyOf(fixture)))
	}
	inner, many := strings.CutSuffix(inner, "*")
	parts, where, _ := strings.Cut(inner, "@")
	for _, element := range s.elementsAt(where, many, each) {
		for part := range strings.SplitSeq(parts, ",") {
			args = append(args, prefix+s.part(part, element))
		}
	}
	return args
}

// elementsAt gives different elements to the commands of a batch that share a key.
func (s scope) elementsAt(where string, many bool, each int) []int {
	count, turn := 1, s.place/s.keys
	if many {
		count = several
	}
	anywhere := s.place * 7919 % (s.elements / several) * several
	if s.keys > 1 {
		anywhere = s.place * 7919 % (s.elements - several + 1)
	}
	switch where {
	case "":
		return span(anywhere, count)
	case "end": // the last of several
		return span(anywhere+several-1, 1)
	case "head":
		return span(turn*count, count)
	case "rest": // the first one after several at the head
		return span((turn+1)*several, 1)
	case "tail":
		return span(s.elements-(turn+1)*count, count)
	case "new":
		return span(2*s.elements+s.place*count, count)
	case "each":
		return span(each, 1)
	case "all", "half": // in no order; "half" shares half of its elements with "all"
		all := rand.New(rand.NewPCG(1, 2)).Perm(s.elements)
		for i := range all {
			if where == "half" && all[i]%2 == 1 {
				all[i] += s.elements
			}
		}
		return all
	}
	panic("no such elements: " + where)
}

func span(first, count int) []int {
	elements := make([]int, count)
	for i := range elements {
		elements[i] = first + i
	}
	return elements
}

// part returns one side of an element. Names, scores and IDs all rise with its number.
func (s scope) part(name string, element int) string {
	mixed := uint64(element+1) * 0x9e3779b97f4a7c15
	mixed = (mixed ^ mixed>>29) * 0xbf58476d1ce4e5b9
	switch name {
	case "key":
		return s.key
	case "fresh":
		return "fresh:" + strconv.Itoa(s.place)
	case "m":
		return fmt.Sprintf("user:%06d:%x", element, mixed>>(40+element%5*4))
	case "v":
		return strconv.FormatUint(mixed, 36) + "-value"[:element%7]
	case "s":
		return strconv.FormatFloat(float64(element*137+11)/100, 'f', -1, 64)
	case "zero":
		return "0"
	case "i":
		return strconv.Itoa(element)
	case "n":
		return strconv.Itoa(s.elements)
	case "int":
		return strconv.Itoa(element*613 + 7)
	case "ttl":
		return strconv.FormatUint(9_000_000+mixed>>40, 10)
	case "id":
		return fmt.Sprintf("%d-%d", 1_700_000_000_000+int64(element/3*17), element%3)
	case "lon":
		return strconv.FormatFloat(11+float64(mixed>>44)/(1<<19), 'f', 6, 64)
	case "lat":
		return strconv.FormatFloat(47+float64(mixed>>20&(1<<20-1))/(1<<19), 'f', 6, 64)
	case "byte":
		return strconv.FormatUint(mixed>>20%uint64(s.bytes-20), 10)
	case "bit":
		return strconv.FormatUint(mixed>>20%uint64(8*s.bytes-64), 10)
	case "endbit":
		return strconv.Itoa(8*s.bytes - 1)
	case "words":
		return prose(s.bytes, 0)
	case "phrase":
		return prose(31+s.bytes/1000, uint64(element/s.elements))
	case "noise":
		text := make([]byte, s.bytes)
		_, _ = rand.NewChaCha8([32]byte{}).Read(text) // it never fails
		return string(text)
	}
	panic("no such part: " + name)
}

// prose compresses about as well as English.
func prose(length int, seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 3)), make([]byte, 0, length+16)
	for len(text) < length {
		word := uint64(r.IntN(1+r.IntN(997))+1) * 0x9e3779b97f4a7c15
		text = append(strconv.AppendUint(text, word>>(24+word%32), 36), ' ')
	}
	return string(text[:length])
}

// fixturesIn returns the names of the fixtures that templates use.
func fixturesIn(templates ...string) (names []string) {
	text := strings.ReplaceAll(strings.Join(templates, " "), "{dump:", "{")
	for name := range fixtures {
		if strings.Contains(text, "{"+name+"}") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
