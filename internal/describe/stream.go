package describe

import (
	"encoding/binary"
	"strings"

	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/stream"
)

// stream describes the first node.
func (d *description) stream(s *stream.Stream) {
	d.Partial = s.NodeCount() > 1 || s.GroupCount() > 0
	if nodes := s.Layout().Nodes; len(nodes) > 0 {
		d.Blocks = append(d.Blocks, nodeBlock(&nodes[0]))
	}
}

func nodeBlock(n *stream.NodeLayout) layout.Block {
	b := newBlock("node")
	for _, name := range n.Names {
		bytes := append(binary.AppendUvarint(nil, uint64(len(name))), name...)
		b.add("name", -1, len(bytes), bytes, Text(name))
	}
	b.opaque("trimmed", n.Trimmed)
	for i, e := range n.Entries {
		b.add("header", i, len(e.Header), e.Header, e.ID.String())
		b.add("data", i, len(e.Body), e.Body, Text(strings.Join(e.Fields, " ")))
	}
	b.opaque("spare", n.Spare)
	return b.Block
}
