package calls

import (
	"go/ast"
	"regexp"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
)

// A Token is how a create tells the server that it is a repeat.
type Token int

// The kinds of token.
const (
	NoToken    Token = iota
	FreshToken       // made anew for each attempt, so that the server sees no repeat
	SameToken
)

var (
	tokenName = regexp.MustCompile(`(?i)idempoten|dedup|(client|request|retry|creation).?token$|(request|operation).?(id|key)$|caller.?reference`)
	random    = regexp.MustCompile(`(?i)uuid|ulid|/rand\.|unique|^time\.Now$|\.NewToken$`)
)

// TokenOf returns the token of the create that ends the chain. Code that lies in
// one of the repeated nodes runs again for each attempt.
func TokenOf(chain code.Chain, repeated []ast.Node) Token {
	token := NoToken
	for _, s := range settingsOf(chain.Last(), repeated) {
		value := s.value.Resolve()
		empty := value.Types[value.Expr].IsNil() || value.Types[value.Expr].Value != nil && value.TextOf(value.Expr) == ""
		switch {
		case empty || !tokenName.MatchString(s.name):
		case isRandom(value, repeated, 3):
			return FreshToken // it overwrites any that was set before the first attempt
		default:
			token = SameToken
		}
	}
	return token
}

// isRandom reports whether a random number or the clock goes into o inside a repeated node.
func isRandom(o code.Operand, repeated []ast.Node, depth int) bool {
	if depth == 0 || !o.RunsIn(repeated) {
		return false
	}
	for call := range code.Inside[*ast.CallExpr](o.Expr) {
		if o.Receiver(call) == nil && random.MatchString(code.PathOf(o.Callee(call))+"."+o.CalleeName(call)) {
			return true
		}
		helper := o.Enter(call)
		if helper != nil && slices.ContainsFunc(code.Own[*ast.CallExpr](helper.Body), func(inner *ast.CallExpr) bool {
			return isRandom(helper.At(inner), repeated, depth-1)
		}) {
			return true
		}
	}
	for id := range code.Inside[*ast.Ident](o.Expr) {
		if origin, ok := o.At(id).Origin(); ok && isRandom(origin, repeated, depth-1) {
			return true
		}
	}
	return false
}
