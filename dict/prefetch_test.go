package dict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/dict"
)

func TestCandidatesIncludeWhatFindWouldFind(t *testing.T) {
	hash := func(e *uint64) uint64 { return *e * 0x9e3779b97f4a7c15 }
	var table dict.Table[uint64]
	table.Init(hash)
	assert.Empty(t, table.Candidates(nil, []uint64{1}))
	for e := range uint64(2000) { // through several rehashes
		table.Insert(hash(&e), e)
		found := table.Candidates(nil, []uint64{hash(&e), hash(new(e / 2))})
		assert.Subset(t, found, []uint64{e, e / 2})
		assert.Less(t, len(found), 10)
	}
}
