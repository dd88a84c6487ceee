package vm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// maxSource is the most bytes of code. Its syntax tree takes up to a hundred times as many.
const maxSource = 2 << 20

// Code is a compiled chunk. It never changes, so machines may share it.
type Code struct {
	proto       *lua.FunctionProto
	size        int
	setsGlobals bool
}

// HeapSize estimates the bytes that the code keeps alive.
func (c *Code) HeapSize() int { return c.size }

// Compile compiles source text. Errors start with the name and a line, as in Lua.
func Compile(source, name string) (*Code, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("%s: the code is longer than %d bytes", name, maxSource)
	}
	chunk, err := parse.Parse(strings.NewReader(source), name)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		line, near := syntax.Pos.Line, syntax.Token
		if line == parse.EOF {
			line, near = 1+strings.Count(source, "\n"), "<eof>"
		}
		return nil, fmt.Errorf("%s:%d: %s near '%.80s'", name, line, syntax.Message, near)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r := rewriter{name: name, constants: map[string]struct{}{}}
	if r.block(chunk); r.err != nil {
		return nil, r.err
	}
	proto, err := lua.Compile(chunk, name)
	if failure, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, failure.Line, failure.Message)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	proto.IsVarArg &^= lua.VarArgNeedsArg // or each run would make the table arg, which a chunk cannot see
	return &Code{proto, link(proto), setsGlobals(proto)}, nil
}

func setsGlobals(proto *lua.FunctionProto) bool {
	const operandBits = 26
	return slices.ContainsFunc(proto.FunctionPrototypes, setsGlobals) ||
		slices.ContainsFunc(proto.Code, func(instruction uint32) bool { return int(instruction>>operandBits) == lua.OP_SETGLOBAL })
}

// link puts intrinsics in the place of their names, and returns the size of a function with those inside it.
func link(proto *lua.FunctionProto) (size int) {
	const perFunction, perInstruction, perConstant, perName = 1024, 12, 48, 40
	size = perFunction + perInstruction*cap(proto.Code) + perConstant*cap(proto.Constants) + perName*(cap(proto.DbgCalls)+cap(proto.DbgLocals))
	for i, constant := range proto.Constants {
		if text, ok := constant.(lua.LString); ok {
			size += len(text)
			if fn := intrinsics[intrinsic(text)]; fn != nil {
				proto.Constants[i] = fn
			}
		}
	}
	for _, inner := range proto.FunctionPrototypes {
		size += link(inner)
	}
	return size
}
