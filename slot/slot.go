package slot

import "strings"

// Count is the number of slots in a cluster.
const Count = 16384

// Of returns a key's slot, from 0 to Count-1.
func Of(key string) int {
	return int(CRC16(Tag(key)) % Count)
}

// Tag returns the part of a key that decides its slot, as a substring.
func Tag(key string) string {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
		return tag
	}
	return key
}

// CRC16 returns the checksum that a cluster uses, known as CRC-16/XMODEM.
func CRC16(text string) uint16 {
	var crc uint16
	for i := range len(text) {
		crc = crc<<8 ^ remainders[byte(crc>>8)^text[i]]
	}
	return crc
}

// remainders holds, for each byte, what eight steps of long division by
// x¹⁶ + x¹² + x⁵ + 1 leave of it.
var remainders = func() (table [256]uint16) {
	const polynomial = 0x1021
	for b := range table {
		r := uint16(b) << 8
		for range 8 {
			r = r<<1 ^ (r>>15)*polynomial
		}
		table[b] = r
	}
	return table
}()
