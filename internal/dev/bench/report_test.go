package main

import (
	"bytes"
	"encoding/xml"
	"testing"
	"time"
)

var sample = []result{
	{"first", [contenders]time.Duration{time.Second, time.Second, 2 * time.Second, 4 * time.Second}, 250},
	{"second", [contenders]time.Duration{time.Second, 4 * time.Second, 2 * time.Second, 9 * time.Second}, 300},
	{"no floor", [contenders]time.Duration{0, time.Millisecond, time.Second, time.Minute}, 0},
}

func TestTable(t *testing.T) {
	for got, want := range map[string]string{
		sample[2].String(): "| no floor | | 0.001 | 1.000 | 60.000 | |",
		sample[0].String(): "| first | 1.000 | 1.000 | 2.000 | 4.000 | 250 |",
		tableFoot(sample):  "| Full scans, times the floor | 1.00 | 2.00 | 2.00 | 6.00 | |",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestChartHasABarPerTime(t *testing.T) {
	var chart bytes.Buffer
	drawChart(&chart, sample)
	var svg struct {
		Boxes []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(chart.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	// The background and the legend come first, and the longest bar fills the chart.
	if len(svg.Boxes) != 1+3*contenders || svg.Boxes[len(svg.Boxes)-1].Width != "570" {
		t.Errorf("got %v", svg.Boxes)
	}
}
