package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart's layout, in pixels: a column for each of the first distributions, with all the
// libraries above and a close-up below.
const (
	chartColumns            = 3
	chartWidth, chartHeight = 900, 690
	panelWidth, panelHeight = 230, 220
	panelLeft, panelTop     = 60, 76
	columnPitch, rowPitch   = 295, 290
)

// markers holds a shape for each of libraries, centred on the origin. They differ
// in more than colour, and retry's is a ring so that the SDK's shows inside it.
var markers = []string{
	`<circle r="3.5" fill="#222"/>`,
	`<path d="M0-8 2.4-2.8 8-2.2 3.8 1.6 5 7.2 0 4.3-5 7.2-3.8 1.6-8-2.2-2.4-2.8Z" fill="#d55e00"/>`,
	`<circle r="7" fill="none" stroke="#d55e00" stroke-width="1.5"/>`,
	`<rect x="-4" y="-4" width="8" height="8" fill="#0072b2"/>`,
	`<path d="M-5-5 5 5M5-5-5 5" stroke="#009e73" stroke-width="1.5"/>`,
	`<path d="M0-5 5 4H-5Z" fill="none" stroke="#aa4499" stroke-width="1.5"/>`,
	`<path d="M0-5.5 5.5 0 0 5.5-5.5 0Z" fill="#56b4e9"/>`,
	`<path d="M-6 0H6M0-6V6" stroke="#997700" stroke-width="1.5"/>`,
}

type svg struct{ strings.Builder }

func (s *svg) text(x, y float64, attributes, text string) {
	fmt.Fprintf(s, "<text x=\"%.0f\" y=\"%.0f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(text))
}

func (s *svg) gridLine(x1, y1, x2, y2 float64) {
	fmt.Fprintf(s, "<path d=\"M%.0f %.0fL%.0f %.0f\" stroke=\"#ddd\"/>\n", x1, y1, x2, y2)
}

func (s *svg) marker(library int, x, y float64) {
	fmt.Fprintf(s, "<g transform=\"translate(%.0f %.0f)\">%s</g>\n", x, y, markers[library])
}

// chart returns an SVG of each library's calls against its lag.
func chart(results []schedule) string {
	const title = "Calls against lag, for each library's schedule"
	var s svg
	fmt.Fprintf(&s, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="12" fill="#222" role="img">`+"\n", chartWidth, chartHeight)
	fmt.Fprintf(&s, "<title>%s</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n", title)
	s.text(16, 26, `font-size="15" font-weight="bold"`, title)
	s.text(chartWidth-16, 26, `text-anchor="end"`, "Lower and further left is better.")

	for column, d := range distributions[:chartColumns] {
		var all, near []point
		for i, r := range results {
			p := point{i, r.polling[column]}
			all = append(all, p)
			if math.Abs(p.calls/all[0].calls-1) <= 0.2 {
				near = append(near, p)
			}
		}
		s.panel(column, 0, "ready after "+d.name, all)
		s.panel(column, 1, "close-up: the SDK's calls ±20%", near)
	}
	for i, r := range results {
		x, y := float64(150+170*(i%4)), float64(chartHeight-42+22*(i/4))
		s.marker(i, x, y)
		s.text(x+14, y+4, `text-anchor="start"`, r.name)
	}
	s.WriteString("</svg>\n")
	return s.String()
}

type point struct {
	library int
	polling
}

func (s *svg) panel(column, row int, title string, points []point) {
	calls := newAxis(points, func(p point) float64 { return p.calls })
	lag := newAxis(points, func(p point) float64 { return p.lag })
	left, top := float64(panelLeft+columnPitch*column), float64(panelTop+rowPitch*row)
	bottom := top + panelHeight
	x := func(v float64) float64 { return left + panelWidth*calls.place(v) }
	y := func(v float64) float64 { return bottom - panelHeight*lag.place(v) }

	const centred = `text-anchor="middle"`
	s.text(left+panelWidth/2, top-12, centred+` font-weight="bold"`, title)
	s.text(left+panelWidth/2, bottom+32, centred, "calls for one wait")
	s.text(-(top + panelHeight/2), left-34, centred+` transform="rotate(-90)"`, "mean lag, seconds")
	for _, tick := range calls {
		s.gridLine(x(tick), top, x(tick), bottom)
		s.text(x(tick), bottom+16, centred, fmt.Sprintf("%.4g", tick))
	}
	for _, tick := range lag {
		s.gridLine(left, y(tick), left+panelWidth, y(tick))
		s.text(left-6, y(tick)+4, `text-anchor="end"`, fmt.Sprintf("%.4g", tick))
	}
	for _, p := range points {
		s.marker(p.library, x(p.calls), y(p.lag))
	}
}

// An axis is its ticks: a few round numbers, evenly spaced.
type axis []float64

// newAxis returns an axis with a little room around a positive figure of the points.
func newAxis(points []point, figure func(point) float64) axis {
	least, most := math.Inf(1), 0.0
	for _, p := range points {
		least, most = min(least, 0.99*figure(p)), max(most, 1.01*figure(p))
	}
	const steps = 5
	step := math.Pow(10, math.Floor(math.Log10((most-least)/steps)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if most-least <= steps*step*factor {
			step *= factor
			break
		}
	}
	var ticks axis
	for i := math.Floor(least / step); i <= math.Ceil(most/step); i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

// place returns how far along the axis v lies, from 0 to 1.
func (a axis) place(v float64) float64 { return (v - a[0]) / (a[len(a)-1] - a[0]) }
