package code

import (
	"go/ast"
	"go/token"
)

// An Operand is an expression, and the frame that gives its names their meaning.
type Operand struct {
	*Frame
	Expr ast.Expr
}

// At returns an expression of the frame as an operand.
func (f *Frame) At(e ast.Expr) Operand { return Operand{f, ast.Unparen(e)} }

// Origin takes one step towards where a value was made: from a variable to what
// was last assigned to it, from a parameter to its argument, from a field to its
// value in a literal, or through & or a conversion.
func (o Operand) Origin() (_ Operand, ok bool) { return o.origin(maxHops) }

func (o Operand) origin(hops int) (_ Operand, ok bool) {
	switch e := o.Expr.(type) {
	case *ast.Ident:
		if value := o.LastAssigned(e); value != nil {
			return o.At(value), true
		}
		if args := o.Passed(o.Uses[e]); len(args) == 1 {
			return args[0], true
		}
	case *ast.SelectorExpr:
		if o.Selections[e] != nil {
			return o.At(e.X).field(e.Sel.Name, hops-1)
		}
	case *ast.UnaryExpr:
		return o.At(e.X), e.Op == token.AND
	case *ast.CallExpr:
		if o.Types[e.Fun].IsType() {
			return o.At(e.Args[0]), true
		}
	}
	if v := o.Named(o.Expr); v != nil {
		value, ok := o.Program.globals[v.Pos()]
		return value, ok
	}
	return o, false
}

// Resolve follows a value as far as [Operand.Origin] can.
func (o Operand) Resolve() Operand { return o.resolve(maxHops) }

func (o Operand) resolve(hops int) Operand {
	for ; hops > 0; hops-- {
		next, ok := o.origin(hops)
		if !ok {
			break
		}
		o = next
	}
	return o
}

// Field returns what was last assigned to a field of the variable o, or else
// its value in the struct literal that o was made by.
func (o Operand) Field(name string) (_ Operand, ok bool) { return o.field(name, maxHops) }

func (o Operand) field(name string, hops int) (_ Operand, ok bool) {
	if use, ok := o.Expr.(*ast.Ident); ok {
		if value := o.lastAssigned(use, name); value != nil {
			return o.At(value), true
		}
	}
	o = o.resolve(hops)
	if lit, ok := o.Expr.(*ast.CompositeLit); ok {
		value := o.Fields(lit)[name]
		return o.At(value), value != nil
	}
	return o, false
}

// Text returns the constant string that o holds, or "".
func (o Operand) Text() string {
	o = o.Resolve()
	return o.TextOf(o.Expr)
}

// Function returns a frame for the function that o holds, or nil if its source is not known.
func (o Operand) Function() *Frame { return o.function(maxHops) }

func (o Operand) function(hops int) *Frame {
	if hops == 0 {
		return nil
	}
	o = o.Resolve()
	switch e := o.Expr.(type) {
	case *ast.FuncLit:
		return &Frame{Func: &Func{File: o.File, Type: e.Type, Body: e.Body}, outer: o.Frame}
	case *ast.CallExpr: // of a function that makes the function
		if maker := o.enter(e, hops-1); maker != nil {
			for _, ret := range Own[*ast.ReturnStmt](maker.Body) {
				if len(ret.Results) == 1 {
					return maker.At(ret.Results[0]).function(hops - 1)
				}
			}
		}
	}
	if fn := o.Program.FuncOf(o.Named(o.Expr)); fn != nil {
		return &Frame{Func: fn}
	}
	return nil
}

// RunsIn reports whether o is evaluated inside one of the nodes, or in a function that is called there.
func (o Operand) RunsIn(nodes []ast.Node) bool {
	if AnyContains(nodes, o.Expr) {
		return true
	}
	for f := o.Frame; f != nil; f = f.outer {
		if f.caller.Frame != nil && Contains(f.Body, o.Expr) {
			return f.caller.RunsIn(nodes)
		}
	}
	return false
}
