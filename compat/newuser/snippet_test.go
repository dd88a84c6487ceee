package newuser

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/redkit/redkit"
	root   = "../.."
)

type snippet struct {
	page        string
	line        int
	given, code string
}

var fence = regexp.MustCompile("(?s)(?:<!-- given: ([^\n]*) -->\n+)?```go\n(.*?)```")

func snippetsOf(t *testing.T, page string) (all []snippet) {
	raw, err := os.ReadFile(filepath.Join(root, page))
	require.NoError(t, err)
	text := string(raw)
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		s := snippet{page: page, line: 1 + strings.Count(text[:at[4]], "\n"), code: text[at[4]:at[5]]}
		if at[2] >= 0 {
			s.given = text[at[2]:at[3]]
		}
		all = append(all, s)
	}
	return all
}

func (s snippet) isProgram() bool { return strings.HasPrefix(s.code, "package ") }

// source makes a file of the snippet, whose errors point into the page.
func (s snippet) source(importable []string) string {
	code := fmt.Sprintf("//line /%s:%d\n%s", s.page, s.line, s.code)
	if s.isProgram() {
		return code
	}
	if _, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+code, 0); err != nil || strings.HasPrefix(s.code, "var ") {
		code = "func _() error {\n" + code + "return nil\n}\n"
	}
	code = "var (db *redkit.DB; ctx context.Context; err error; t *testing.T)\n" + s.given + "\n" + code
	head := "package snippet\n"
	for _, p := range importable {
		name := path.Base(strings.Replace(p, "go-redis/v9", "redis", 1))
		if regexp.MustCompile(`\b` + name + `\.[A-Z]`).MatchString(code) {
			head += fmt.Sprintf("import %q\n", p)
		}
	}
	return head + code
}

// compile returns what the compiler has against the snippets, in the module at dir.
// Only a whole program has to use all that it declares.
func compile(t *testing.T, dir string, snippets []snippet) (complaints []string) {
	dir, err := filepath.Abs(filepath.Join(root, dir))
	require.NoError(t, err)
	importable := strings.Fields(`bytes context crypto/tls database/sql errors fmt io log log/slog net net/http
		os os/signal strconv strings sync testing time github.com/redis/go-redis/v9`)
	for _, p := range strings.Fields(run(t, dir, nil, "go", "list", "-e", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, module+"/...")) {
		if !strings.Contains(p, "/internal") && !strings.Contains(p, "/examples") {
			importable = append(importable, p)
		}
	}
	scratch, files := t.TempDir(), map[string]string{}
	args := []string{"build", "-gcflags=-e", "-o", os.DevNull, "-overlay", filepath.Join(scratch, "overlay")}
	for i, s := range snippets {
		name := fmt.Sprint("fragment", i)
		if s.isProgram() {
			name = fmt.Sprint("program", i)
		}
		files[filepath.Join(dir, name, "snippet.go")] = filepath.Join(scratch, name)
		require.NoError(t, os.WriteFile(filepath.Join(scratch, name), []byte(s.source(importable)), 0o600))
		args = append(args, "./"+name)
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{files})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(scratch, "overlay"), overlay, 0o600))

	build := exec.CommandContext(t.Context(), "go", args...)
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.True(t, err == nil || len(out) > 0, "go build: %v", err)
	inFragment := false
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, "# ") {
			inFragment = strings.Contains(line, "/fragment")
		} else if !inFragment || !strings.Contains(line, "and not used") {
			complaints = append(complaints, line)
		}
	}
	return complaints
}

func TestSnippetsCompile(t *testing.T) {
	byModule := map[string][]snippet{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(page string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "node_modules" || entry.Name() == ".git":
			return fs.SkipDir
		case strings.HasSuffix(page, ".md") && strings.HasPrefix(page, "bench/"):
			byModule["bench"] = append(byModule["bench"], snippetsOf(t, page)...)
		case strings.HasSuffix(page, ".md"):
			byModule["compat"] = append(byModule["compat"], snippetsOf(t, page)...)
		}
		return err
	}))
	for _, dir := range []string{"compat", "bench"} {
		require.NotEmpty(t, byModule[dir])
		assert.Empty(t, strings.Join(compile(t, dir, byModule[dir]), ""))
	}
}

func TestWrongSnippetsAreCaught(t *testing.T) {
	complaints := compile(t, "compat", []snippet{
		{page: "fine.md", line: 1, code: "value, ok, err := db.Get(key)\n", given: "var key string"},
		{page: "method.md", line: 7, code: "unused := 1\ndb.Fetch(\"k\")\n"},
		{page: "program.md", line: 1, code: "package main\n\nfunc main() { unused := 1 }\n"},
	})
	require.Len(t, complaints, 2)
	assert.Contains(t, strings.Join(complaints, ""), "method.md:8")
	assert.Contains(t, strings.Join(complaints, ""), "program.md:3")
}

// run returns what a command prints, and fails the test if the command does.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %s: %s", name, args, &stderr)
	return string(out)
}
