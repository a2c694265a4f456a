package checks

import (
	"go/ast"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/calls"
	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/flow"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// checkCreates reports the creates that a wait or a loop in fn may make twice.
func (p *pass) checkCreates(fn *code.Frame) {
	loops := retryLoops(fn)
	for _, call := range code.Own[*ast.CallExpr](fn.Body) {
		if !code.AnyContains(loops, call) && !p.mayRetry(fn, call) {
			continue
		}
		for _, site := range calls.Creates(code.Chain{{Frame: fn, Expr: call}}) {
			p.checkCreate(site)
		}
	}
}

// mayRetry reports whether call is a wait, or may be a wrapper that is told what to repeat.
func (p *pass) mayRetry(fn *code.Frame, call *ast.CallExpr) bool {
	if sdk.IsWait(p.Callee(call)) {
		return true
	}
	return fn.Enter(call) != nil && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		_, literal := fn.At(arg).Resolve().Expr.(*ast.CompositeLit) // may hold either
		return code.IsFunc(p.TypeOf(arg)) || (literal || fn.At(arg).Text() != "") && calls.LeadsToWait(p.File, call)
	})
}

func (p *pass) checkCreate(site calls.Site) {
	stopAt := endsAttempts(site.Chain)
	success := flow.Run{Outcome: flow.Success, StopAt: stopAt}.From(site.Chain)
	if step := repeatedAfterFault(site.Chain, stopAt, success); step >= 0 && !underWaiter(site.Chain) {
		p.reportRepeat(finding.RepeatedCreate, site, step, "%s is retried after a 5xx or a lost reply, which may follow its success%s, so it can create twice; "+
			"move it to waiter.Once, over a client with an httpretry.Guard")
	}
	if step := success.Retried; step >= 0 && !skipsOnceDone(site.Chain, step) {
		p.reportRepeat(finding.RetryAfterCreate, site, step, "%s runs again when it has succeeded and a later step of the callback is retried%s, so it can create twice; "+
			"move it to waiter.Once, and the later step to a wait of its own")
	}
}

// reportRepeat reports a create that the wait or the loop at site.Chain[step] repeats,
// unless something makes that safe. The format takes its name and a remark.
func (p *pass) reportRepeat(kind finding.Kind, site calls.Site, step int, format string) {
	decl := p.Declaration(site.Chain[0].Expr)
	shown := lastIn(decl, site.Chain)
	if step > 0 && shown == site.Chain[0] && !code.Contains(decl, site.Named) && !shown.TakesFunc() {
		return // a wrapper that repeats a create of its own is reported there, and not at each caller
	}
	if looksFirst(site.Chain, step) || acceptsExisting(site.Chain, step) {
		return
	}
	switch calls.TokenOf(site.Chain, repeatedCode(site.Chain, step)) {
	case calls.NoToken:
		p.report(kind, shown.Expr, format, site.Name, "")
	case calls.FreshToken:
		p.report(kind, shown.Expr, format, site.Name, ", and its token is made anew for each attempt")
	case calls.SameToken:
	}
}

// lastIn returns the innermost call of the chain that is written in decl, as the first is.
func lastIn(decl ast.Decl, chain code.Chain) code.Call {
	for _, call := range slices.Backward(chain) {
		if code.Contains(decl, call.Expr) {
			return call
		}
	}
	return chain[0]
}

// repeatedAfterFault returns the index in the chain of the wait, or of the call in
// a loop, that repeats its last call after a fault. It returns -1 if there is none.
func repeatedAfterFault(chain code.Chain, stopAt func(code.Call) bool, success *flow.Result) int {
	for _, fault := range flow.Faults {
		failure := flow.Run{Outcome: fault, StopAt: stopAt}.From(chain)
		if failure.Retried >= 0 {
			return failure.Retried
		}
		// A loop that goes on after a success too is making several things.
		if i := slices.IndexFunc(chain, func(c code.Call) bool {
			return failure.Reached[c.Expr] && !success.Reached[c.Expr] && loopAround(c) != nil
		}); i >= 0 {
			return i
		}
	}
	return -1
}

// endsAttempts returns a test for the calls after which the create that ends the chain
// cannot be made twice: those that undo it, and those that follow the last wait or loop.
func endsAttempts(chain code.Chain) func(code.Call) bool {
	loops := retryLoops(chain[0].Frame)
	return func(call code.Call) bool {
		return call.Frame == chain[0].Frame && !code.AnyContains(loops, call.Expr) || removes(call)
	}
}

func removes(call code.Call) bool { return calls.ActionOf(call).Verb == calls.Remove }
