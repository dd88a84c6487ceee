package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

// logOf returns commands as Redis logs them.
func logOf(commands ...string) string {
	var log []byte
	for _, command := range commands {
		log = resp.AppendCommand(log, strings.Fields(command)...)
	}
	return string(log)
}

// tree returns the contents of every file under dir.
func tree(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".lock" {
			files[path] = readFile(t, path)
		}
		return err
	}))
	return files
}

func onlyFile(t *testing.T, pattern ...string) string {
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	return paths[0]
}

// newDirectory returns a data directory in which the shell has run a script, and its log's increment.
func newDirectory(t *testing.T, script string) (dir, increment string) {
	dir = filepath.Join(t.TempDir(), "data")
	succeed(t, script, "shell", dir)
	return dir, onlyFile(t, dir, "appendonlydir", "*.incr.aof")
}

func TestLogsGiveTheirFinalState(t *testing.T) {
	log := sample(t) + logOf("SELECT 0", "DEL user:2 queue", "RENAME user:1 user:9", "PERSIST user:9",
		"SET revived 1 PXAT 5", "PERSIST revived", "SELECT 3", "FLUSHDB", "SELECT 99", "SADD s 1")
	path := writeFile(t, "appendonly.aof", log)
	before := tree(t, filepath.Dir(path))
	for _, named := range []string{path, filepath.Dir(path)} {
		assert.Equal(t, []string{
			`{"db":0,"key":"gone","type":"string","expire_ms":1000,"value":"x"}` + "\n",
			`{"db":0,"key":"revived","type":"string","value":"1"}` + "\n",
			`{"db":0,"key":"user:9","type":"string","value":"ada"}` + "\n",
			`{"db":99,"key":"s","type":"set","value":["1"]}` + "\n",
		}, slices.Sorted(strings.Lines(succeed(t, "", "export", named))))
		assert.Equal(t, 4, inspectJSON(t, named).Keys)
		assert.Contains(t, succeed(t, "", "check", named), "Sound: 6 snapshot keys and 7 logged commands.")
		assert.Equal(t, "(integer) 2\n", succeed(t, "DEL gone revived user:9", "shell", "--load", named, "--databases", "100"))
	}
	assert.Equal(t, before, tree(t, filepath.Dir(path)))

	invoke(t, "", "inspect", writeFile(t, "misnamed.rdb", log)).assertFailure(t, exitFailure, "this is a log")
	assert.Equal(t, 6, inspectJSON(t, writeFile(t, "backup", sample(t))).Keys)
}

func TestShellKeepsItsDirectory(t *testing.T) {
	dir, increment := newDirectory(t, "SELECT 2\nMULTI\nSET a 1\nINCR a\nEXEC")
	assert.Equal(t, "OK\n\"2\"\n", succeed(t, "SELECT 2\nGET a", "shell", dir))
	for _, path := range []string{dir, filepath.Dir(increment), onlyFile(t, dir, "*", "*.manifest")} {
		assert.Equal(t, 1, inspectJSON(t, path).Keys)
	}
	assert.Contains(t, invoke(t, "", "inspect", increment).err, "only a part of a log")

	dir = t.TempDir()
	succeed(t, "SET a 1", "shell", dir, "--snapshots-only", "--dbfilename", "my.rdb")
	assert.Equal(t, 1, inspectJSON(t, filepath.Join(dir, "my.rdb")).Keys)
	assert.Equal(t, 1, inspectJSON(t, dir, "--dbfilename", "my.rdb").Keys)
	invoke(t, "", "inspect", dir).assertFailure(t, exitFailure, "neither a log nor dump.rdb")
}

