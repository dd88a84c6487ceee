package persist

import (
	"encoding/binary"
	"hash/crc64"
	"sync"
)

const (
	// jones is the CRC-64 polynomial that Redis uses, with its bits reversed.
	jones        = 0x95ac9329ac4bc9b5
	checksumSize = 8
)

// wordTable holds, for each byte of a word, what that byte adds to a CRC.
type wordTable [8]crc64.Table

// crcTables returns the tables for the last and the last but one word of a block.
var crcTables = sync.OnceValue(func() *[2]wordTable {
	tables := new([2]wordTable)
	oneByte := crc64.MakeTable(jones)
	for b, crc := range oneByte {
		for following := range 16 {
			tables[following/8][following%8][b] = crc
			crc = oneByte[byte(crc)] ^ crc>>8
		}
	}
	return tables
})

// updateChecksum extends crc, which starts at 0, over p.
//
// It takes sixteen bytes a step. hash/crc64 takes eight, and for a polynomial
// that it does not know, it builds 16 KiB of tables again on each large call.
func updateChecksum(crc uint64, p []byte) uint64 {
	tables := crcTables()
	for ; len(p) >= 16; p = p[16:] {
		last := tables[0].fold(binary.LittleEndian.Uint64(p[8:16]))
		crc = last ^ tables[1].fold(crc^binary.LittleEndian.Uint64(p))
	}
	for _, b := range p {
		crc = tables[0][0][byte(crc)^b] ^ crc>>8
	}
	return crc
}

func (t *wordTable) fold(w uint64) uint64 {
	return (t[7][byte(w)] ^ t[6][byte(w>>8)]) ^ (t[5][byte(w>>16)] ^ t[4][byte(w>>24)]) ^
		((t[3][byte(w>>32)] ^ t[2][byte(w>>40)]) ^ (t[1][byte(w>>48)] ^ t[0][w>>56]))
}
