// Package payload turns the typed values of a cache or a queue into strings, and back.
package payload

import (
	"encoding/json"

	"github.com/redkit/redkit/internal/view"
)

// Codec must be safe for concurrent use.
type Codec[V any] interface {
	// Encode returns text that does not change afterwards.
	Encode(value V) (string, error)
	// Decode returns a value that shares no mutable memory with any other.
	Decode(text string) (V, error)
}

// Default stores a string as it is, a []byte as a copy, and any other type as JSON.
func Default[V any]() Codec[V] {
	if c, ok := any(text{}).(Codec[V]); ok {
		return c
	}
	if c, ok := any(raw{}).(Codec[V]); ok {
		return c
	}
	return asJSON[V]{}
}

type text struct{}

func (text) Encode(value string) (string, error) { return value, nil }
func (text) Decode(text string) (string, error)  { return text, nil }

type raw struct{}

func (raw) Encode(value []byte) (string, error) { return string(value), nil }
func (raw) Decode(text string) ([]byte, error)  { return []byte(text), nil }

type asJSON[V any] struct{}

func (asJSON[V]) Encode(value V) (string, error) {
	encoded, err := json.Marshal(value)
	return view.String(encoded), err
}

// Decode copies the text, as a type's own UnmarshalJSON may write to what it is given.
func (asJSON[V]) Decode(text string) (value V, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}
