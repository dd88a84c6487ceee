//go:build !amd64

package hyperloglog

func (r *ranks) mergeDense(dense []byte) { mergePortable(r[:], dense) }

func (r *ranks) histogram() histogram { return r.histogramPortable() }

func (r *ranks) pack(dense []byte) { packPortable(dense, r[:]) }
