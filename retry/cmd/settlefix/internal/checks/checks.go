// Package checks holds the analyzers behind settlefix's findings. They know the
// helpers by type, in an SDK or in settle, so they say the same before and
// after the migration.
package checks

import (
	"fmt"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"

	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
)

// Run returns the findings in the selected files of p. A file that is in
// several builds gives its findings several times.
func Run(p *load.Program) (notes []load.Note, err error) {
	graph, err := checker.Analyze([]*analysis.Analyzer{Timeouts, Deadline, Contexts, Settings}, p.Packages, nil)
	if err != nil {
		return nil, err
	}
	for _, act := range graph.Roots {
		if act.Err != nil {
			return nil, fmt.Errorf("%s: %w", act, act.Err)
		}
		for _, d := range act.Diagnostics {
			if pos := p.Position(d.Pos); p.Selected(pos.Filename) {
				notes = append(notes, load.Note{Pos: pos, Message: d.Message})
			}
		}
	}
	return notes, nil
}
