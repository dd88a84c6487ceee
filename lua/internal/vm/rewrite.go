package vm

import (
	"fmt"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	maxNesting   = 1000   // the compiler recurses
	maxConstants = 20_000 // and looks for each constant among all earlier ones
	maxItems     = 25_000 // and numbers the items of a longer constructor wrongly
)

// rewriter changes a syntax tree into one that gopher-lua runs as Lua 5.1 would run the original.
type rewriter struct {
	name      string
	depth     int
	constants map[string]struct{}
	err       error
}

func (r *rewriter) failf(at ast.PositionHolder, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, at.Line(), fmt.Sprintf(format, args...))
	}
}

// descend reports whether to go into a node. The caller then defers ascend.
func (r *rewriter) descend(at ast.PositionHolder) bool {
	if r.depth == maxNesting {
		r.failf(at, "chunk has too many syntax levels")
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *rewriter) ascend() { r.depth-- }

func (r *rewriter) constant(at ast.PositionHolder, text string) {
	if r.constants[text] = struct{}{}; len(r.constants) > maxConstants {
		r.failf(at, "chunk has more than %d different names and constants", maxConstants)
	}
}

// placed gives a new node the line of an old one.
func placed[Node ast.PositionHolder](node Node, at ast.PositionHolder) Node {
	node.SetLine(at.Line())
	node.SetLastLine(at.LastLine())
	return node
}

func callIntrinsic(name intrinsic, at ast.PositionHolder, args ...ast.Expr) ast.Expr {
	return placed(&ast.FuncCallExpr{Func: placed(&ast.StringExpr{Value: string(name)}, at), Args: args, AdjustRet: true}, at)
}

func numberAt(n int, at ast.PositionHolder) ast.Expr {
	return placed(&ast.NumberExpr{Value: strconv.Itoa(n)}, at)
}

// spreads reports whether an expression has any number of values.
func spreads(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// single cuts an expression down to one value, as parentheses do.
func single(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func (r *rewriter) block(statements []ast.Stmt) {
	for i, s := range statements {
		statements[i] = r.statement(s)
	}
}

func (r *rewriter) list(expressions []ast.Expr) {
	for i := range expressions {
		r.visit(&expressions[i])
	}
}

func (r *rewriter) visit(places ...*ast.Expr) {
	for _, e := range places {
		if *e != nil {
			*e = r.expression(*e)
		}
	}
}

func (r *rewriter) statement(s ast.Stmt) ast.Stmt {
	if !r.descend(s) {
		return s
	}
	defer r.ascend()
	switch s := s.(type) {
	case *ast.AssignStmt:
		for _, target := range s.Lhs {
			if field, ok := target.(*ast.AttrGetExpr); ok {
				r.visit(&field.Object, &field.Key)
			} else {
				r.expression(target)
			}
		}
		r.list(s.Rhs)
		return assignment(s)
	case *ast.LocalAssignStmt:
		r.list(s.Exprs)
		// The compiler takes "local f = function" for "local function f", in which f is visible.
		// The parser gives only the second a last line.
		if len(s.Exprs) == 1 && s.LastLine() == 0 {
			if _, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
				s.Exprs = append(s.Exprs, placed(&ast.NilExpr{}, s))
			}
		}
	case *ast.FuncCallStmt:
		r.visit(&s.Expr)
		dropResults(s)
	case *ast.DoBlockStmt:
		r.block(s.Stmts)
	case *ast.WhileStmt:
		r.visit(&s.Condition)
		r.block(s.Stmts)
	case *ast.RepeatStmt:
		r.visit(&s.Condition)
		r.block(s.Stmts)
	case *ast.IfStmt:
		r.visit(&s.Condition)
		r.block(s.Then)
		r.block(s.Else)
	case *ast.NumberForStmt:
		r.visit(&s.Init, &s.Limit, &s.Step)
		s.Init, s.Limit, s.Step = loopBound(s.Init, "initial value"), loopBound(s.Limit, "limit"), loopBound(s.Step, "step")
		r.block(s.Stmts)
	case *ast.GenericForStmt:
		r.list(s.Exprs)
		for len(s.Exprs) < 3 && !spreads(s.Exprs[len(s.Exprs)-1]) { // or the loop starts from what a register holds
			s.Exprs = append(s.Exprs, placed(&ast.NilExpr{}, s))
		}
		r.block(s.Stmts)
	case *ast.FuncDefStmt:
		r.visit(&s.Name.Func, &s.Name.Receiver)
		r.constant(s, s.Name.Method)
		r.block(s.Func.Stmts)
	case *ast.ReturnStmt:
		r.list(s.Exprs)
	case *ast.GotoStmt, *ast.LabelStmt:
		r.failf(s, "Lua 5.1 has no goto")
	}
	return s
}

// dropResults serves [Machine.SetResultless]. A table for a reply that nobody reads costs more than most commands.
func dropResults(s *ast.FuncCallStmt) {
	if call, ok := s.Expr.(*ast.FuncCallExpr); ok {
		if field, ok := call.Func.(*ast.AttrGetExpr); ok {
			if name, ok := field.Key.(*ast.StringExpr); ok && name.Value == "call" {
				call.Func = callIntrinsic(unusedIntrinsic, field, field)
			}
		}
	}
}

// loopBound lets a bound be a string, as in "for i = 1, ARGV[1]".
func loopBound(e ast.Expr, role string) ast.Expr {
	switch e.(type) {
	case nil, *ast.NumberExpr, *ast.UnaryLenOpExpr:
		return e
	}
	return callIntrinsic(boundIntrinsic, e, e, placed(&ast.StringExpr{Value: role}, e))
}

// assignment computes values into new locals first. The compiler writes each straight
// into its variable, even while that is still needed, as in "a, b = b, a".
func assignment(s *ast.AssignStmt) ast.Stmt {
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 {
		if _, variable := s.Lhs[0].(*ast.IdentExpr); !variable {
			return store(s.Lhs[0], s.Rhs[0], s)
		}
		switch s.Rhs[0].(type) {
		case ast.ConstExpr, *ast.IdentExpr, *ast.ArithmeticOpExpr, *ast.AttrGetExpr:
			return s
		}
	}
	places, values := placed(&ast.LocalAssignStmt{}, s), placed(&ast.LocalAssignStmt{Exprs: s.Rhs}, s)
	declare := func(in *ast.LocalAssignStmt) ast.Expr {
		name := fmt.Sprintf("(temporary %d)", len(places.Names)+len(values.Names))
		in.Names = append(in.Names, name)
		return placed(&ast.IdentExpr{Value: name}, s)
	}
	var stores []ast.Stmt
	for _, target := range s.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			for _, part := range []*ast.Expr{&field.Object, &field.Key} {
				if _, fixed := (*part).(ast.ConstExpr); !fixed {
					places.Exprs = append(places.Exprs, single(*part))
					*part = declare(places)
				}
			}
		}
		stores = append(stores, store(target, declare(values), s))
	}
	stores = append(stores, values)
	if len(places.Names) > 0 {
		stores = append(stores, places)
	}
	slices.Reverse(stores) // Lua assigns from right to left
	return placed(&ast.DoBlockStmt{Stmts: stores}, s)
}

