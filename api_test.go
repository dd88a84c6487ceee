package redkit_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/dispatch"
)

// typedAs lists, under a method of DB, the commands that it stands for and is not named after.
var typedAs = map[string]string{
	"SetEx":         "psetex",
	"GetRange":      "substr",
	"Expire":        "pexpire",
	"ExpireAt":      "pexpireat",
	"ExpireTime":    "pexpiretime",
	"TTL":           "pttl",
	"Sort":          "sort_ro",
	"LInsertBefore": "linsert",
	"LMove":         "rpoplpush",
	"BLMove":        "brpoplpush",
	"HExpire":       "hpexpire",
	"HExpireAt":     "hpexpireat",
	"HExpireTime":   "hpexpiretime",
	"HTTL":          "hpttl",
	"ZRangeWith":    "zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore",
	"GeoSearch":     "georadius georadius_ro georadiusbymember georadiusbymember_ro",
}

// untyped lists, under the reason, the commands that only Do and clients have.
var untyped = map[string]string{
	"it tests a connection":       "ping echo",
	"it is always 1":              "object|refcount",
	"it is for Redis's own tests": "pfdebug",
	"it takes package lua":        "eval eval_ro evalsha evalsha_ro fcall fcall_ro script function",
}

func methodsOf[T any]() (names []string) {
	for method := range reflect.TypeFor[T]().Methods() {
		names = append(names, method.Name)
	}
	return names
}

func TestEveryCommandHasAMethodOrAReason(t *testing.T) {
	methods := methodsOf[*redkit.DB]()
	assert.Subset(t, methods, slices.Collect(maps.Keys(typedAs)))
	listed := strings.Fields(strings.Join(slices.AppendSeq(slices.Collect(maps.Values(typedAs)), maps.Values(untyped)), " "))

	var unnamed []string
	for spec := range dispatch.NewTable().Flattened() {
		name, sub, _ := strings.Cut(spec.Name, "|")
		joined := strings.ReplaceAll(name+sub, "_", "")
		switch {
		case slices.Contains(listed, name):
			unnamed = append(unnamed, name)
		case len(spec.Subcommands) > 0 || sub == "help":
		case !slices.ContainsFunc(methods, func(m string) bool { return strings.EqualFold(m, joined) }):
			unnamed = append(unnamed, spec.Name)
		}
	}
	assert.ElementsMatch(t, listed, slices.Compact(unnamed))
}

func TestPackageDocListsEveryCommand(t *testing.T) {
	doc, err := os.ReadFile("doc.go")
	require.NoError(t, err)
	var listed []string
	for _, item := range regexp.MustCompile(`(?m)^//   - [A-Z][\w ]+: ([^.]+)\.`).FindAllSubmatch(doc, -1) {
		listed = append(listed, regexp.MustCompile(`\w+`).FindAllString(string(item[1]), -1)...)
	}
	assert.ElementsMatch(t, methodsOf[*command.Blocking](), listed)
}

// For a name that a type has too, go doc shows only the type.
func TestTypesLeadToTheCommandsThatTheyHide(t *testing.T) {
	declared, _ := exportsOf(t, "command")
	hidden := slices.DeleteFunc(methodsOf[*command.Blocking](), func(name string) bool { return !slices.Contains(declared, name) })
	require.Contains(t, hidden, "Type")
	for _, name := range hidden {
		assert.Regexp(t, `(Reads|Commands|Blocking)\.`+name+`\b`, goTool(t, "doc", "./command", name))
	}
}

// exportsOf returns the names that the package in dir exports, and those of other
// packages, as "package.Name", in its exported signatures, fields and aliases.
func exportsOf(t *testing.T, dir string) (declared, mentioned []string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	require.NoError(t, err)
	declare := func(names ...*ast.Ident) (exported bool) {
		for _, name := range names {
			if name.IsExported() {
				declared, exported = append(declared, name.Name), true
			}
		}
		return exported
	}
	visit := func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			return n.Recv == nil && declare(n.Name) || n.Name.IsExported()
		case *ast.TypeSpec:
			return declare(n.Name)
		case *ast.ValueSpec:
			return declare(n.Names...)
		case *ast.StructType:
			n.Fields.List = slices.DeleteFunc(n.Fields.List, func(f *ast.Field) bool { return len(f.Names) > 0 && !f.Names[0].IsExported() })
		case *ast.BlockStmt:
			return false
		case *ast.SelectorExpr:
			if from, ok := n.X.(*ast.Ident); ok {
				mentioned = append(mentioned, from.Name+"."+n.Sel.Name)
			}
		}
		return true
	}
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			ast.Inspect(file, visit)
		}
	}
	return declared, mentioned
}

func TestRootNamesAllThatCommandsUse(t *testing.T) {
	inRoot, aliased := exportsOf(t, ".")
	inCommand, borrowed := exportsOf(t, "command")
	inStream, _ := exportsOf(t, "stream")
	require.Contains(t, inCommand, "XAddOptions")
	require.Contains(t, borrowed, "stream.ID")

	embedded := strings.Fields("Reads Commands Blocking")
	for _, name := range inCommand {
		assert.True(t, slices.Contains(inRoot, name) || slices.Contains(embedded, name), "command.%s", name)
	}
	for _, name := range inStream {
		if strings.HasPrefix(name, "Err") && name != "ErrCorrupt" { // only its Builder gives that
			borrowed = append(borrowed, "stream."+name)
		}
	}
	for _, name := range borrowed {
		if strings.HasPrefix(name, "stream.") || strings.HasPrefix(name, "layout.") { // command has aliases for the rest
			assert.True(t, slices.Contains(aliased, name), name)
		}
	}
}
