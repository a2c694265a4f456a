package load

import (
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/settle/settle/retry/cmd/settlefix/internal/sdk"
)

// A header is what the top of a Go file says. The go command lists only the
// files of one build, so the others are found by their headers.
type header struct {
	path    string
	module  Module
	pkg     string
	tags    []string // those in its build constraint
	imports []string
}

// scan reads the header of every Go file in the main modules. It also returns
// the selected directories that hold another module with something to migrate.
func (w *Workspace) scan() (headers []header, nested []string, err error) {
	for queue := slices.Clone(w.Modules); len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		own, inner, err := scanModule(m)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(w.Modules, m) {
			headers = append(headers, own...)
		} else if slices.ContainsFunc(own, header.importsSDK) {
			nested = append(nested, m.Dir)
		}
		for _, dir := range inner {
			if w.selects(dir) && !slices.ContainsFunc(w.Modules, func(m Module) bool { return m.Dir == dir }) {
				queue = append(queue, Module{Dir: dir})
			}
		}
	}
	return headers, nested, nil
}

// scanModule returns the headers of m's files, and the directories of the modules inside it.
func scanModule(m Module) (headers []header, inner []string, err error) {
	root := m.Dir + string(filepath.Separator) // so that a symbolic link is followed
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if path == root {
			return err
		}
		name := d.Name()
		hidden := name[0] == '.' || name[0] == '_'
		switch {
		case !d.IsDir():
			if !hidden && strings.HasSuffix(name, ".go") {
				headers = append(headers, readHeader(path, m))
			}
		case err != nil, hidden, name == "testdata", name == "vendor":
			return fs.SkipDir
		case exists(filepath.Join(path, "go.mod")):
			inner = append(inner, path)
			return fs.SkipDir
		}
		return nil
	})
	return headers, inner, err
}

// readHeader reads what it can. The build that includes a broken file reports it.
func readHeader(path string, m Module) header {
	h := header{path: path, module: m}
	f, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
	if f == nil {
		return h
	}
	h.pkg, h.tags = f.Name.Name, tagsOf(f)
	for _, spec := range f.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		h.imports = append(h.imports, imported)
	}
	return h
}

func tagsOf(f *ast.File) (tags []string) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			if expr, err := constraint.Parse(c.Text); err == nil && c.Pos() < f.Package {
				expr.Eval(func(tag string) bool { // Eval visits every tag
					tags = append(tags, tag)
					return false
				})
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

func (h header) dir() string { return filepath.Dir(h.path) }

func (h header) importsSDK() bool {
	return slices.ContainsFunc(h.imports, func(path string) bool { return sdk.Target(path) != "" })
}

// reachesHelpers reports whether the file's imports could give it a value of a
// helper type.
func (h header) reachesHelpers() bool {
	return slices.ContainsFunc(h.imports, func(path string) bool {
		return sdk.HasHelpers(path) || strings.HasPrefix(path+"/", h.module.Path+"/")
	})
}

// isScript reports whether the file is a program of its own, like a generator,
// and no part of the package in its directory.
func (h header) isScript(siblings []header) bool {
	return slices.Contains(h.tags, "ignore") || h.pkg == "main" && slices.ContainsFunc(siblings, func(s header) bool {
		return s.pkg != "main" && s.pkg != "main_test"
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