func TestTornTailIsReportedAndCut(t *testing.T) {
	whole := logOf("SET a 1")
	log := whole + logOf("MULTI", "SET b 2", "SET c 3")[:50]
	path := writeFile(t, "appendonly.aof", log)

	got := invoke(t, "", "inspect", path)
	got.assertFailure(t, exitOK, "left out: the last 50 bytes")
	assert.Contains(t, got.out, "1 key,")
	got = invoke(t, "", "check", path)
	assert.Equal(t, 3, got.code)
	assert.Contains(t, got.out, "from byte 27, are an unfinished write")
	assert.Contains(t, succeed(t, "", "repair", "-n", path), "1 write can be read there (1 SET):\n  \"SET\" \"b\" \"2\"\n")
	assert.Equal(t, map[string]string{path: log}, tree(t, filepath.Dir(path)))

	out := succeed(t, "", "repair", path)
	original := onlyFile(t, path+"*original*")
	assert.Contains(t, out, "Original kept as "+original)
	assert.Equal(t, map[string]string{path: whole, original: log}, tree(t, filepath.Dir(path)))
	assert.Equal(t, "Nothing to repair.\n", succeed(t, "", "repair", path))
}

func TestDamageIsCutOnlyWithConsent(t *testing.T) {
	dir, increment := newDirectory(t, "SET kept 1\nSET hit value\nRPUSH "+quote(hostile)+" 1 2 3 4 5\nDEL kept\n")
	damaged := strings.Replace(readFile(t, increment), "value", "vaLue", 1)
	require.NoError(t, os.WriteFile(increment, []byte(damaged), 0o600))
	before := tree(t, dir)

	for _, name := range []string{"check", "inspect", "export", "shell"} {
		got := invoke(t, "", name, dir)
		got.assertFailure(t, exitFailure, filepath.Base(increment)+": at byte")
		assert.Empty(t, got.out)
	}
	plan := succeed(t, "", "repair", dir, "--dry-run", "--accept-loss", "--show", "2")
	assert.Contains(t, plan, "3 writes can be read there (1 DEL, 1 RPUSH, 1 SET):\n"+
		`  "SET" "hit" "vaLue"`+"\n"+`  "RPUSH" `+quote(hostile)+` "1" "2" "3" "4" ...`+"\n  and 1 more")
	got := invoke(t, "", "repair", dir, "--show", "2")
	got.assertFailure(t, exitFailure, "--accept-loss")
	assert.Equal(t, plan, got.out)
	invoke(t, "", "repair", increment, "--accept-loss").assertFailure(t, exitFailure, "repair its directory")
	assert.Equal(t, before, tree(t, dir))

	out := succeed(t, "", "repair", dir, "--accept-loss")
	left := len(readFile(t, increment))
	assert.Contains(t, out, plural(int64(len(damaged)-left), "byte")+" of "+increment+", from byte "+strconv.Itoa(left))
	assert.Equal(t, damaged, readFile(t, onlyFile(t, increment+"*original*")))
	assert.Equal(t, "1) \"kept\"\n", succeed(t, "KEYS *", "shell", dir))
}

func TestRepairCountsTheLaterFilesToo(t *testing.T) {
	manifest := writeFile(t, "a.manifest", "file a.1.incr.aof seq 1 type i\nfile a.2.incr.aof seq 2 type i\n")
	for name, log := range map[string]string{"a.1.incr.aof": logOf("SET k v", "INCR k"), "a.2.incr.aof": logOf("DEL k")} {
		require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(manifest), name), []byte(log), 0o600))
	}
	out := succeed(t, "", "repair", manifest, "--accept-loss")
	assert.Contains(t, out, "a.2.incr.aof, from byte 0\n2 writes can be read there (1 DEL, 1 INCR)")
	assert.Equal(t, 2, strings.Count(out, "Original kept"))
	assert.Equal(t, 1, inspectJSON(t, manifest).Keys)
}