// store returns the statement "target = value".
func store(target, value ast.Expr, at ast.PositionHolder) ast.Stmt {
	if field, ok := target.(*ast.AttrGetExpr); ok && mayBeFar(field.Key) {
		return placed(&ast.FuncCallStmt{Expr: callIntrinsic(assignIntrinsic, at, field.Object, field.Key, single(value))}, at)
	}
	return placed(&ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}}, at)
}

// mayBeFar reports whether a key may be a [farKey], or come just before one.
func mayBeFar(key ast.Expr) bool {
	switch key := key.(type) {
	case nil, *ast.StringExpr:
		return false
	case *ast.NumberExpr:
		n, _ := ParseNumber(key.Value)
		return n >= maxNearKey
	}
	return true
}

func (r *rewriter) expression(e ast.Expr) ast.Expr {
	if !r.descend(e) {
		return e
	}
	defer r.ascend()
	switch e := e.(type) {
	case *ast.NumberExpr: // the compiler reads 0010 as octal, and 1e999 as NaN
		n, ok := ParseNumber(e.Value)
		if !ok {
			r.failf(e, "malformed number near '%.80s'", e.Value)
		}
		e.Value = strconv.FormatFloat(n, 'e', -1, 64)
		r.constant(e, e.Value)
	case *ast.StringExpr:
		if intrinsics[intrinsic(e.Value)] != nil {
			r.failf(e, "the string %q is reserved", e.Value)
		}
		r.constant(e, e.Value)
	case *ast.IdentExpr:
		r.constant(e, e.Value)
	case *ast.AttrGetExpr:
		if r.visit(&e.Object, &e.Key); mayBeFar(e.Key) {
			return callIntrinsic(indexIntrinsic, e, e.Object, single(e.Key))
		}
	case *ast.TableExpr:
		return r.table(e)
	case *ast.FuncCallExpr:
		r.visit(&e.Func, &e.Receiver)
		r.constant(e, e.Method)
		r.list(e.Args)
	case *ast.LogicalOpExpr:
		r.visit(&e.Lhs, &e.Rhs)
	case *ast.RelationalOpExpr:
		r.visit(&e.Lhs, &e.Rhs)
	case *ast.ArithmeticOpExpr:
		if r.visit(&e.Lhs, &e.Rhs); e.Operator == "%" {
			return callIntrinsic(moduloIntrinsic, e, e.Lhs, single(e.Rhs))
		}
	case *ast.StringConcatOpExpr:
		return r.concatenation(e)
	case *ast.UnaryMinusOpExpr:
		r.visit(&e.Expr)
	case *ast.UnaryNotOpExpr:
		r.visit(&e.Expr)
	case *ast.UnaryLenOpExpr:
		r.visit(&e.Expr)
	case *ast.FunctionExpr:
		r.block(e.Stmts)
	}
	return e
}

