package main

import (
	"bytes"
	"cmp"
	"fmt"
	"go/version"
	"io"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

func (m *migration) printDiff(w io.Writer) {
	for _, c := range m.changes {
		name := m.Rel(c.path)
		_, hunks, _ := bytes.Cut(diff.Diff("a/"+name, c.old, "b/"+name, c.new), []byte("\n")) // drop the "diff" line
		fmt.Fprintf(w, "%s", hunks)
	}
}

// printReport prints the findings, a summary, and what to do next.
func (m *migration) printReport(w io.Writer, written bool) {
	for _, f := range m.findings {
		fmt.Fprintf(w, "%s:%d:%d: %s\n", m.Rel(f.Pos.Filename), f.Pos.Line, f.Pos.Column, f.Message)
	}
	if len(m.findings) > 0 {
		fmt.Fprintln(w)
	}

	uses := count(m.moved, "use") + " in " + count(len(m.changes), "file")
	findings := count(len(m.findings), "finding")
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
	}
	for _, dir := range m.nested {
		fmt.Fprintf(w, "%s is another module: run settlefix there too.\n", m.Rel(dir))
	}
	if written || len(m.changes) == 0 {
		m.printSteps(w)
	}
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
