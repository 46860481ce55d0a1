package plan

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
)

// costPerRow scales the costs to PostgreSQL's, for tools that compare them. A cost is only the rows moved so far.
const costPerRow = 0.01

// Explanation says what Explain shows besides the steps, and how.
type Explanation struct {
	Costs, Timing, JSON bool
	Profile             *exec.Profile // of a run of the plan, or nil
	Summary             []exec.Fact
}

// Explain returns the rows of EXPLAIN, in the shape of PostgreSQL's.
func (plan *Plan) Explain(x Explanation) []string {
	if x.JSON {
		return []string{x.document(plan.top)}
	}
	lines := x.appendLines(nil, plan.top, "")
	for _, fact := range x.Summary {
		lines = append(lines, factsLine(exec.Facts{fact}))
	}
	return lines
}

// shown returns the step that stands for s, and what was delegated by it and by the hidden steps above it.
func (x Explanation) shown(s *step) (*step, []eval.Delegation) {
	delegated := s.delegated
	for s.label == "" {
		s = s.inputs[0]
		delegated = slices.Concat(s.delegated, delegated)
	}
	return x.formOf(s), delegated
}

// formOf returns the form that a step took, or else the one that it is expected to.
func (x Explanation) formOf(s *step) *step {
	for _, form := range s.forms {
		if x.Profile == nil {
			break
		}
		if m := x.Profile.Of(form.op); form.label == mergeLabel && m.Ran || form.label != mergeLabel && m.Notes != nil {
			return form
		}
	}
	return s.withForms()[0]
}

func (x Explanation) appendLines(lines []string, s *step, indent string) []string {
	s, delegated := x.shown(s)
	heading := s.label
	if s.target.text != "" {
		heading += " on " + s.target.text
	}
	if indent != "" {
		heading, indent = indent+"->  "+heading, indent+"    "
	}
	indent += "  "
	if x.Costs {
		startup, total := s.cost()
		heading += fmt.Sprintf("  (cost=%.2f..%.2f rows=%.0f width=%d)", startup, total, s.rows, width(s.columns))
	}
	var notes []exec.Facts
	if x.Profile != nil {
		measured := x.Profile.Of(s.op)
		heading, notes = heading+x.actual(measured), measured.Notes
	}
	lines = append(lines, heading)
	for _, d := range s.details {
		lines = append(lines, indent+d.name+": "+strings.Join(d.items(), ", "))
	}
	for _, d := range delegated {
		lines = append(lines, indent+"Delegated to "+d.Source+": "+d.What)
	}
	for _, facts := range notes {
		lines = append(lines, indent+factsLine(facts))
	}
	for _, input := range s.inputs {
		lines = x.appendLines(lines, input, indent)
	}
	return lines
}

func factsLine(facts exec.Facts) string {
	return strings.Join(algebra.Map(facts, func(fact exec.Fact) string { return fact.Name + ": " + fact.Value + fact.Unit }), "  ")
}

func (x Explanation) actual(m exec.Measurement) string {
	switch {
	case !m.Ran:
		return " (never executed)"
	case x.Timing:
		return fmt.Sprintf(" (actual time=%.3f..%.3f rows=%d loops=1)", m.First.Seconds()*1000, m.Last.Seconds()*1000, m.Rows)
	}
	return fmt.Sprintf(" (actual rows=%d loops=1)", m.Rows)
}

// cost returns the cost of a step's first row and of all its rows.
func (s *step) cost() (startup, total float64) {
	for _, input := range s.inputs {
		first, all := input.cost()
		startup, total = startup+first, total+all
	}
	if s.label == "Sort" || s.label == "Aggregate" {
		startup = total
	}
	if s.label != "" {
		total += s.rows * costPerRow
	}
	return startup, total
}
