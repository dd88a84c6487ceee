//go:build !amd64

package hyperloglog

func (r *ranks) mergeDense(dense []byte) { mergePortable(r[:], dense) }

func (r *ranks) histogram() histogram { return r.histogramPortable() }
