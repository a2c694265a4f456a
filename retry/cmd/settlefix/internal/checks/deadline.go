package checks

import (
	"context"
	"go/ast"

	"golang.org/x/tools/go/analysis"
)

// Deadline reports comparisons of a wait's error with context.DeadlineExceeded.
var Deadline = &analysis.Analyzer{
	Name:     "deadline",
	Doc:      "report == context.DeadlineExceeded on the error of a wait",
	Requires: []*analysis.Analyzer{waitsAnalyzer},
	Run:      runDeadline,
}

func runDeadline(pass *analysis.Pass) (any, error) {
	w := waitsOf(pass)
	check := func(err, other ast.Expr) {
		byValue := is(w.objectOf(other), "context", "DeadlineExceeded") && w.isWait(w.valueOf(err))
		byText := w.textOf(other) == context.DeadlineExceeded.Error() && w.isWaitText(err)
		if byValue || byText {
			pass.ReportRangef(other, "settle wraps context.DeadlineExceeded with the last state, so == misses it on a wait's error; use errors.Is")
		}
	}
	for _, cmp := range each[*ast.BinaryExpr](w.root) {
		check(cmp.X, cmp.Y)
		check(cmp.Y, cmp.X)
	}
	for _, sw := range each[*ast.SwitchStmt](w.root) {
		for _, clause := range sw.Body.List {
			for _, value := range clause.(*ast.CaseClause).List {
				check(sw.Tag, value)
			}
		}
	}
	return nil, nil
}
