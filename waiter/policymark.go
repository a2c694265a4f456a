package waiter

import (
	"cmp"

	"github.com/settle/settle/internal/errclass"
)

// classifyMarked returns the class of err as Policy.Mark leaves it, and that error.
func (cl classifier) classifyMarked(err error) (errorClass, error) {
	own := cl.classify(err)
	if cl.mark == nil || own.innerWaits > 0 || errclass.MayHold(err, isInconclusive) {
		return own, err
	}
	marked := cl.mark(err)
	if marked == nil {
		return own, err
	}
	c := cl.classify(marked)

	// What err shows is kept unless Mark may lift it and does. An error put in err's
	// place lifts nothing, and a mark on a joined error may be meant for one part.
	var kept errorClass
	switch {
	case own.effect == ambiguous:
		kept = own
	case c.effect != notApplied:
		kept.effect = own.effect
	}
	if parts := joinedParts(err); len(parts) > 1 {
		for _, part := range parts {
			kept.merge(cl.classify(cmp.Or(cl.mark(part), part)))
		}
	}
	if doubt := min(own.effect, kept.effect); doubt >= maybeApplied {
		c.effect = max(c.effect, doubt)
	}
	c.presence |= own.presence & kept.presence & obscured
	return c, marked
}

// isInconclusive reports whether err is a batch's. Mark is given the error inside
// that instead, so that it cannot make a failed list pass for a missing key.
func isInconclusive(err error) bool {
	_, ok := err.(errclass.Inconclusive)
	return ok
}

// joinedParts returns the outermost errors in err that join no others. The tree must
// have been read to its end before.
func joinedParts(err error) (found []error) {
	parts := errclass.Parts(err)
	for len(parts) == 1 {
		parts = errclass.Parts(parts[0])
	}
	if len(parts) == 0 && err != nil {
		return []error{err}
	}
	for _, part := range parts {
		found = append(joinedParts(part), found...)
	}
	return found
}
