package main

import (
	"cmp"
	"fmt"
	"go/version"
	"io"
	"os"
	"path/filepath"

	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// printFindings prints a line for each finding.
func (m *migration) printFindings(w io.Writer) {
	for _, f := range m.findings {
		fmt.Fprintf(w, "%s:%d:%d: %s [%s %s]\n", m.Rel(f.Pos.Filename), f.Pos.Line, f.Pos.Column, f.Message, f.Severity, f.Name)
	}
	if len(m.findings) > 0 {
		fmt.Fprintln(w)
	}
}

// printSummary prints what has moved, what to do next, and a count of the findings by name.
func (m *migration) printSummary(w io.Writer, written bool) {
	uses := count(m.moved, "use") + " in " + count(len(m.changes), "file")
	findings := count(len(m.findings), "finding")
	if m.ignored > 0 {
		findings += fmt.Sprintf(", and %d ignored", m.ignored)
	}
	switch {
	case len(m.changes) == 0:
		fmt.Fprintf(w, "Nothing to move; %s.\n", findings)
	case written:
		fmt.Fprintf(w, "Moved %s to settle; %s.\n", uses, findings)
	default:
		fmt.Fprintf(w, "Would move %s to settle; %s. Run again with -w to write the changes.\n", uses, findings)
	}
	for _, c := range m.changes {
		if c.generated {
			fmt.Fprintf(w, "%s is generated: change its generator too.\n", m.Rel(c.path))
		}
		if _, ok := m.patchName(c.path); !ok && !written {
			fmt.Fprintf(w, "%s links to a file outside this directory, so the diff leaves it out; -w changes it.\n", m.Rel(c.path))
		}
	}
	for _, dir := range m.nested {
		fmt.Fprintf(w, "%s is another module: run settlefix there too.\n", m.Rel(dir))
	}
	if written || len(m.changes) == 0 {
		m.printSteps(w)
	}

	if len(m.findings) > 0 {
		fmt.Fprintln(w)
	}
	counts := m.counts()
	for _, kind := range finding.Kinds {
		if n := counts[kind.Name]; n > 0 {
			fmt.Fprintf(w, "%5d  %-7s  %s\n", n, kind.Severity, kind.Name)
		}
	}
}

// counts returns the number of findings by name.
func (m *migration) counts() map[string]int {
	counts := map[string]int{}
	for _, f := range m.findings {
		counts[f.Name]++
	}
	return counts
}

// printSteps prints the commands that bring go.mod and vendor up to date.
func (m *migration) printSteps(w io.Writer) {
	if len(m.lacking) == 0 {
		return
	}
	fmt.Fprint(w, "\nNext, run:\n\n")
	for _, mod := range m.lacking {
		fmt.Fprintf(w, "\t%s get %s@latest\n", m.goIn(mod.Dir), sdk.Settle)
		fmt.Fprintf(w, "\t%s mod tidy\n", m.goIn(mod.Dir))
		if m.GoWork == "" && vendors(mod.Dir) {
			fmt.Fprintf(w, "\t%s mod vendor\n", m.goIn(mod.Dir))
		}
	}
	if m.GoWork != "" && vendors(filepath.Dir(m.GoWork)) {
		fmt.Fprint(w, "\tgo work vendor\n")
	}
	for _, mod := range m.lacking {
		old := cmp.Or(mod.GoVersion, "1.16") // what the go command assumes
		if version.Compare("go"+old, "go"+sdk.SettleGo) >= 0 {
			continue
		}
		fmt.Fprintf(w, "\nThat raises the go line of %s from %s to %s, and with it the GODEBUG defaults (https://go.dev/doc/godebug).\n",
			m.Rel(filepath.Join(mod.Dir, "go.mod")), old, sdk.SettleGo)
		if version.Compare("go"+old, "go1.22") < 0 {
			fmt.Fprint(w, "Each iteration of a for loop will also have its own variables (https://go.dev/wiki/LoopvarExperiment).\n")
		}
	}
}

// goIn returns the go command as the user must type it to act on the module in dir.
func (m *migration) goIn(dir string) string {
	if len(m.Modules) == 1 {
		return "go"
	}
	return fmt.Sprintf("go -C %q", m.Rel(dir))
}

func vendors(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "vendor", "modules.txt"))
	return err == nil
}

func count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
