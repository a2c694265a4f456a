package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// A page is Markdown in the making.
type page struct{ strings.Builder }

func (p *page) table(title string, columns ...string) {
	fmt.Fprintf(p, "\n### %s\n\n", title)
	p.row(columns...)
	p.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func (p *page) row(cells ...string) { fmt.Fprintf(p, "| %s |\n", strings.Join(cells, " | ")) }

// compare adds a table with a row for each library and a column for each figure.
func (p *page) compare(title string, results []result, figures ...figure) {
	columns := []string{"Library"}
	for _, f := range figures {
		columns = append(columns, f.name)
	}
	p.table(title, columns...)
	for _, r := range results {
		cells := []string{r.name}
		for _, f := range figures {
			cells = append(cells, cell(f, r, results[0]))
		}
		p.row(cells...)
	}
}

func cell(f figure, r, base result) string {
	if r.library == sdk || f.of(base) == 0 {
		return f.text(r)
	}
	return f.beside(r, base)
}

// report returns the results as Markdown.
func report(results []result) string {
	var p page
	fmt.Fprintf(&p, "%s, %s/%s, GOMAXPROCS=%d. A ratio in brackets is to the SDK's figure; lower is better.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	p.targets(results)

	p.table("Schedules", "Library", "sleeps")
	for _, r := range results {
		p.row(r.name, r.schedule)
	}
	for i, d := range distributions {
		calls, lag, relativeLag := pollingFigures(i)
		p.compare("Ready after "+d.name, results, calls, lag, relativeLag)
	}
	p.compare("1,000 waiters together", results, peakCalls, directCalls, batchedCalls, directLag, batchedLag)
	p.compare("A short wait", results, firstAllocs, firstTime, tenAllocs, tenTime)
	p.compare("100,000 sleeping waiters", results, goroutinesEach, memoryEach, goroutinesLeft)
	p.scaling(results)
	return p.String()
}

func (p *page) targets(results []result) {
	p.table("Targets", "Work", "Figure", "SDK", "Target", "`waiter`", "`retry`")
	base := results[0]
	for _, t := range targets {
		cells := []string{t.work, t.name, t.text(base), t.String()}
		for _, lib := range []*library{ourUntil, dropIn} {
			r := results[slices.Index(libraries, lib)]
			verdict := "**missed**"
			switch {
			case !t.appliesTo(lib):
				verdict = "no target"
			case t.met(r, base):
				verdict = "met"
			}
			cells = append(cells, cell(t.figure, r, base)+", "+verdict)
		}
		p.row(cells...)
	}
}

func (p *page) scaling(results []result) {
	p.table("Scaling", "Library", "time a waiter, 10,000 → 100,000", "memory a waiter, likewise",
		"time an attempt, first → last tenth of a million", "heap kept an attempt")
	for _, r := range results {
		p.row(r.name,
			fmt.Sprintf("%.1f → %.1fµs", r.small.Nanos/1000, r.large.Nanos/1000),
			fmt.Sprintf("%.1f → %.1f KB", r.small.Bytes/1000, r.large.Bytes/1000),
			fmt.Sprintf("%.2f → %.2fµs", r.marathon.firstNanos/1000, r.marathon.lastNanos/1000),
			fmt.Sprintf("%.1f B", r.marathon.keptBytes))
	}
}
