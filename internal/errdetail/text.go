package errdetail

import (
	"strconv"
	"strings"
	"unicode"
)

// CheckFirst is what to do after an unknown outcome.
const CheckFirst = "check before you try again, and import or delete anything it created"

// OneLine makes text from a server fit for a terminal.
func OneLine(s string) string {
	lines := strings.FieldsFunc(s, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	var b strings.Builder
	for _, r := range strings.Join(lines, " ") {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return shortened(b.String())
}

// shortened cuts the middle out of a long text, since a cause often comes last.
func shortened(s string) string {
	const most, tail, cut = 2048, 512, " [...] "
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most-tail-len(cut)]+cut+s[len(s)-tail:], "")
}
