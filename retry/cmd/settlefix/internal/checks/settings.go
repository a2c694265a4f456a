package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"time"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// ignoredInterval is the least PollInterval that the helpers ignore.
const ignoredInterval = 180 * time.Second

// checkSettings reports values of a StateChangeConf or a Retry that cannot be meant.
func (p *pass) checkSettings() {
	for cur, lit := range each[*ast.CompositeLit](p.root) {
		if sdk.TypeName(p.TypeOf(lit)) == "StateChangeConf" {
			p.checkLiteral(cur, lit)
		}
	}
	for _, assign := range each[*ast.AssignStmt](p.root) {
		for i, lhs := range assign.Lhs {
			if sel := p.confField(lhs); sel != nil && assign.Tok == token.ASSIGN && len(assign.Lhs) == len(assign.Rhs) {
				p.checkField(sel.Sel.Name, assign.Rhs[i])
			}
		}
	}
	for _, call := range each[*ast.CallExpr](p.root) {
		if name := sdk.Name(p.Callee(call)); (name == "Retry" || name == "RetryContext") && len(call.Args) > 1 {
			p.checkField("the timeout", call.Args[len(call.Args)-2])
		}
	}
}

func (p *pass) checkLiteral(cur inspector.Cursor, lit *ast.CompositeLit) {
	fields := p.Fields(lit)
	for _, name := range []string{"Delay", "Timeout", "MinTimeout", "PollInterval"} {
		p.checkField(name, fields[name])
	}

	changed, known := p.laterChanges(cur)
	timeout, constTimeout := p.duration(fields["Timeout"])
	if known && !changed["Timeout"] && (fields["Timeout"] == nil || constTimeout && timeout == 0) {
		p.report(finding.NoTimeout, lit, "no Timeout, which is not \"no limit\": the wait ends after one poll at most; set Timeout")
	}
	delay, _ := p.duration(fields["Delay"])
	if timeout >= time.Millisecond && delay >= timeout && !changed["Delay"] && !changed["Timeout"] {
		p.report(finding.LongDelay, fields["Delay"], "Delay (%v) uses up Timeout (%v), so the wait ends after one poll at most; raise Timeout above Delay", delay, timeout)
	}

	if n, _ := p.duration(fields["ContinuousTargetOccurence"]); n > 1 && !changed["Pending"] && !changed["Target"] {
		targets := p.states(fields["Target"])
		for _, state := range p.states(fields["Pending"]) {
			if slices.ContainsFunc(targets, func(target ast.Expr) bool { return p.sameState(target, state) }) {
				p.report(finding.PendingTarget, state, "%s is in both Pending and Target, so it resets the count and never makes ContinuousTargetOccurence; remove it from Pending", types.ExprString(state))
			}
		}
	}
}

func (p *pass) checkField(name string, value ast.Expr) {
	if value == nil || !code.IsType(p.TypeOf(value), "time", "Duration") {
		return
	}
	if p.lacksUnit(value) {
		p.report(finding.NoUnit, value, "%s has no unit, so it counts nanoseconds; multiply it by time.Second or time.Minute", name)
	} else if d, _ := p.duration(value); name == "PollInterval" && d >= ignoredInterval {
		p.report(finding.IgnoredInterval, value, "a PollInterval of 3m or more is ignored, and the default backoff used; keep it under 3m, or use waiter.Constant")
	}
}

// laterChanges returns the fields that are assigned after the literal at cur.
// They are known if the function does nothing with it but use its fields and wait.
func (p *pass) laterChanges(cur inspector.Cursor) (changed map[string]bool, known bool) {
	for isNode[*ast.UnaryExpr](cur.Parent()) || isNode[*ast.ParenExpr](cur.Parent()) {
		cur = cur.Parent()
	}
	if isNode[*ast.SelectorExpr](cur.Parent()) {
		return nil, true
	}
	decl := declarationOf(cur)
	var conf types.Object
	for _, id := range each[*ast.Ident](cur.Parent()) {
		if slices.Contains(p.Assigned(p.ObjectOf(id)), cur.Node().(ast.Expr)) {
			conf = p.ObjectOf(id)
		}
	}
	if conf == nil || conf.Parent() == p.Pkg.Scope() {
		return nil, false
	}

	changed, known = map[string]bool{}, true
	for use, id := range each[*ast.Ident](decl) {
		if p.Uses[id] != conf || id.Pos() < cur.Node().End() {
			continue
		}
		sel, ok := use.Parent().Node().(*ast.SelectorExpr)
		if !ok {
			known = false
		} else if assign, ok := use.Parent().Parent().Node().(*ast.AssignStmt); ok && slices.Contains(assign.Lhs, ast.Expr(sel)) {
			changed[sel.Sel.Name] = true
		}
	}
	return changed, known
}

// confField returns e if it selects a field of a StateChangeConf.
func (p *pass) confField(e ast.Expr) *ast.SelectorExpr {
	if sel, ok := e.(*ast.SelectorExpr); ok && sdk.TypeName(p.TypeOf(sel.X)) == "StateChangeConf" {
		return sel
	}
	return nil
}

// definition follows a variable that is assigned only once to its value.
func (p *pass) definition(e ast.Expr) ast.Expr {
	if v, ok := p.Named(e).(*types.Var); ok && v.Kind() == types.LocalVar && len(p.Assigned(v)) == 1 && p.Assigned(v)[0].Pos() < e.Pos() {
		return p.definition(p.Assigned(v)[0])
	}
	return ast.Unparen(e)
}

// duration returns the value of e, if that is a constant.
func (p *pass) duration(e ast.Expr) (_ time.Duration, ok bool) {
	if v := p.Types[p.definition(e)].Value; v != nil {
		n, ok := constant.Int64Val(constant.ToInt(v))
		return time.Duration(n), ok
	}
	return 0, false
}

// lacksUnit reports whether e is a bare number: a constant under a millisecond
// or an int converted to a Duration, with nothing in it that has a unit.
func (p *pass) lacksUnit(e ast.Expr) bool {
	e = p.definition(e)
	for id := range code.Inside[*ast.Ident](e) {
		if hasUnit(p.Uses[id]) {
			return false
		}
	}
	if d, ok := p.duration(e); ok {
		return 0 < d && d < time.Millisecond
	}
	conversion, ok := e.(*ast.CallExpr)
	return ok && p.Types[conversion.Fun].IsType() && types.Identical(p.TypeOf(conversion.Args[0]), types.Typ[types.Int])
}

// hasUnit reports whether obj is a Duration that was not given a bare number.
// For a constant, only its value can tell.
func hasUnit(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Var:
		return code.IsType(obj.Type(), "time", "Duration")
	case *types.Const:
		if code.IsType(obj.Type(), "time", "Duration") {
			n, _ := constant.Int64Val(obj.Val())
			return obj.Pkg().Path() == "time" || time.Duration(n)%time.Microsecond == 0
		}
	}
	return false
}

func (p *pass) states(list ast.Expr) []ast.Expr {
	if lit, ok := p.definition(list).(*ast.CompositeLit); ok {
		return lit.Elts
	}
	return nil
}

func (p *pass) sameState(a, b ast.Expr) bool {
	if x, y := p.Types[a].Value, p.Types[b].Value; x != nil && y != nil {
		return constant.Compare(x, token.EQL, y)
	}
	return types.ExprString(a) == types.ExprString(b)
}