func TestRepairLeavesAloneWhatItCannotMend(t *testing.T) {
	damaged := strings.Replace(sample(t), "ada", "adA", 1)
	for _, c := range []struct{ name, contents, cause string }{
		{"dump.rdb", damaged, "checksum"},
		{"dump.rdb", "", "unexpected EOF"},
		{"dump.rdb", "X" + sample(t)[1:], "does not start with"},
		{"dump.rdb", sample(t) + "junk", "dump.rdb: at byte"},
		{"appendonly.aof", damaged + logOf("SET a 1"), "checksum"},
		{"appendonly.aof", "REDIS0099" + logOf("SET a 1"), "version"},
		{"appendonly.aof", logOf("SET a 1", "ARSET s 0 v"), "array"},
		{"notes.txt", "buy milk\n", "notes.txt: at byte 0"},
	} {
		path := writeFile(t, c.name, c.contents)
		for _, args := range [][]string{{"check"}, {"inspect"}, {"repair", "--dry-run"}, {"repair", "--accept-loss"}} {
			invoke(t, "", append(args, path)...).assertFailure(t, exitFailure, c.cause)
		}
		assert.Equal(t, map[string]string{path: c.contents}, tree(t, filepath.Dir(path)))
	}
}

func TestOnlyWritersNeedTheLock(t *testing.T) {
	dir, increment := newDirectory(t, "SET a 1")
	db, err := redkit.Open(redkit.Options{Dir: dir})
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	assert.Equal(t, 1, inspectJSON(t, dir).Keys)
	succeed(t, "", "check", dir)
	invoke(t, "", "shell", dir).assertFailure(t, exitFailure, "in use")

	inFlight := readFile(t, increment) + "#RK:00"
	require.NoError(t, os.WriteFile(increment, []byte(inFlight), 0o600))
	invoke(t, "", "repair", dir).assertFailure(t, exitFailure, "in use")
	assert.Equal(t, inFlight, readFile(t, increment))
}

func TestDryRunAgreesWithRepairAtEveryByte(t *testing.T) {
	base := snapshot(t, func(w *persist.Writer) { putString(w, "k", "v", persist.Meta{}) })
	log := base + logOf("SET a 1", "DEL k")
	for i := len(base) - 9; i < len(log); i++ { // from the end mark and the checksum on
		damaged := log[:i] + string([]byte{log[i] ^ 0x41}) + log[i+1:]
		path := writeFile(t, "appendonly.aof", damaged)
		plan, done := invoke(t, "", "repair", "-n", path), invoke(t, "", "repair", "--accept-loss", path)
		require.Equal(t, i < len(base), done.code == exitFailure, i)
		require.Equal(t, done.code, plan.code, i)
		left := len(readFile(t, path))
		if left < len(log) {
			assert.Contains(t, plan.out, plural(int64(len(log)-left), "byte")+" of "+path+", from byte "+strconv.Itoa(left))
			assert.Equal(t, damaged, readFile(t, onlyFile(t, path+"*original*")))
			succeed(t, "", "check", path)
		} else {
			assert.NotContains(t, plan.out, "would drop")
		}
	}
}

func TestDeepCheckFindsRepeats(t *testing.T) {
	path := writeFile(t, "dump.rdb", snapshot(t, func(w *persist.Writer) {
		putString(w, "twice", "1", persist.Meta{})
		putString(w, "twice", "2", persist.Meta{})
	}))
	succeed(t, "", "check", path)
	invoke(t, "", "check", "--deep", path).assertFailure(t, exitFailure, "occurs twice")
	succeed(t, "", "check", "--deep", writeFile(t, "dump.rdb", sample(t)))
}

func TestScavengeSkipsDamage(t *testing.T) {
	log := "**\x00" + logOf("SET a 1") + "*2\r\n$999\r\nGET" + logOf("DEL b") + "#TS:1\r\n*0\r\n" + logOf("DEL c", "DEL d")[:30]
	var keys string
	require.NoError(t, scavenge(iotest.OneByteReader(strings.NewReader(log)), func(args [][]byte) { keys += string(args[1]) }))
	assert.Equal(t, "abc", keys)
}
