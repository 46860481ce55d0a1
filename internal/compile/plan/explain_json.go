package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// members is a JSON object being written. PostgreSQL's keys have an order, which a map would lose.
type members []string

func (m *members) add(name, encoded string) { *m = append(*m, jsonString(name)+":"+encoded) }

func (m *members) addFacts(facts ...exec.Fact) {
	for _, fact := range facts {
		if fact.Numeric {
			m.add(fact.Name, fact.Value)
		} else {
			m.add(fact.Name, jsonString(fact.Value))
		}
	}
}

func (m members) String() string { return "{" + strings.Join(m, ",") + "}" }

func jsonString(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

func jsonArray[T any](items []T, encode func(T) string) string {
	return "[" + strings.Join(algebra.Map(items, encode), ",") + "]"
}

// document returns EXPLAIN (FORMAT JSON), under PostgreSQL's keys where it has them, so that plan viewers can draw it.
func (x Explanation) document(top *step) string {
	var root members
	root.add("Plan", x.object(top))
	root.addFacts(x.Summary...)
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte("["+root.String()+"]"), "", "  "); err != nil {
		panic(err)
	}
	return indented.String()
}

func (x Explanation) object(s *step) string {
	s, delegated := x.shown(s)
	var m members
	m.addFacts(exec.Text("Node Type", s.label))
	m.addFacts(s.target.facts...)
	if x.Costs {
		startup, total := s.cost()
		m.add("Startup Cost", strconv.FormatFloat(startup, 'f', 2, 64))
		m.add("Total Cost", strconv.FormatFloat(total, 'f', 2, 64))
		m.add("Plan Rows", strconv.FormatFloat(s.rows, 'f', 0, 64))
		m.addFacts(exec.Count("Plan Width", width(s.columns)))
	}
	if x.Profile != nil {
		m.addFacts(x.measured(x.Profile.Of(s.op))...)
	}
	for _, d := range s.details {
		if d.isList {
			m.add(d.name, jsonArray(d.items(), jsonString))
		} else {
			m.addFacts(exec.Text(d.name, d.items()[0]))
		}
	}
	if len(delegated) > 0 {
		m.add("Delegated", jsonArray(delegated, func(d eval.Delegation) string {
			var one members
			one.addFacts(exec.Text("Source", d.Source), exec.Text("Work", d.What))
			return one.String()
		}))
	}
	if len(s.inputs) > 0 {
		m.add("Plans", jsonArray(s.inputs, x.object))
	}
	return m.String()
}

func (x Explanation) measured(m exec.Measurement) (facts exec.Facts) {
	if x.Timing {
		facts = exec.Facts{exec.Time("Actual Startup Time", m.First), exec.Time("Actual Total Time", m.Last)}
	}
	facts = append(facts, exec.Count("Actual Rows", m.Rows), exec.Count("Actual Loops", value.Truth(m.Ran)))
	return append(facts, slices.Concat(m.Notes...)...)
}
