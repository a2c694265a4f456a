package checks

import (
	"context"
	"go/ast"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
)

// checkDeadlines reports comparisons of a wait's error with context.DeadlineExceeded.
func (p *pass) checkDeadlines() {
	check := func(err, other ast.Expr) {
		byValue := code.Is(p.Named(other), "context", "DeadlineExceeded") && returnsWaitError(p.File, p.ValueOf(err))
		byText := p.TextOf(other) == context.DeadlineExceeded.Error() && isWaitText(p.File, err)
		if byValue || byText {
			p.report(finding.DeadlineEquality, other, "settle wraps context.DeadlineExceeded with the last state, so == misses it on a wait's error; use errors.Is")
		}
	}
	for _, cmp := range each[*ast.BinaryExpr](p.root) {
		check(cmp.X, cmp.Y)
		check(cmp.Y, cmp.X)
	}
	for _, sw := range each[*ast.SwitchStmt](p.root) {
		for _, clause := range sw.Body.List {
			for _, value := range clause.(*ast.CaseClause).List {
				check(sw.Tag, value)
			}
		}
	}
}
