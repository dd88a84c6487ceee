// This lesson kills a process in the middle of a transaction, and recovers its data from the log.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/resp"
)

// bankVariable holds a directory when this program runs as its own child.
const bankVariable = "REDKIT_LESSON_BANK"

func main() {
	if dir := os.Getenv(bankVariable); dir != "" {
		bank(dir)
		return
	}
	lesson.Title("crash: the append-only log", `
		A snapshot loses whatever came after it. So a durable store also appends each
		write to a log, and answers only once that is done. After a crash it loads
		the last snapshot and runs the log again.`)
	scratch := lesson.Must(os.MkdirTemp("", "redkit-lesson"))
	defer func() { lesson.Check(os.RemoveAll(scratch)) }()

	crashed := filepath.Join(scratch, "crashed")
	kill(crashed)
	readLog(crashed)
	recovery(crashed)
	powerCut(crashed)
	damage(crashed)
	rewrite(crashed)
	groupCommit(filepath.Join(scratch, "busy"))
}

func open(dir string) (*redkit.DB, error) {
	return redkit.Open(redkit.Options{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
}

// bank is the child. It reports what it does, and hangs halfway through its third transfer.
func bank(dir string) {
	db := lesson.Must(open(dir))
	lesson.Check(db.Set("ada", "100"))
	fmt.Println("ada has 100: done")
	for _, amount := range []int64{10, 20, 40} {
		lesson.Check(db.Update(context.Background(), func(tx *redkit.Tx) error {
			lesson.Must(tx.IncrBy("ada", -amount))
			if amount == 40 {
				fmt.Println("ada pays bob 40: taken from ada, and...")
				lesson.Must(io.ReadAll(os.Stdin)) // ends only if the parent does
				return errors.New("the lesson has gone")
			}
			_, err := tx.IncrBy("bob", amount)
			return err
		}))
		fmt.Printf("ada pays bob %d: done\n", amount)
	}
}

func kill(dir string) {
	lesson.Section("The crash", `
		A child process runs a bank, where each transfer is a transaction. We kill it
		halfway through one, with no chance to clean up.`)
	child := exec.Command(lesson.Must(os.Executable()))
	child.Env, child.Stderr = append(os.Environ(), bankVariable+"="+dir), os.Stderr
	lesson.Must(child.StdinPipe())
	reports := bufio.NewScanner(lesson.Must(child.StdoutPipe()))
	lesson.Check(child.Start())
	lesson.Figure()
	for reports.Scan() {
		lesson.Row("child:  %s", reports.Text())
		if strings.HasSuffix(reports.Text(), "...") {
			lesson.Check(child.Process.Kill())
			lesson.Row("parent: kill -9")
		}
	}
	_ = child.Wait() // it reports the kill
}

// logPath finds the file of commands.
func logPath(dir string) string {
	return filepath.Join(dir, lesson.Must(fs.Glob(os.DirFS(dir), "appendonlydir/*.incr.aof"))[0])
}

func readLog(dir string) {
	lesson.Section("What it left", `
		The log holds commands as a client would send them, shown here one to a line.
		A line that starts with # is the header of a batch: the length and checksum
		of its commands, how much of the file was known to be on the disk, and a
		checksum of the header. Redis skips such lines, so it reads this log too.`)
	file := lesson.Must(os.ReadFile(logPath(dir)))
	lesson.Figure()
	for rest := file; len(rest) > 0; {
		offset := len(file) - len(rest)
		if rest[0] == '#' {
			var header []byte
			header, rest, _ = bytes.Cut(rest, []byte("\r\n"))
			lesson.Row("%3d  %s", offset, header)
			continue
		}
		var parser resp.Parser
		args, n, err := parser.Parse(rest)
		lesson.Check(err)
		lesson.Row("%3d      %s", offset, bytes.Join(args, []byte(" ")))
		rest = rest[n:]
	}
	lesson.Say(`The third transfer is not there: a transaction is logged when it commits.`)
}

// reopen opens a copy of dir whose log has been edited, and describes what it finds.
func reopen(dir string, edit func(file []byte) []byte) string {
	copied := dir + "-copy"
	lesson.Check(os.CopyFS(copied, os.DirFS(dir)))
	defer func() { lesson.Check(os.RemoveAll(copied)) }()
	path := logPath(copied)
	lesson.Check(os.WriteFile(path, edit(lesson.Must(os.ReadFile(path))), 0o600))

	db, err := open(copied)
	if fault, ok := errors.AsType[*redkit.FileError](err); ok && errors.Is(err, redkit.ErrCorrupt) {
		return fmt.Sprintf("refused: %s is damaged at offset %d", filepath.Base(fault.File), fault.Offset)
	}
	lesson.Check(err)
	defer func() { lesson.Check(db.Close()) }()
	found := fmt.Sprintf("ada %3d + bob %2d", lesson.Must(db.IncrBy("ada", 0)), lesson.Must(db.IncrBy("bob", 0)))
	if db.PersistenceStatus().TornTail != "" {
		found += ", and a torn tail set aside"
	}
	return found
}

func recovery(dir string) {
	lesson.Section("Recovery", `Opening the directory replays the log. All that was "done" is back:`)
	lesson.Figure()
	lesson.Row("%s", reopen(dir, func(file []byte) []byte { return file }))
}

func powerCut(dir string) {
	lesson.Section("A power cut", `
		A power cut can stop a write at any byte. Had it come during the second
		transfer, before that was "done", the log would end in a torn tail. Here we cut
		the file at several places in that transfer. It counts only when it is whole,
		so no money is ever lost between the accounts.`)
	file := lesson.Must(os.ReadFile(logPath(dir)))
	lesson.Figure()
	for _, cut := range []struct {
		where  string
		offset int
	}{
		{"after MULTI", bytes.LastIndex(file, []byte("MULTI")) + len("MULTI\r\n")},
		{"after ada has paid", bytes.LastIndex(file, []byte("bob"))},
		{"inside EXEC", bytes.LastIndex(file, []byte("XEC"))},
		{"after EXEC", bytes.LastIndex(file, []byte("EXEC")) + len("EXEC\r\n")},
	} {
		lesson.Row("%3d  %-19s %s", cut.offset, cut.where, reopen(dir, func(file []byte) []byte { return file[:cut.offset] }))
	}
}

func damage(dir string) {
	lesson.Section("Damage is not a crash", `
		Now let a faulty disk turn ada's opening 100 into 900. That is still a valid
		command, and Redis, whose log has no checksums, would run it. Cutting the log
		there would lose writes that were "done", so our store does not open.`)
	lesson.Figure()
	lesson.Row("%s", reopen(dir, func(file []byte) []byte { return bytes.Replace(file, []byte("\n100\r"), []byte("\n900\r"), 1) }))
}

func rewrite(dir string) {
	lesson.Section("Keeping the log short", `
		The log grows with every write, even if the data does not. A rewrite starts it
		afresh from a snapshot. It runs by itself once a large log has doubled.`)
	db := lesson.Must(open(dir))
	defer func() { lesson.Check(db.Close()) }()
	lesson.Figure()
	for range 200 {
		lesson.Must(db.IncrBy("visits", 1))
	}
	lesson.Row("after 200 more writes  %6s bytes", lesson.About(int(db.PersistenceStatus().LogSize)))
	lesson.Check(db.Rewrite(context.Background()))
	lesson.Row("after a rewrite        %6s bytes", lesson.About(int(db.PersistenceStatus().LogSize)))
}

func groupCommit(dir string) {
	lesson.Section("How ours differs from Redis's", `
		Besides the checksums, the default differs. Redis, with its log turned on,
		forces it to the disk once a second, so a power cut can lose a second. We wait
		for the disk on every write. That is affordable because all writers that come
		during one wait share the next, as they do under Redis's "appendfsync always":`)
	db := lesson.Must(open(dir))
	defer func() { lesson.Check(db.Close()) }()
	lesson.Figure()
	for _, writers := range []int{1, 10, 100} {
		const each = 50
		var all sync.WaitGroup
		start := time.Now()
		for w := range writers {
			all.Go(func() {
				for range each {
					lesson.Check(db.Set(fmt.Sprint("key:", w), "value"))
				}
			})
		}
		all.Wait()
		elapsed := max(time.Since(start), time.Microsecond) // some clocks are coarse
		lesson.Row("%3d at once: %8s durable writes a second", writers, lesson.About(float64(writers*each)/elapsed.Seconds()))
	}
}
