package suite

import (
	"bytes"
	"slices"
	"time"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// Codec compresses blocks.
type Codec interface {
	// Compress may use dst's capacity, which is ample. If ok is false, src is to be stored as it is.
	Compress(dst, src []byte) (packed []byte, ok bool)
	// Decompress fills dst, which has the original length.
	Decompress(dst, packed []byte) error
}

// The metrics of [Codecs].
var (
	Bandwidth = harness.Metric{Name: "speed", Unit: "MB/s", Of: func(s harness.Sample) float64 { return float64(s.Raw) / s.Elapsed.Seconds() / 1e6 }}
	Packing   = harness.Metric{Name: "size", Unit: "% of the input", Scale: harness.Lower, Of: func(s harness.Sample) float64 { return 100 * float64(s.Packed) / float64(s.Raw) }}
)

// Codecs measures both directions on blocks of a value's size.
func Codecs(libraries ...Library[Codec]) harness.Suite {
	full := harness.Plan{Sources: workload.Blocks, Values: []int{256, 8192}, Ops: []string{"compress", "decompress"}, Rounds: 12, Length: 15 * time.Millisecond}
	return with(harness.Suite{
		Name: "lzf", Title: "Block compression", Metrics: []harness.Metric{Bandwidth, Packing},
		Full: full, Quick: full.With(harness.Plan{Values: []int{8192}, Rounds: 8, Length: 10 * time.Millisecond}),
		Cases: func(plan harness.Plan) ([]harness.Case, []string, error) {
			// Noise is stored as it is, so there is nothing to decompress.
			return slices.DeleteFunc(plan.Cases(), func(c harness.Case) bool { return c.Source == "random" && c.Op == "decompress" }), nil, nil
		},
	}, libraries, func(library Library[Codec], data harness.Data) (harness.Fixture, error) {
		codec, err := library.New(Spec{})
		if err != nil {
			return nil, err
		}
		// One block over and over would be learnt by the branch predictor.
		f := &codecFixture{codec: codec, scratch: make([]byte, 2*data.Value+64)}
		for raw := range slices.Chunk(workload.Block(data.Source, max(1, 1<<19/data.Value)*data.Value), data.Value) {
			b := block{raw: raw, packed: raw}
			if packed, ok := codec.Compress(f.scratch[:0], raw); ok {
				b.packed, b.compressed = bytes.Clone(packed), true
			}
			if !bytes.Equal(f.unpack(b), raw) {
				f.wrong++
			}
			f.blocks = append(f.blocks, b)
		}
		return f, nil
	})
}

type block struct {
	raw, packed []byte
	compressed  bool
}

type codecFixture struct {
	codec   Codec
	blocks  []block
	scratch []byte
	wrong   int64
}

// unpack returns nil if the codec cannot read its own output.
func (f *codecFixture) unpack(b block) []byte {
	out := f.scratch[:len(b.raw)]
	if !b.compressed {
		copy(out, b.packed)
	} else if f.codec.Decompress(out, b.packed) != nil {
		return nil
	}
	return out
}

func (f *codecFixture) Round(r harness.Round) (harness.Sample, error) {
	compress, next := r.Op == "compress", 0
	s := harness.Loop{Batch: max(2, 1<<15/r.Value), Step: func(_, n int) {
		for range n {
			if next++; next == len(f.blocks) {
				next = 0
			}
			if b := f.blocks[next]; compress {
				f.codec.Compress(f.scratch[:0], b.raw)
			} else {
				f.unpack(b)
			}
		}
	}}.Time(r.Length)
	var packed int64
	for _, b := range f.blocks {
		packed += int64(len(b.packed))
	}
	s.Raw, s.Packed, s.Wrong = s.Ops*int64(r.Value), s.Ops*packed/int64(len(f.blocks)), f.wrong
	return s, nil
}
