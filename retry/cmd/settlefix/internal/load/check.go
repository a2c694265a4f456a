package load

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/tools/go/packages"
)

// check type-checks the units and all below them, in parallel.
func (p *Program) check(ctx context.Context, goarch string, units []*unit) error {
	cpus := make(chan struct{}, runtime.GOMAXPROCS(0))
	var visit func(*unit)
	visit = func(u *unit) {
		u.once.Do(func() {
			for _, dep := range u.imports {
				visit(dep)
				u.broken = u.broken || dep.broken
			}
			if u.broken || ctx.Err() != nil {
				return
			}
			cpus <- struct{}{}
			defer func() { <-cpus }()
			p.progress("checking " + u.meta.PkgPath)
			p.typeCheck(u, types.SizesFor("gc", goarch))
			u.broken = len(u.errs) > 0
		})
	}
	var wg sync.WaitGroup
	for _, u := range below(units...) {
		wg.Go(func() { visit(u) })
	}
	wg.Wait()
	return ctx.Err()
}

func (p *Program) typeCheck(u *unit, sizes types.Sizes) {
	u.pkg = &packages.Package{
		ID: u.meta.ID, Name: u.meta.Name, PkgPath: u.meta.PkgPath, Module: u.meta.Module,
		Fset: p.Fset, TypesSizes: sizes, Imports: map[string]*packages.Package{},
	}
	if u.meta.PkgPath == "unsafe" {
		u.pkg.Types = types.Unsafe
		return
	}
	for _, err := range u.meta.Errors {
		u.errs = append(u.errs, err.Error())
	}
	files := p.parseUnit(u)
	if len(u.errs) > 0 {
		return
	}

	if u.deep {
		u.pkg.Syntax, u.pkg.TypesInfo = files, newInfo()
		for path, dep := range u.imports {
			if dep.deep {
				u.pkg.Imports[path] = dep.pkg
			}
		}
	}
	// Without running cgo, errors in a dependency that uses it mean nothing.
	trusted := !u.deep && slices.ContainsFunc(files, importsC)
	cfg := types.Config{
		Importer:         u,
		Sizes:            sizes,
		IgnoreFuncBodies: !u.deep,
		FakeImportC:      true,
		Error: func(err error) {
			if !trusted {
				u.errs = append(u.errs, err.Error())
			}
		},
	}
	if m := u.meta.Module; m != nil && m.GoVersion != "" {
		cfg.GoVersion = "go" + m.GoVersion
	}
	u.pkg.Types, _ = cfg.Check(u.meta.PkgPath, p.Fset, files, u.pkg.TypesInfo) // cfg.Error has the errors
}

// Import implements [types.Importer].
func (u *unit) Import(path string) (*types.Package, error) {
	if dep, ok := u.imports[path]; ok {
		return dep.pkg.Types, nil
	}
	return nil, fmt.Errorf("the go command does not list %s", path)
}

func (p *Program) parseUnit(u *unit) (files []*ast.File) {
	add := func(f *ast.File, err error) {
		if err != nil {
			u.errs = append(u.errs, err.Error())
		}
		files = append(files, f)
	}
	if u.outline != "" {
		add(parser.ParseFile(p.Fset, u.meta.PkgPath, u.outline, parser.SkipObjectResolution))
	}
	for _, path := range u.meta.GoFiles {
		if u.deep {
			add(p.parseOnce(path))
		} else {
			add(parser.ParseFile(p.Fset, path, nil, parser.SkipObjectResolution))
		}
	}
	return files
}

// parseOnce gives every unit the same tree for a file, so that a node or a
// position means the same in all of them.
func (p *Program) parseOnce(path string) (*ast.File, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f, ok := p.files[path]; ok {
		return f.Syntax, nil
	}
	src := p.overlay[path]
	if src == nil {
		var err error
		if src, err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	syntax, err := parser.ParseFile(p.Fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	p.files[path] = &File{Path: path, Source: src, Syntax: syntax}
	return syntax, nil
}

func importsC(f *ast.File) bool {
	return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

// Position returns where pos is in its file, whatever //line comments say.
func (p *Program) Position(pos token.Pos) token.Position { return p.Fset.PositionFor(pos, false) }
