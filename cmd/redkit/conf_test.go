package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/server"
)

func confOf(t *testing.T, text, flags string) (*conf, error) {
	args, err := splitLine("- " + flags)
	require.NoError(t, err)
	return readConf(args, strings.NewReader(text))
}

func assertSettings(t *testing.T, c *conf, want map[string]string) {
	t.Helper()
	for name, value := range want {
		assert.Equal(t, value, c.value(name), name)
	}
}

func TestConfAsPeopleWriteIt(t *testing.T) {
	const plain = "# it's a comment\nmaxmemory 104857600\nappendonly yes\nsave 900 1\nsave 60 5\nrequirepass \"#a b\"\nhz 10\n"
	for name, text := range map[string]string{
		"plain":  plain,
		"CRLF":   strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":     strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":    "\ufeff" + strings.ReplaceAll(plain, "append", "\ufeffappend"),
		"spaces": strings.ReplaceAll(plain, "\n", " \t\n\n\t "),
		"case":   "MaxMemory\t100MB\nAPPENDONLY Yes\nSave 900 1 60 5\nRequirePass '#a b'\nHZ 1\nhz 2",
		"quotes": "maxmemory '100mb'\nappendonly \"yes\"\nsave 1 1\nsave \"\"\nsave \"900 1\" 60 5\nrequirepass \"\\x23a b\"\nhz 10",
	} {
		t.Run(name, func(t *testing.T) {
			c, err := confOf(t, text, "")
			require.NoError(t, err)
			assertSettings(t, c, map[string]string{"maxmemory": "104857600", "appendonly": "yes", "save": "900 1 60 5", "requirepass": "#a b"})
			assert.Equal(t, []string{"hz"}, c.inert)
		})
	}
}

func TestFlagsFollowTheFile(t *testing.T) {
	for flags, want := range map[string]map[string]string{
		``:                                 {"port": "1", "save": "900 1", "bind": "127.0.0.1 -::1"},
		`--PORT 2 --maxmemory=1k`:          {"port": "2", "maxmemory": "1000"},
		`"--port 3"`:                       {"port": "3"},
		`--save 60 5 --save "7 7"`:         {"save": "900 1 60 5 7 7"},
		`--save ""`:                        {"save": ""},
		`--save --port 4`:                  {"save": "", "port": "4"},
		`--bind -::1 127.0.0.2 --save`:     {"save": "", "bind": "-::1 127.0.0.2"},
		`--requirepass "--a \"b" --port 5`: {"requirepass": `--a "b`, "port": "5"},
	} {
		c, err := confOf(t, "port 1\nsave 900 1", flags)
		require.NoError(t, err, flags)
		assertSettings(t, c, want)
	}
}

func TestConfErrorsNameTheCauseAndNoPassword(t *testing.T) {
	for line, cause := range map[string]string{
		`prot 1`:                     "prot: redkit has no such setting",
		`port`:                       "port: wrong number",
		`port 70000`:                 "port: argument must be between",
		`port 1 # mine`:              "port: a comment needs a line of its own",
		`port 1 #mine`:               "port: wrong number of arguments; a comment needs",
		`requirepass “hunter2”`:      "requirepass: there is a curly quote",
		"requirepass hunter2\u00a0":  "requirepass: there is a no-break",
		`maxmemory 1.5gb`:            "maxmemory: argument must be a memory value",
		`[main]`:                     "a line starts with the name of a setting",
		`requirepass "hunter2`:       "requirepass: a quote is not closed",
		`requirepass hunter2 x`:      "requirepass: wrong number",
		`requirepass=hunter2`:        "requirepass: only spaces",
		`requirepass = hunter2`:      "requirepass: only spaces",
		`requirepass"hunter2"`:       "requirepass: only spaces",
		`user default on >hunter2`:   "user: redkit does not implement it",
		`masterauth hunter2 x`:       "masterauth: wrong number",
		`rename-command FLUSHALL ""`: "rename-command: redkit does not implement it",
		`aclfile users.acl`:          "aclfile: redkit does not implement it",
		`tls-protocols TLSv1.3`:      "tls-protocols: redkit does not implement it",
		`cluster-enabled yes`:        `cluster-enabled: redkit implements only "no"`,
		`include`:                    "include: it takes one path",
	} {
		_, err := confOf(t, "# first\r\n"+line, "")
		require.ErrorContains(t, err, "standard input:2: "+cause)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := confOf(t, "\xff\xfe#\x00", "")
	assert.ErrorContains(t, err, "UTF-16")
	_, err = confOf(t, strings.Repeat("#", maxConfBytes+1), "")
	assert.ErrorContains(t, err, "past the limit of 16.0 MiB")

	for _, args := range [][]string{
		{""}, {"-p", "1"}, {"-", "hunter2"}, {"--port"}, {"--requirepas=hunter2"}, {"--requirepass", "--port", "1"}, {"--requirepass", "x", "hunter2"},
	} {
		_, err := readConf(args, strings.NewReader(""))
		require.ErrorAs(t, err, new(usageError), args)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestInclude(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("data", 0o700))
	for name, text := range map[string]string{
		"main.conf": "port 1\ninclude none*.conf\ndir data\ninclude ?.conf\ntimeout 3", "data/a.conf": "port 2\nmaxclients 2\ntimeout 2", "data/b.conf": "port 3",
		"loop.conf": "\ninclude back.conf", "back.conf": "include ./loop.conf", "gap.conf": "include missing.conf",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	c, err := readConf([]string{"main.conf"}, nil)
	require.NoError(t, err)
	assertSettings(t, c, map[string]string{"port": "3", "maxclients": "2", "timeout": "3"})
	assert.Equal(t, filepath.Join("data", "x.log"), c.path("x.log"))

	_, err = readConf([]string{"loop.conf"}, nil)
	assert.EqualError(t, err, "loop.conf:2: include: back.conf:1: include: loop.conf includes itself")
	_, err = readConf([]string{"gap.conf"}, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = confOf(t, strings.Repeat("include data/b.conf\n", maxIncludes+1), "")
	assert.ErrorContains(t, err, "the limit is 1000 files")
}

// Nothing here listens.
func TestOnlyLoopbackWithoutAPassword(t *testing.T) {
	for bind, want := range map[string]string{
		"*": "0.0.0.0:6379", "-::*": "[::]:6379", "0.0.0.0": "0.0.0.0:6379", "::": "[::]:6379", "127.0.0.1 -192.0.2.1": "192.0.2.1:6379",
	} {
		c, err := confOf(t, "protected-mode no\nbind "+bind, "")
		require.NoError(t, err)
		_, err = c.endpoints()
		assert.ErrorIs(t, err, server.ErrExposed, bind)

		require.NoError(t, c.set("requirepass", []string{"x"}))
		all, err := c.endpoints()
		require.NoError(t, err)
		assert.Equal(t, want, all[len(all)-1].address.String())
	}
	// Were the guard missing, this dir would still stop the start before anything is bound.
	invoke(t, "", "serve", "--bind", "*", "--dir", "no\x00path").assertFailure(t, exitFailure, "bind *: listening beyond loopback needs a password")
}
