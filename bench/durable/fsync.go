package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
)

const writers = 500

// fsync has many writers each wait until its write is on the disk.
func (b *bench) fsync() {
	each, keys := b.keys/5/writers, b.keys/10
	writes := each * writers

	db := b.open(logging(b.TempDir(), redkit.FsyncAlways))
	ours := contestant{"redkit", func() time.Duration {
		var group sync.WaitGroup
		errs := make([]error, writers)
		defer func() { b.must(errors.Join(errs...)) }()
		return timed(func() {
			for w := range writers {
				group.Go(func() {
					var k key
					value := make([]byte, valueSize)
					for i := 0; i < each && errs[w] == nil; i++ {
						errs[w] = db.SetBytes(k.of(rand.IntN(keys)), value)
					}
				})
			}
			group.Wait()
		})
	}}

	product := realserver.Redis88
	host, port, err := net.SplitHostPort(product.Start(b, "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0").Addr)
	b.must(err)
	theirs := contestant{product.Name, func() time.Duration {
		output, err := exec.CommandContext(b.Context(), filepath.Join(filepath.Dir(product.Binary), "redis-benchmark"),
			"-h", host, "-p", port, "--csv", "-t", "set",
			"-c", strconv.Itoa(writers), "-n", strconv.Itoa(writes), "-r", strconv.Itoa(keys), "-d", strconv.Itoa(valueSize)).Output()
		b.must(err)
		rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
		b.must(err)
		require.Len(b, rows, 2, "%s", output)
		rate, err := strconv.ParseFloat(rows[1][1], 64)
		b.must(err)
		return time.Duration(float64(writes) / rate * float64(time.Second))
	}}

	b.judgeLead(b.race(fmt.Sprintf("%d SETs, each synced: from %d goroutines, or as many clients of redis-benchmark", writes, writers), writes, ours, theirs))
	b.must(db.Close())
}