// concatenation calls an intrinsic, as the interpreter neither bounds the result nor writes numbers as Lua does.
func (r *rewriter) concatenation(e *ast.StringConcatOpExpr) ast.Expr {
	var parts []ast.Expr
	rest := ast.Expr(e)
	for pair, ok := e, true; ok; pair, ok = rest.(*ast.StringConcatOpExpr) {
		parts, rest = append(parts, pair.Lhs), pair.Rhs
	}
	parts = append(parts, single(rest))
	r.list(parts)
	return callIntrinsic(concatIntrinsic, e, parts...)
}

func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	hasFarKeys := false
	for _, field := range e.Fields {
		if r.visit(&field.Key, &field.Value); mayBeFar(field.Key) {
			field.Key, hasFarKeys = callIntrinsic(keyIntrinsic, field.Key, single(field.Key)), true
		}
	}
	if hasFarKeys {
		return callIntrinsic(gatherIntrinsic, e, r.constructor(e))
	}
	return r.constructor(e)
}

// constructor avoids the tables that the compiler fills wrongly. It stores items
// in batches, and loses count when a named field or a call follows a full batch.
func (r *rewriter) constructor(e *ast.TableExpr) ast.Expr {
	items := 0
	for _, field := range e.Fields {
		if field.Key == nil {
			items++
		} else {
			single(field.Value)
		}
	}
	if items > maxItems {
		r.failf(e, "constructor has more than %d items", maxItems)
	}
	if items < lua.FieldsPerFlush {
		return e
	}
	var rest ast.Expr
	if last := e.Fields[len(e.Fields)-1]; spreads(last.Value) {
		rest, e.Fields, items = last.Value, e.Fields[:len(e.Fields)-1], items-1
	}
	if items < len(e.Fields) {
		index := 0
		for _, field := range e.Fields {
			if field.Key == nil {
				index++
				field.Key = r.expression(numberAt(index, e))
			}
		}
	}
	if rest == nil {
		return e
	}
	single(e.Fields[len(e.Fields)-1].Value)
	return callIntrinsic(extendIntrinsic, e, e, numberAt(items, e), rest)
}
