package main

import (
	"context"
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"

	"github.com/settle/settle/retry/cmd/settlefix/internal/boundary"
	"github.com/settle/settle/retry/cmd/settlefix/internal/checks"
	"github.com/settle/settle/retry/cmd/settlefix/internal/finding"
	"github.com/settle/settle/retry/cmd/settlefix/internal/load"
	"github.com/settle/settle/retry/cmd/settlefix/internal/rewrite"
)

// A migration is a set of changes that is known to type-check.
type migration struct {
	*load.Workspace
	changes  []change
	moved    int // uses of the helpers
	findings []finding.Finding
	ignored  int           // findings that comments silence
	nested   []string      // modules that need a run of their own
	lacking  []load.Module // modules that import settle after the changes, and do not have it
}

// A change is the new text of one file.
type change struct {
	path      string
	old, new  []byte
	generated bool
}

// migrate works out the migration, and writes nothing. Findings point into the
// changed files if willWrite is set, and else into the files as they are.
func migrate(ctx context.Context, dir string, patterns []string, willWrite bool, progress func(string)) (*migration, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w, err := load.Open(ctx, dir, patterns)
	if err != nil {
		return nil, err
	}
	p, err := load.Load(ctx, w, progress)
	if err != nil {
		return nil, err
	}

	progress("rewriting")
	m := &migration{Workspace: w, nested: p.Nested}
	kept, overlay := boundary.Find(p), map[string][]byte{}
	for _, f := range p.Files {
		if !p.Selected(f.Path) {
			continue
		}
		if text, moved := rewrite.File(f, kept.Has); moved > 0 {
			m.changes = append(m.changes, change{f.Path, f.Source, text, ast.IsGenerated(f.Syntax)})
			m.moved += moved
			overlay[f.Path] = text
		}
	}

	after := p
	if len(overlay) > 0 {
		if after, err = p.With(ctx, overlay); err != nil {
			return nil, fmt.Errorf("the result would not build, so no file has changed:\n%w", err)
		}
		if willWrite {
			p, kept = after, boundary.Find(after)
		}
	}
	m.lacking = after.Lacking()

	progress("looking for findings")
	var left []finding.Finding
	for _, note := range slices.Concat(kept.Notes, p.Skipped) {
		left = append(left, finding.Finding{Kind: finding.LeftOnSDK, Pos: note.Pos, Message: note.Message})
	}
	m.findings, m.ignored = checks.Run(p, left)
	return m, ctx.Err()
}
