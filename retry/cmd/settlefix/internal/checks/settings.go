package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// Settings reports values of a StateChangeConf or a Retry that cannot be meant.
var Settings = &analysis.Analyzer{
	Name:     "settings",
	Doc:      "report timeouts, delays, intervals and states that do not do what they say",
	Requires: []*analysis.Analyzer{codeAnalyzer},
	Run:      runSettings,
}

// ignoredInterval is the least PollInterval that the helpers ignore.
const ignoredInterval = 180 * time.Second

type settings struct {
	*analysis.Pass
	*code
}

func runSettings(pass *analysis.Pass) (any, error) {
	s := settings{pass, codeOf(pass)}
	for cur, lit := range each[*ast.CompositeLit](s.root) {
		if sdk.TypeName(s.TypeOf(lit)) == "StateChangeConf" {
			s.checkLiteral(cur, lit)
		}
	}
	for _, assign := range each[*ast.AssignStmt](s.root) {
		for i, lhs := range assign.Lhs {
			if sel := s.confField(lhs); sel != nil && assign.Tok == token.ASSIGN && len(assign.Lhs) == len(assign.Rhs) {
				s.checkField(sel.Sel.Name, assign.Rhs[i])
			}
		}
	}
	for _, call := range each[*ast.CallExpr](s.root) {
		if name := sdk.Name(s.callee(call)); (name == "Retry" || name == "RetryContext") && len(call.Args) > 1 {
			s.checkField("the timeout", call.Args[len(call.Args)-2])
		}
	}
	return nil, nil
}

func (s settings) checkLiteral(cur inspector.Cursor, lit *ast.CompositeLit) {
	fields := s.fields(lit)
	for _, name := range []string{"Delay", "Timeout", "MinTimeout", "PollInterval"} {
		s.checkField(name, fields[name])
	}

	changed, known := s.laterChanges(cur)
	timeout, constTimeout := s.duration(fields["Timeout"])
	if known && !changed["Timeout"] && (fields["Timeout"] == nil || constTimeout && timeout == 0) {
		s.ReportRangef(lit, "no Timeout, which is not \"no limit\": the wait ends after one poll at most; set Timeout")
	}
	delay, _ := s.duration(fields["Delay"])
	if timeout >= time.Millisecond && delay >= timeout && !changed["Delay"] && !changed["Timeout"] {
		s.ReportRangef(fields["Delay"], "Delay (%v) uses up Timeout (%v), so the wait ends after one poll at most; raise Timeout above Delay", delay, timeout)
	}

	if n, _ := s.duration(fields["ContinuousTargetOccurence"]); n > 1 && !changed["Pending"] && !changed["Target"] {
		targets := s.states(fields["Target"])
		for _, state := range s.states(fields["Pending"]) {
			if slices.ContainsFunc(targets, func(target ast.Expr) bool { return s.sameState(target, state) }) {
				s.ReportRangef(state, "%s is in both Pending and Target, so it resets the count and never makes ContinuousTargetOccurence; remove it from Pending", types.ExprString(state))
			}
		}
	}
}

func (s settings) checkField(name string, value ast.Expr) {
	if value == nil || !isType(s.TypeOf(value), "time", "Duration") {
		return
	}
	if s.lacksUnit(value) {
		s.ReportRangef(value, "%s has no unit, so it counts nanoseconds; multiply it by time.Second or time.Minute", name)
	} else if d, _ := s.duration(value); name == "PollInterval" && d >= ignoredInterval {
		s.ReportRangef(value, "a PollInterval of 3m or more is ignored, and the default backoff used; keep it under 3m, or use waiter.Constant")
	}
}

// laterChanges returns the fields that are assigned after the literal at cur.
// They are known if the function does nothing with it but use its fields and wait.
func (s settings) laterChanges(cur inspector.Cursor) (changed map[string]bool, known bool) {
	for isNode[*ast.UnaryExpr](cur.Parent()) || isNode[*ast.ParenExpr](cur.Parent()) {
		cur = cur.Parent()
	}
	if isNode[*ast.SelectorExpr](cur.Parent()) {
		return nil, true
	}
	decl := declarationOf(cur)
	var conf types.Object
	for _, id := range each[*ast.Ident](cur.Parent()) {
		if slices.ContainsFunc(s.assigned[s.ObjectOf(id)], func(a assignment) bool { return a.value == cur.Node() }) {
			conf = s.ObjectOf(id)
		}
	}
	if conf == nil || conf.Parent() == s.Pkg.Scope() {
		return nil, false
	}

	changed, known = map[string]bool{}, true
	for use, id := range each[*ast.Ident](decl) {
		if s.Uses[id] != conf || id.Pos() < cur.Node().End() {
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
func (s settings) confField(e ast.Expr) *ast.SelectorExpr {
	if sel, ok := e.(*ast.SelectorExpr); ok && sdk.TypeName(s.TypeOf(sel.X)) == "StateChangeConf" {
		return sel
	}
	return nil
}

// definition follows a variable that is assigned only once to its value.
func (s settings) definition(e ast.Expr) ast.Expr {
	if v, ok := s.objectOf(e).(*types.Var); ok && v.Kind() == types.LocalVar && len(s.assigned[v]) == 1 && s.assigned[v][0].value.Pos() < e.Pos() {
		return s.definition(s.assigned[v][0].value)
	}
	return ast.Unparen(e)
}

// duration returns the value of e, if that is a constant.
func (s settings) duration(e ast.Expr) (_ time.Duration, ok bool) {
	if v := s.Types[s.definition(e)].Value; v != nil {
		n, ok := constant.Int64Val(constant.ToInt(v))
		return time.Duration(n), ok
	}
	return 0, false
}

// lacksUnit reports whether e is a bare number: a constant under a millisecond
// or an int converted to a Duration, with nothing in it that has a unit.
func (s settings) lacksUnit(e ast.Expr) bool {
	e = s.definition(e)
	for id := range inside[*ast.Ident](e) {
		if hasUnit(s.Uses[id]) {
			return false
		}
	}
	if d, ok := s.duration(e); ok {
		return 0 < d && d < time.Millisecond
	}
	conversion, ok := e.(*ast.CallExpr)
	return ok && s.Types[conversion.Fun].IsType() && types.Identical(s.TypeOf(conversion.Args[0]), types.Typ[types.Int])
}

// hasUnit reports whether obj is a Duration that was not given a bare number.
// For a constant, only its value can tell.
func hasUnit(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Var:
		return isType(obj.Type(), "time", "Duration")
	case *types.Const:
		if isType(obj.Type(), "time", "Duration") {
			n, _ := constant.Int64Val(obj.Val())
			return obj.Pkg().Path() == "time" || time.Duration(n)%time.Microsecond == 0
		}
	}
	return false
}

func (s settings) states(list ast.Expr) []ast.Expr {
	if lit, ok := s.definition(list).(*ast.CompositeLit); ok {
		return lit.Elts
	}
	return nil
}

func (s settings) sameState(a, b ast.Expr) bool {
	if x, y := s.Types[a].Value, s.Types[b].Value; x != nil && y != nil {
		return constant.Compare(x, token.EQL, y)
	}
	return types.ExprString(a) == types.ExprString(b)
}
