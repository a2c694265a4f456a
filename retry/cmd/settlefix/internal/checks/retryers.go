package checks

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

var (
	retryOption  = regexp.MustCompile(`^(With|Set|Enable|Add|New)\w*(Retry|Retries|Retryer|Retrier|Retryable)`)
	retryField   = regexp.MustCompile(`^(Retryer|Retrier|AutoRetry|EnableRetr\w+|(Max|Num)Retr(y|ies)\w*|Retries|Retry(Max|MaxAttempts|Count|Times))$`)
	clientType   = regexp.MustCompile(`Client|Transport|RoundTripper`)
	clientField  = regexp.MustCompile(`(?i)^(http.?client|transport|base.?url|user.?agent|credentials)$|endpoint$`)
	genericRetry = regexp.MustCompile(`^(backoff|retry|wait|retrypolicy)$`)
)

// checkRetryers reports each place in decl where a client is given a retryer, or
// is built with the one that it has by default.
func (p *pass) checkRetryers(decl ast.Decl) {
	var set, byDefault []ast.Node
	off := false
	note := func(n ast.Node, values ...ast.Expr) {
		if slices.ContainsFunc(values, p.turnsOff) {
			off = true
		} else {
			set = append(set, n)
		}
	}
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if p.setsRetryer(n) {
				note(n, n.Args[:min(1, len(n.Args))]...)
			} else if p.isRetryingTransport(p.TypeOf(n)) {
				note(n)
			} else if p.hasDefaultRetryer(n) {
				byDefault = append(byDefault, n)
			}
		case *ast.CompositeLit:
			if p.isRetryingTransport(p.TypeOf(n)) && !p.constructs(decl, p.TypeOf(n)) {
				note(n)
			}
			for name, value := range p.Fields(n) {
				if p.isRetryField(p.TypeOf(n), name) {
					note(value, value)
				}
			}
		case *ast.AssignStmt:
			if sel, ok := n.Lhs[0].(*ast.SelectorExpr); ok && (p.isRetryField(p.TypeOf(sel.X), sel.Sel.Name) || p.Base(sel) != nil && p.isRetryField(p.Base(sel).Type(), sel.Sel.Name)) {
				note(n, n.Rhs[0])
			}
		}
	}

	const harm = ", which can resend a create that took effect, unseen by any wait; put an httpretry.Guard beneath it, and prove that with waitertest.CheckCreate"
	if off {
		return
	}
	for _, n := range set {
		p.report(finding.UnguardedRetryer, n, "%s", givenRetryer+harm)
	}
	for _, n := range byDefault {
		p.report(finding.UnguardedRetryer, n, "%s", "this client has a retryer by default"+harm)
	}
}

// constructs reports whether decl is a function that returns a t. Its callers build the client.
func (p *pass) constructs(decl ast.Decl, t types.Type) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return ok && fn.Type.Results.NumFields() == 1 && code.TypeObject(p.TypeOf(fn.Type.Results.List[0].Type)) == code.TypeObject(t)
}

const givenRetryer = "this gives a client a retryer of its own"

// isClientCode reports whether obj may belong to an API's client.
func (p *pass) isClientCode(obj types.Object) bool {
	return !p.Program.IsPlumbing(obj) && !strings.HasPrefix(code.PathOf(obj), sdk.Settle) && obj.Pkg().Path() != p.Pkg.Path()
}

// setsRetryer reports whether call is an option such as WithRetries, or builds a client that is made to retry.
func (p *pass) setsRetryer(call *ast.CallExpr) bool {
	callee, ok := p.Callee(call).(*types.Func)
	if !ok || !p.isClientCode(callee) || genericRetry.MatchString(callee.Pkg().Name()) {
		return false
	}
	result := code.TypeName(p.TypeOf(call))
	if results := p.ResultsOf(call); len(results) > 1 {
		result = code.TypeName(results[0])
	}
	if strings.HasPrefix(callee.Name(), "New") {
		return clientType.MatchString(result) && strings.Contains(strings.ToLower(callee.Pkg().Name()+callee.Name()), "retry")
	}
	if recv := p.Receiver(call); recv != nil {
		return retryOption.MatchString(callee.Name()) && configuresClient(p.TypeOf(recv))
	}
	return retryOption.MatchString(callee.Name()) && (strings.Contains(result, "Opt") || code.IsFunc(p.TypeOf(call)) || clientType.MatchString(result))
}

// hasDefaultRetryer reports whether call builds a client from settings that have a place for a retryer.
func (p *pass) hasDefaultRetryer(call *ast.CallExpr) bool {
	callee, ok := p.Callee(call).(*types.Func)
	if !ok || !p.isClientCode(callee) || p.Receiver(call) != nil || !strings.HasPrefix(callee.Name(), "New") {
		return false
	}
	for param := range callee.Signature().Params().Variables() {
		t := param.Type()
		if list, ok := t.(*types.Slice); ok {
			t = list.Elem()
		}
		for _, name := range []string{"Retryer", "Retry"} {
			if field, _, _ := types.LookupFieldOrMethod(t, true, nil, name); field != nil && configuresClient(t) {
				return true
			}
		}
	}
	return false
}

func (p *pass) isRetryField(owner types.Type, name string) bool {
	return retryField.MatchString(name) && p.isClientCode(code.TypeObject(owner)) && configuresClient(owner)
}

// configuresClient reports whether t is a client or its settings, and not a
// request that happens to be about retries, as for a health check.
func configuresClient(t types.Type) bool {
	name, fields := code.TypeName(t), code.StructOf(t)
	if clientType.MatchString(name) {
		return true
	}
	return fields != nil && (strings.HasPrefix(name, "Config") || name == "Options") &&
		slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return clientField.MatchString(f.Name()) })
}

// turnsOff reports whether e is a setting for no retries.
func (p *pass) turnsOff(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) == 1 { // such as aws.Int(0)
		e = call.Args[0]
	}
	if v := p.Types[e].Value; v != nil {
		return v.String() == "false" || v.Kind() == constant.Int && constant.Sign(v) <= 0
	}
	return p.Types[e].IsNil() || slices.ContainsFunc(slices.Collect(code.Inside[*ast.Ident](e)), func(id *ast.Ident) bool {
		return strings.HasPrefix(id.Name, "Nop") || strings.HasPrefix(id.Name, "NoOp") || strings.HasPrefix(id.Name, "NoRetry")
	})
}

// isRetryingTransport reports whether t is an http.RoundTripper that is named for
// retrying, unless the only status that its RoundTrip mentions is 429.
func (p *pass) isRetryingTransport(t types.Type) bool {
	if !strings.Contains(strings.ToLower(code.TypeName(t)), "retry") {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, "RoundTrip")
	if method == nil {
		return false
	}
	// The loader keeps no syntax for most dependencies.
	file, err := parser.ParseFile(token.NewFileSet(), p.loaded.Position(method.Pos()).Filename, nil, parser.SkipObjectResolution)
	if err != nil {
		return true
	}
	throttling, faults := false, false
	for e := range code.Inside[ast.Expr](file) {
		switch e.(type) {
		case *ast.BasicLit, *ast.Ident:
			text := types.ExprString(e)
			throttling = throttling || text == "429" || text == "StatusTooManyRequests"
			faults = faults || faultStatus.MatchString(text)
		}
	}
	return faults || !throttling
}

var faultStatus = regexp.MustCompile(`^(499|5\d\d|Status(InternalServerError|BadGateway|ServiceUnavailable|GatewayTimeout))$`)
