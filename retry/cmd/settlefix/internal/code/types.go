package code

import (
	"go/types"
	"slices"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

var errorType = types.Universe.Lookup("error").Type()

// Is reports whether obj is one of the named members of the package at path.
func Is(obj types.Object, path string, names ...string) bool {
	return PathOf(obj) == path && slices.Contains(names, obj.Name())
}

// PathOf returns the import path of obj's package, or "".
func PathOf(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

// IsType reports whether t is the named type of the package at path.
func IsType(t types.Type, path, name string) bool {
	n, ok := types.Unalias(t).(*types.Named)
	return ok && Is(n.Obj(), path, name)
}

// TypeObject returns the named type that t is or points to, or nil.
func TypeObject(t types.Type) types.Object {
	if n, ok := deref(t).(*types.Named); ok {
		return n.Obj()
	}
	return nil
}

// TypeName returns the name of the type that t is or points to, or "".
func TypeName(t types.Type) string {
	if obj := TypeObject(t); obj != nil {
		return obj.Name()
	}
	return ""
}

// StructOf returns the struct that t is or points to, or nil.
func StructOf(t types.Type) *types.Struct {
	s, _ := deref(t).Underlying().(*types.Struct)
	return s
}

func deref(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

// IsError reports whether t is error, or a type that implements it.
func IsError(t types.Type) bool {
	_, basic := t.(*types.Basic) // the invalid type implements everything
	return !basic && types.Implements(t, errorType.Underlying().(*types.Interface))
}

// IsFailure reports whether t is how a function says that it failed: an error,
// a *RetryError, or Terraform's diagnostics.
func IsFailure(t types.Type) bool {
	return TypeName(t) == "Diagnostics" || TypeName(t) == "RetryError" || IsError(t)
}

// IsFunc reports whether t is a function type.
func IsFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// IsBasic reports whether t is a basic type of one of the kinds.
func IsBasic(t types.Type, kinds types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&kinds != 0
}

// IsPlumbing reports whether obj belongs to Go, to Terraform or to settle, and so
// is no part of an API's client.
func (p *Program) IsPlumbing(obj types.Object) bool {
	path := PathOf(obj)
	first, _, _ := strings.Cut(path, "/")
	standard := !strings.Contains(first, ".") && !p.Owns(obj) // a main module's path needs no dot
	return standard || strings.HasPrefix(path, "golang.org/x/") || strings.HasPrefix(path, sdk.Settle+"/") && !p.Owns(obj) ||
		strings.HasPrefix(path, "github.com/hashicorp/terraform-plugin-") || strings.HasPrefix(path, "github.com/hashicorp/terraform/")
}
