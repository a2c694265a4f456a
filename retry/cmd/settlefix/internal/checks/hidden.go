package checks

import (
	"go/ast"
	"go/types"

	"github.com/settle/settle/retry/cmd/settlefix/internal/calls"
	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/flow"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// checkHiddenOutcome reports where fn, after a wait that ends in an unknown
// outcome, returns an error that the callback left behind instead.
func (p *pass) checkHiddenOutcome(fn *code.Frame) {
	for _, e := range code.Own[*ast.CallExpr](fn.Body) {
		if !sdk.IsWait(p.Callee(e)) {
			continue
		}
		wait := code.Call{Frame: fn, Expr: e}
		kept := errorsKeptBy(calls.Callback(wait))
		if len(kept) == 0 {
			continue
		}
		for _, ret := range (flow.Run{Outcome: flow.Unknown, Marked: kept}).From(code.Chain{wait}).Marked {
			p.report(finding.HiddenOutcome, ret, "this returns the callback's last error in place of the wait's, which hides an unknown outcome; "+
				"first return the wait's error if it is ErrOutcomeUnknown")
		}
	}
}

// errorsKeptBy returns the variables outside a callback that it stores an error in.
func errorsKeptBy(callback *code.Frame) (vars []types.Object) {
	if callback == nil {
		return nil
	}
	for target := range code.Assignments(callback.Body) {
		v := callback.Base(target)
		if v != nil && v.Pos() < callback.Type.Pos() && code.IsFailure(callback.TypeOf(target)) {
			vars = append(vars, v)
		}
	}
	return vars
}
