package main

import (
	"bytes"
	"path/filepath"

	"github.com/rogpeppe/go-internal/diff"
)

// diff returns the changes as a patch for git apply.
func (m *migration) diff() string {
	var patch bytes.Buffer
	done := map[string]bool{} // several links may lead to one file
	for _, c := range m.changes {
		if name, ok := m.patchName(c.path); ok && !done[name] {
			done[name] = true
			_, hunks, _ := bytes.Cut(diff.Diff("a/"+name, c.old, "b/"+name, c.new), []byte("\n")) // drop the "diff" line
			patch.Write(hunks)
		}
	}
	return patch.String()
}

// patchName returns the name under which git apply can change a file. Git does
// not follow symbolic links, and refuses a whole patch if one name is outside
// the working tree.
func (m *migration) patchName(path string) (name string, ok bool) {
	dir, dirErr := filepath.EvalSymlinks(m.Dir)
	target, err := filepath.EvalSymlinks(path)
	if dirErr != nil || err != nil {
		return m.Rel(path), true
	}
	name, err = filepath.Rel(dir, target)
	return filepath.ToSlash(name), err == nil && (filepath.IsLocal(name) || filepath.ToSlash(name) == m.Rel(path))
}
