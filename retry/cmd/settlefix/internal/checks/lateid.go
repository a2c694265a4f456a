package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/calls"
	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/flow"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// A timeline lists what a function does up to the first time that it saves an ID.
type timeline struct {
	creates []calls.Site
	waits   []code.Chain // those that follow a create
	save    code.Chain
}

// checkLateID reports a wait whose failure makes Terraform forget what fn has created.
func (p *pass) checkLateID(fn *code.Frame) {
	own := code.Own[*ast.CallExpr](fn.Body)
	if !makesResource(fn) || !slices.ContainsFunc(own, func(call *ast.CallExpr) bool { return savesID(code.Call{Frame: fn, Expr: call}) }) {
		return
	}
	t := &timeline{}
	for _, call := range own {
		t.add(code.Chain{{Frame: fn, Expr: call}})
	}
	if t.save == nil || len(t.creates) == 0 {
		return
	}

	// The resource is what gives the ID, or else what is created last.
	create := t.creates[len(t.creates)-1]
	if i := slices.IndexFunc(t.creates, func(s calls.Site) bool { return calls.GivesID(s.Chain) }); i >= 0 {
		create = t.creates[i]
	}
	if saver := t.save[0].Enter(t.save[0].Expr); fork(create.Chain, t.save) > 0 && saver != nil && makesResource(saver) {
		return // all of it is in another function, which has its own check
	}
	created := flow.Run{Outcome: flow.Success}.From(create.Chain)
	for _, wait := range t.waits {
		i := fork(create.Chain, wait)
		if i < len(wait) && created.Reached[wait[i].Expr] && losesID(wait, t.save) {
			p.report(finding.LateID, lastIn(p.Declaration(fn.Body), wait).Expr, "if this wait fails, Terraform forgets what %s made, and the next apply creates another; "+
				"save the ID before the wait, and not only at line %d", create.Name, p.loaded.Position(lastIn(p.Declaration(fn.Body), t.save).Expr.Pos()).Line)
			return
		}
	}
}

// losesID reports whether the save follows the wait's success, and neither a
// save nor a clean-up follows its failure.
func losesID(wait, save code.Chain) bool {
	i := fork(wait, save)
	if i == len(save) || !(flow.Run{Outcome: flow.Success}).From(wait).Reached[save[i].Expr] {
		return false
	}
	kept := false
	flow.Run{Outcome: flow.Failure, StopAt: func(call code.Call) bool {
		kept = kept || savesID(call) || calls.VerbOf(call.CalleeName(call.Expr)) == calls.Remove && call.Enter(call.Expr) != nil || removes(call)
		return kept
	}}.From(wait)
	return !kept
}

// add appends what the last call of the chain does.
func (t *timeline) add(chain code.Chain) {
	call := chain.Last()
	if t.save != nil {
		return
	}
	if calls.SavesID(call.File, call.Expr) {
		t.save = chain
		return
	}
	if len(chain) == 1 {
		t.creates = append(t.creates, calls.Creates(chain)...)
	}
	if len(t.creates) > 0 && calls.IsWait(call.File, call.Expr) {
		t.waits = append(t.waits, chain)
	}
	if sdk.IsWait(call.Callee(call.Expr)) || call.Program.FuncOf(call.Callee(call.Expr)) == nil || savesID(call) ||
		len(t.creates) > 0 && calls.LeadsToWait(call.File, call.Expr) {
		for _, inner := range calls.Inner(chain) {
			t.add(inner)
		}
	}
}

// savesID reports whether a call may save the ID: by itself, in a helper, or in a literal that it calls or is given.
func savesID(call code.Call) bool {
	for inner := range code.Inside[*ast.CallExpr](call.Expr) {
		if calls.LeadsToSave(call.File, inner) {
			return true
		}
	}
	return false
}

// fork returns the number of calls that two chains start with in common.
func fork(a, b code.Chain) (n int) {
	for n < len(a) && n < len(b) && a[n].Expr == b[n].Expr {
		n++
	}
	return n
}

var notCreating = regexp.MustCompile(`(?i)^data_?source|(read|update|delete)(context|func)?$|^(read|update|delete)`)

// makesResource reports whether fn may be the create function of a resource.
func makesResource(fn *code.Frame) bool {
	return !notCreating.MatchString(fn.Name) && slices.ContainsFunc(fn.Vars(fn.Type.Params), func(v types.Object) bool {
		return v != nil && (code.TypeName(v.Type()) == "ResourceData" || code.TypeName(v.Type()) == "CreateResponse")
	})
}
