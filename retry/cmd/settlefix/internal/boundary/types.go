package boundary

import (
	"go/types"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// changes reports whether the migration can change what t is identical or
// assignable to. A declared struct or interface keeps its identity; its fields
// and methods are nodes of their own.
func changes(t types.Type) bool {
	return contains(t, nil, func(t types.Type) bool {
		if n, ok := t.(*types.Named); ok && sdk.Moves(n.Obj()) {
			return true
		}
		s, ok := t.Underlying().(*types.Struct) // type conf resource.StateChangeConf
		return ok && s.NumFields() > 0 && sdk.Name(s.Field(0)) == "Delay"
	})
}

// canHide reports whether a value of type t can hold a helper's value, or yield
// one when called.
func canHide(t types.Type) bool {
	return contains(t, nil, func(t types.Type) bool {
		return types.IsInterface(t) || sdk.TypeName(t) != "" || types.Implements(t, errorType)
	})
}

var errorType = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

// contains reports whether t or one of the types that it is made of matches.
func contains(t types.Type, within []types.Type, match func(types.Type) bool) bool {
	if t = types.Unalias(t); t == nil || slices.Contains(within, t) {
		return false
	}
	return match(t) || slices.ContainsFunc(parts(t), func(part types.Type) bool {
		return contains(part, append(within, t), match)
	})
}

func parts(t types.Type) (ts []types.Type) {
	switch t := t.(type) {
	case *types.Named:
		ts = slices.Collect(t.TypeArgs().Types())
		switch t.Underlying().(type) {
		case *types.Struct, *types.Interface:
			return ts
		}
		return append(ts, t.Underlying())
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		return []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			ts = append(ts, v.Type())
		}
	case *types.Struct:
		for v := range t.Fields() {
			ts = append(ts, v.Type())
		}
	}
	return ts
}

func deref(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// isTarget reports whether t is like the second argument of [errors.As]: a
// pointer to a pointer to a helper type.
func isTarget(t types.Type) bool {
	p, ok := types.Unalias(t).(*types.Pointer)
	if ok {
		_, ok = types.Unalias(p.Elem()).(*types.Pointer)
	}
	return ok && changes(t)
}
