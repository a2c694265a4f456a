package supervise

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// caps are the bounds on sleeps that tests have in force. Tests may overlap,
// so each is kept until it is lifted, and the lowest applies.
var caps struct {
	sync.Mutex
	all    []time.Duration
	lowest atomic.Pointer[time.Duration] // nil while all is empty
}

// CapSleeps makes [Capped] return at most d, until lift is called.
func CapSleeps(d time.Duration) (lift func()) {
	editCaps(func() { caps.all = append(caps.all, d) })
	return sync.OnceFunc(func() {
		editCaps(func() {
			i := slices.Index(caps.all, d)
			caps.all = slices.Delete(caps.all, i, i+1)
		})
	})
}

func editCaps(edit func()) {
	caps.Lock()
	defer caps.Unlock()
	edit()
	if len(caps.all) == 0 {
		caps.lowest.Store(nil)
		return
	}
	lowest := slices.Min(caps.all)
	caps.lowest.Store(&lowest)
}

// Capped returns how long a sleep of d really lasts: never less than zero, nor
// more than a test allows.
func Capped(d time.Duration) time.Duration {
	if lowest := caps.lowest.Load(); lowest != nil {
		d = min(d, *lowest)
	}
	return max(d, 0)
}
