package waiter

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/settle/settle/internal/carry"
)

// Error returns one line for the person who runs the program: what was awaited,
// what ended the wait, what was last seen and, for an unknown outcome, what to do.
func (e *Error) Error() string {
	notes := carry.NotesOf(e)
	switch {
	case errors.Is(e.Reason, ErrInvalid) && notes.Because != "":
		return fmt.Sprintf("%v: %s", e.Reason, notes.Because)
	case errors.Is(e.Reason, ErrOutcomeUnknown):
		return fmt.Sprintf("%v: %s (%s)", e.Reason, e.advice(notes), e.story(notes))
	}
	return fmt.Sprintf("%v: %s", e.Reason, e.story(notes))
}

func (e *Error) advice(notes *carry.Notes) string {
	const check = "check before you try again, and import or delete anything it created"
	switch {
	case e.Running && notes.ReadOnly:
		return "the call is still running and has given no answer; check the resource's state before you try again"
	case e.Running:
		return "the call is still running and may yet take effect; " + check
	}
	return "the call returned, but it is in doubt whether it took effect; " + check
}

func (e *Error) story(notes *carry.Notes) string {
	var b strings.Builder
	b.WriteString("gave up waiting")
	if notes.Awaited != "" {
		b.WriteString(" for " + notes.Awaited)
	}
	if notes.Because != "" {
		b.WriteString(" because " + notes.Because)
	}
	if e.LastState != "" {
		fmt.Fprintf(&b, "; last state %q", e.LastState)
		if notes.Held != "" {
			b.WriteString(" " + notes.Held)
		}
	}
	if e.LastErr != nil {
		fmt.Fprintf(&b, "; last error: %v", e.LastErr)
	}
	b.WriteString("; " + effort(e.Attempts, rounded(e.Elapsed)))
	return oneLine(b.String())
}

func effort(attempts int, elapsed time.Duration) string {
	switch {
	case attempts == 0 && elapsed == 0:
		return "no call was made"
	case attempts == 0:
		return fmt.Sprintf("no call was made in %v", elapsed)
	case attempts == 1:
		return fmt.Sprintf("1 attempt in %v", elapsed)
	}
	return fmt.Sprintf("%d attempts in %v", attempts, elapsed)
}

// rounded drops the digits of d that no reader wants.
func rounded(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}

func oneLine(s string) string {
	lines := strings.FieldsFunc(s, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}
