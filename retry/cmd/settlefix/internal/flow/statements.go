package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
)

// A walker runs one function.
type walker struct {
	Run
	*code.Frame
	result *Result // nil in a helper, which is run only for its value
	depth  int     // of helpers

	vars  vars          // on the current path
	start *ast.CallExpr // the call whose results are given, until it has been passed
	given []value
	exit  exit
}

// An exit is the state in which a function returns. Its vars are nil if it never does.
type exit struct {
	vars    vars
	results []value
}

// after runs the function from a call that has returned.
func (w *walker) after(call *ast.CallExpr, returned exit) exit {
	w.vars, w.start, w.given = w.zeroedBefore(call.Pos()), call, returned.results
	maps.Copy(w.vars, returned.vars)
	for _, b := range w.blocks() {
		if i := slices.IndexFunc(b.Nodes, func(n ast.Node) bool { return code.Contains(n, call) }); i >= 0 {
			w.walk(b, i)
			break
		}
	}
	return w.exit
}

// zeroedBefore returns the function's variables that are still false at pos, and
// its errors, which are nil or it would not have come that far.
func (w *walker) zeroedBefore(pos token.Pos) vars {
	zeroed := vars{}
	declared := w.Vars(w.Type.Results)
	for n := range ast.Preorder(w.Body) {
		targets, _ := code.Sides(n)
		for _, target := range targets {
			if id, ok := target.(*ast.Ident); ok && id.Pos() < pos {
				declared = append(declared, w.Defs[id])
			}
		}
	}
	for _, v := range declared {
		set := func(e ast.Expr) bool { return e.Pos() < pos && types.ExprString(e) != "false" }
		if v != nil && (code.IsFailure(v.Type()) || code.IsBasic(v.Type(), types.IsBoolean) && !slices.ContainsFunc(w.Assigned(v), set)) {
			zeroed[v] = value{truth: no}
		}
	}
	return zeroed
}

func (w *walker) blocks() []*cfg.Block {
	return cfg.New(w.Body, func(call *ast.CallExpr) bool { return w.CalleeName(call) != "panic" }).Blocks
}

// walk runs every path from a node of a block, until no variable can change.
func (w *walker) walk(b *cfg.Block, first int) {
	entries := map[*cfg.Block]vars{}
	for queue := []*cfg.Block{b}; len(queue) > 0; queue, first = queue[1:], 0 {
		if b = queue[0]; entries[b] != nil {
			w.vars = maps.Clone(entries[b])
		}
		for _, next := range w.block(b, b.Nodes[first:]) {
			var changed bool
			if entries[next], changed = entries[next].merged(w.vars); changed {
				queue = append(queue, next)
			}
		}
	}
}

// block runs the nodes of b, and returns the blocks that may run next.
func (w *walker) block(b *cfg.Block, nodes []ast.Node) []*cfg.Block {
	if loop, ok := b.Stmt.(*ast.RangeStmt); ok && b.Kind == cfg.KindRangeBody {
		element := madeOf(maybe, w.eval(loop.X))
		w.assign(loop.Key, element)
		w.assign(loop.Value, element)
	}
	last := anything
	for _, n := range nodes {
		if !w.passes(n) {
			return nil
		}
		last, w.start = w.node(n), nil
	}
	if len(b.Succs) < 2 {
		return b.Succs
	}
	switch w.branch(b, last) {
	case yes:
		return b.Succs[:1]
	case no:
		return b.Succs[1:]
	}
	return b.Succs
}

// passes records the calls in n, and reports whether the path goes on after them.
func (w *walker) passes(n ast.Node) bool {
	if w.result == nil {
		return true
	}
	for _, call := range code.Own[*ast.CallExpr](n) {
		if w.start != nil && code.Contains(w.start, call) {
			continue
		}
		w.result.Reached[call] = true
		if w.StopAt != nil && w.StopAt(code.Call{Frame: w.Frame, Expr: call}) {
			return false
		}
	}
	return true
}

// node runs a statement, or returns the value of an expression.
func (w *walker) node(n ast.Node) value {
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.ValueSpec:
		targets, exprs := code.Sides(n)
		values := w.evalAll(exprs, len(targets))
		for i, target := range targets {
			w.assign(target, values[i])
		}
	case *ast.ReturnStmt:
		w.leave(n)
	case *ast.ExprStmt:
		w.eval(n.X)
	case ast.Expr:
		return w.eval(n)
	}
	return anything
}

func (w *walker) assign(target ast.Expr, v value) {
	name := w.Base(target)
	if name == nil {
		return
	}
	if _, whole := target.(*ast.Ident); whole {
		w.vars[name] = v
	} else if v.is(fromReply) && code.IsError(w.TypeOf(target)) { // kept in a field
		w.vars[name] = madeOf(yes, v)
	}
}

func (w *walker) leave(ret *ast.ReturnStmt) {
	named := w.Vars(w.Type.Results)
	results := w.evalAll(ret.Results, len(named))
	for i, name := range named {
		if len(ret.Results) == 0 {
			results[i] = w.variable(name)
		}
	}
	if n := len(results); n > 0 && w.result != nil {
		if results[n-1].is(fromMarked) {
			w.result.Marked = append(w.result.Marked, ret)
		}
		if fields := w.Type.Results.List; results[n-1].truth == no && code.IsFailure(w.TypeOf(fields[len(fields)-1].Type)) {
			w.result.Succeeded = append(w.result.Succeeded, ret)
		}
	}
	for i, earlier := range w.exit.results {
		results[i] = results[i].or(earlier)
	}
	w.exit.results = results
	w.exit.vars, _ = w.exit.vars.merged(w.vars)
}

// branch says whether b goes on to its first successor. Its last node had the value last.
func (w *walker) branch(b *cfg.Block, last value) truth {
	switch stmt := b.Succs[0].Stmt.(type) {
	case *ast.IfStmt, *ast.ForStmt:
		return last.truth
	case *ast.CaseClause:
		for sw := range code.Inside[*ast.SwitchStmt](w.Body) {
			if !slices.Contains(sw.Body.List, ast.Stmt(stmt)) {
				continue
			}
			if sw.Tag == nil {
				return last.truth
			}
			return w.compare(sw.Tag, token.EQL, b.Nodes[len(b.Nodes)-1].(ast.Expr))
		}
		for sw := range code.Inside[*ast.TypeSwitchStmt](w.Body) {
			if slices.Contains(sw.Body.List, ast.Stmt(stmt)) {
				return w.typeCase(sw, stmt)
			}
		}
	}
	return maybe
}

// typeCase says whether a type switch takes a clause, and sets the switch's variable.
func (w *walker) typeCase(sw *ast.TypeSwitchStmt, clause *ast.CaseClause) truth {
	assertions := code.Own[*ast.TypeAssertExpr](sw.Assign)
	v := w.eval(assertions[len(assertions)-1].X)
	for _, each := range sw.Body.List {
		if name := w.Implicits[each]; name != nil {
			w.vars[name] = v
		}
	}
	taken := no
	for _, e := range clause.List {
		if w.Types[e].IsNil() {
			taken = either(taken, v.truth.not())
		} else {
			taken = either(taken, w.hasType(v, w.TypeOf(e)))
		}
	}
	return taken
}
