package flow

import (
	"go/types"
	"maps"
	"slices"
)

// A truth is the set of answers that a condition may have. For a pointer or an
// error, the condition is that it is not nil.
type truth uint8

const (
	yes truth = 1 << iota
	no
	maybe = yes | no
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

func (t truth) not() truth { return t&yes<<1 | t&no>>1 }

// A source is a set of places that a value may have come from.
type source uint8

const (
	fromReply     source = 1 << iota // the results of the call that the run starts at
	fromRetryable                    // RetryableError, or a literal with such a flag set
	fromFinal                        // NonRetryableError, or a literal with that flag clear
	fromMarked                       // a variable in Run.Marked
)

// A value is what is known about an expression, on all the paths that reach it.
type value struct {
	truth     truth
	source    source
	constants []string       // those that it is or holds, as text, and the names of some
	wrappers  []types.Object // the error types that a literal has put the reply in; a nil stands for a path without one
}

var anything = value{truth: maybe}

func (v value) is(s source) bool { return v.source&s != 0 }

// flagged returns v as an error that says whether it is retryable.
func (v value) flagged(retryable truth) value {
	v.source &^= fromRetryable | fromFinal
	if retryable&yes != 0 {
		v.source |= fromRetryable
	}
	if retryable&no != 0 {
		v.source |= fromFinal
	}
	return v
}

// retryable returns what v was flagged with.
func (v value) retryable() truth {
	if v.is(fromRetryable) && v.is(fromFinal) {
		return maybe
	}
	return truthOf(v.is(fromRetryable))
}

// or returns the value of an expression that is v on some paths and w on others.
func (v value) or(w value) value {
	if v.wrappers != nil || w.wrappers != nil {
		v.wrappers = union(v.wrappersOrNone(), w.wrappersOrNone())
	}
	v.truth |= w.truth
	v.source |= w.source
	v.constants = union(v.constants, w.constants)
	return v
}

// wrappersOrNone is v.wrappers, with the nil that an unwrapped error leaves out.
func (v value) wrappersOrNone() []types.Object {
	if v.wrappers == nil && v.truth&yes != 0 {
		return []types.Object{nil}
	}
	return v.wrappers
}

func union[T comparable](a, b []T) []T {
	for _, x := range b {
		if !slices.Contains(a, x) {
			a = append(slices.Clip(a), x)
		}
	}
	return a
}

// madeOf returns the value of something that is built from the parts. If the
// reply is one of them, the result stands for the reply: the words that an error
// is wrapped in say nothing about its cause.
func madeOf(t truth, parts ...value) (v value) {
	for _, part := range parts {
		if part.is(fromReply) {
			return value{truth: t, source: fromReply}
		}
		v = v.or(part)
	}
	v.truth = t
	return v
}

// vars holds the values of the variables that have been assigned on a path.
type vars map[types.Object]value

// merged returns the variables where two paths meet, and whether that adds to vs.
// A nil vs is a place that no path has reached yet.
func (vs vars) merged(other vars) (_ vars, changed bool) {
	if vs == nil {
		return maps.Clone(other), true
	}
	for _, side := range []vars{vs, other} {
		for name := range side {
			old, had := vs[name]
			next, has := other[name]
			v := old.or(next)
			if !had || !has {
				v.truth = maybe
			}
			changed = changed || v.truth != old.truth || v.source != old.source ||
				len(v.constants) != len(old.constants) || len(v.wrappers) != len(old.wrappers)
			vs[name] = v
		}
	}
	return vs, changed
}
