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

// crcTables returns tables in which [k][b] is the CRC of the byte b followed by k zeros.
var crcTables = sync.OnceValue(func() *[16]crc64.Table {
	tables := new([16]crc64.Table)
	oneByte := crc64.MakeTable(jones)
	for b, crc := range oneByte {
		for zeros := range tables {
			tables[zeros][b] = crc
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
	t := crcTables()
	for ; len(p) > 16; p = p[16:] {
		// The second word does not depend on crc, so the CPU works ahead on it.
		second := t[7][p[8]] ^ t[6][p[9]] ^ t[5][p[10]] ^ t[4][p[11]] ^
			t[3][p[12]] ^ t[2][p[13]] ^ t[1][p[14]] ^ t[0][p[15]]
		crc ^= binary.LittleEndian.Uint64(p)
		low, high := uint32(crc), uint32(crc>>32)
		crc = (second ^ t[15][byte(low)] ^ t[14][byte(low>>8)]) ^ (t[13][byte(low>>16)] ^ t[12][low>>24]) ^
			((t[11][byte(high)] ^ t[10][byte(high>>8)]) ^ (t[9][byte(high>>16)] ^ t[8][high>>24]))
	}
	for _, b := range p {
		crc = t[0][byte(crc)^b] ^ crc>>8
	}
	return crc
}
