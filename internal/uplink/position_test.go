package uplink

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/backlog"
)

// The model takes the text apart line by line, and reads the offset with no bound on its size.
func FuzzParseInfo(f *testing.F) {
	id := strings.Repeat("a", backlog.IDLen)
	for _, offset := range []string{"0", "1234", "-1", "+1", "01", "", "4611686018427387903", "4611686018427387904", "18446744073709551617"} {
		f.Add("# Replication\r\nrole:master\r\nmaster_replid2:0\r\nmaster_replid:" + id + "\r\nmaster_repl_offset:" + offset + "\r\nsecond_repl_offset:-1\r\n")
	}
	f.Add("master_repl_offset:7\r\nmaster_replid:" + id)
	f.Add("\r\nmaster_replid:short\r\nmaster_repl_offset:7\r\n")
	f.Add("\r\nmaster_link_error:x\nmaster_repl_offset:9\r\nmaster_replid:" + id + "\r\nmaster_repl_offset:7\r\n")
	f.Fuzz(func(t *testing.T, info string) {
		fields := map[string]string{}
		for _, line := range slices.Backward(strings.Split(info, "\r\n")) { // so that the first of a name stays
			if name, value, ok := strings.Cut(line, ":"); ok {
				fields[name] = value
			}
		}
		id, digits := fields["master_replid"], fields["master_repl_offset"]
		offset, ok := new(big.Int).SetString(digits, 10)

		got, err := parseInfo(info)
		if ok && offset.String() == digits && offset.Sign() >= 0 && offset.BitLen() <= 62 && len(id) == backlog.IDLen {
			require.NoError(t, err)
			require.Equal(t, backlog.Position{ID: id, Offset: offset.Int64()}, got)
		} else {
			require.ErrorContains(t, err, "no valid position")
			require.Less(t, len(err.Error()), 1000)
		}
	})
}
