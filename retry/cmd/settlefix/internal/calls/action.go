package calls

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/code"
)

// An Action is what a call asks of an API.
type Action struct {
	Verb  Verb
	Name  string
	Named ast.Node // the call or the string that gives the name
}

var (
	sender     = regexp.MustCompile(`^(Execute|Do|Send|Extract\w*|Result)$`)
	dispatcher = regexp.MustCompile(`(?i)invoke|call|request|rpc|post|send|exec|action|api|^do|retry`)
	actionText = regexp.MustCompile(`^[A-Za-z][\w.:]*$`)
	rpcName    = regexp.MustCompile(`^[A-Z][a-z]\w+$`)
	actionName = regexp.MustCompile(`(?i)^(action|api|operation|op|rpc|command|method)(.?name)?$`)
	notRemote  = regexp.MustCompile(`(Client|Request|Req|Input|Opts|Params|Payload|Body|Temp|TempFile|Signer)$`)
)

// ActionOf returns what a call does. A call that cannot fail, or that handles
// an error, is not one to an API.
func ActionOf(call code.Call) Action {
	callee := call.Callee(call.Expr)
	if callee == nil || !slices.ContainsFunc(call.ResultsOf(call.Expr), code.IsFailure) ||
		slices.ContainsFunc(call.Expr.Args, func(e ast.Expr) bool { return code.IsError(call.TypeOf(e)) }) {
		return Action{}
	}
	if call.Program.IsPlumbing(callee) && code.PathOf(callee) != "net/http" {
		return Action{}
	}
	a := Action{VerbOf(callee.Name()), nameOf(call), call.Expr}
	switch {
	case sender.MatchString(callee.Name()):
		if built := builtAction(call); built.Verb != Other {
			return built
		}
	case callee.Name() == "New" && call.Receiver(call.Expr) != nil && call.TakesContext():
		a.Verb = Create // client.Zones.New(ctx, …)
	case strings.HasPrefix(strings.ToLower(callee.Name()), "new"):
		a.Verb = Read
	case a.Verb == Create && notRemote.MatchString(callee.Name()) && (call.Receiver(call.Expr) == nil || call.Program.Owns(callee)):
		a.Verb = Other // config.CreateClient(), unlike api.CreateOAuthClient(…)
	}
	if a.Verb == Other || a.Verb == MayCreate && dispatcher.MatchString(callee.Name()) {
		if passed := passedAction(call, callee); passed.Named != nil {
			return passed
		}
	}
	return a
}

// nameOf returns the callee's name, with what it belongs to if it is a bare verb.
func nameOf(call code.Call) string {
	name := call.CalleeName(call.Expr)
	sel, ok := call.Expr.Fun.(*ast.SelectorExpr)
	if !ok || len(word.FindAllString(variant.ReplaceAllString(name, ""), 2)) > 1 {
		return name
	}
	if owner := call.Named(sel.X); owner != nil {
		return owner.Name() + "." + name
	}
	return name
}

// builtAction returns the action of a call that sends what earlier ones built,
// as in api.CreateZone(ctx).Body(zone).Execute().
func builtAction(call code.Call) (a Action) {
	for recv := call.Receiver(call.Expr); recv != nil; recv = call.Receiver(call.Expr) {
		o := call.At(recv).Resolve()
		builder, ok := o.Expr.(*ast.CallExpr)
		if !ok || builder == call.Expr {
			break
		}
		call = code.Call{Frame: o.Frame, Expr: builder}
		if verb := VerbOf(o.CalleeName(builder)); verb != Other {
			a = Action{verb, nameOf(call), builder}
		}
		if call.TakesContext() && a.Named == builder { // what comes before it only finds the client
			break
		}
	}
	return a
}

// passedAction returns the action that a call is given as a string: an
// argument, a field of the request, or failing those an HTTP method.
func passedAction(call code.Call, callee types.Object) (a Action) {
	var texts []code.Operand
	sig, _ := callee.Type().Underlying().(*types.Signature)
	for i, arg := range call.Expr.Args {
		if sig != nil && i < sig.Params().Len() && actionName.MatchString(sig.Params().At(i).Name()) {
			if o := call.At(arg).Resolve(); rpcName.MatchString(o.Text()) { // whether or not its verb is known
				return Action{VerbOf(o.Text()), o.Text(), o.Expr}
			}
		} else if !dispatcher.MatchString(callee.Name()) {
			continue
		}
		texts = append(texts, call.At(arg))
	}
	if a = firstAction(texts); a.Verb != Other || !dispatcher.MatchString(callee.Name()) {
		return a
	}
	for _, s := range settingsOf(call, nil) {
		if actionName.MatchString(s.name) {
			texts = append(texts, s.value)
		}
	}
	return firstAction(texts)
}

// firstAction returns the action that the strings name.
func firstAction(texts []code.Operand) (a Action) {
	for _, o := range texts {
		o = o.Resolve()
		text := o.TextOf(o.Expr)
		switch verb := VerbOf(text); {
		case verb == Other || !actionText.MatchString(text):
		case text != strings.ToUpper(text):
			return Action{verb, text, o.Expr}
		case a.Verb == Other: // an RPC's name says more than its HTTP method
			a = Action{verb, text, o.Expr}
		}
	}
	return a
}
