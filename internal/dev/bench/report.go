package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

func tableHeading() string {
	return "| Query | " + strings.Join(contenderNames[:], " | ") + " | CPU per input row, ns |\n|---|" + strings.Repeat("--:|", contenders+1)
}

// String returns a row of a Markdown table, in seconds.
func (r result) String() string {
	row := "| " + r.name + " |"
	for _, elapsed := range r.times {
		if elapsed > 0 {
			row += fmt.Sprintf(" %.3f", elapsed.Seconds())
		}
		row += " |"
	}
	if r.cpuPerRow > 0 {
		row += fmt.Sprintf(" %d", r.cpuPerRow.Nanoseconds())
	}
	return row + " |"
}

func fullScans(results []result) []result {
	return slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.times[floor] == 0 })
}

// tableFoot returns the row of geometric means, as multiples of the floor.
func tableFoot(results []result) string {
	row, scans := "| Full scans, times the floor |", fullScans(results)
	for who := range contenders {
		logs := 0.0
		for _, r := range scans {
			logs += math.Log(r.times[who].Seconds() / r.times[floor].Seconds())
		}
		row += fmt.Sprintf(" %.2f |", math.Exp(logs/float64(len(scans))))
	}
	return row + " |"
}

// The chart's measures, in pixels.
const (
	chartWidth  = 720
	labelWidth  = 90
	valueWidth  = 60
	legendWidth = 140
	barHeight   = 14
	groupHeight = (contenders + 1) * barHeight
)

var colors = [contenders]string{"#b8bcc2", "#1f6fb2", "#6aa56e", "#d9903f"}

// drawChart writes an SVG with a group of bars for each full scan.
func drawChart(out io.Writer, results []result) {
	scans, longest := fullScans(results), time.Duration(0)
	for _, r := range scans {
		longest = max(longest, slices.Max(r.times[:]))
	}
	bar := func(x, y, width, who int, text string) {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
			x, y, width, barHeight-2, colors[who], x+width+4, y+barHeight-4, text)
	}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		chartWidth, 3*barHeight+len(scans)*groupHeight)
	fmt.Fprintln(out, `<title>Seconds per query; shorter is faster</title><rect width="100%" height="100%" fill="white"/>`)
	for who, name := range contenderNames {
		bar(labelWidth+who*legendWidth, barHeight, barHeight, who, name)
	}
	for i, r := range scans {
		top := 3*barHeight + i*groupHeight
		fmt.Fprintf(out, `<text x="8" y="%d">%s</text>`+"\n", top+groupHeight/2-4, r.name)
		for who, elapsed := range r.times {
			width := int((chartWidth - labelWidth - valueWidth) * elapsed / longest)
			bar(labelWidth, top+who*barHeight, width, who, fmt.Sprintf("%.1f s", elapsed.Seconds()))
		}
	}
	fmt.Fprintln(out, "</svg>")
}
