package checks

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
)

var faultStatus = regexp.MustCompile(`^(499|5\d\d|Status(InternalServerError|BadGateway|ServiceUnavailable|GatewayTimeout))$`)

// isRetryingTransport reports whether t is an http.RoundTripper that is named for
// retrying, unless the only status that the file of its RoundTrip mentions is 429.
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

// constructs reports whether decl is a function that returns a t. Its callers build the client.
func (p *pass) constructs(decl ast.Decl, t types.Type) bool {
	fn, ok := decl.(*ast.FuncDecl)
	return ok && fn.Type.Results.NumFields() == 1 && code.TypeObject(p.TypeOf(fn.Type.Results.List[0].Type)) == code.TypeObject(t)
}
