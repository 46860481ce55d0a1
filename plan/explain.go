package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgsmj/algebra"
	"pgsmj/exec"
)

// costPerRow scales the costs to PostgreSQL's, for tools that compare them. A cost is only the rows moved so far.
const costPerRow = 0.01

// detail is a line beneath a step's heading. Its text is made only if someone asks.
type detail struct {
	name string
	text func() string
}

func note(name, text string) detail { return detail{name, func() string { return text }} }

func parallelism(name string, count int) []detail {
	if count == 1 {
		return nil
	}
	return []detail{note(name, strconv.Itoa(count))}
}

func (p *planner) condition(name string, conditions []*algebra.Expr) detail {
	return p.list(name, []*algebra.Expr{algebra.Conjunction(conditions)})
}

func (p *planner) list(name string, exprs []*algebra.Expr) detail {
	return detail{name, func() string {
		texts := make([]string, len(exprs))
		for i, e := range exprs {
			texts[i] = algebra.Format(e, p.Env.Settings, p.columnName)
		}
		return strings.Join(texts, ", ")
	}}
}

func (p *planner) sortKeys(keys []algebra.SortKey) detail {
	return detail{"Sort Key", func() string {
		texts := make([]string, len(keys))
		for i, key := range keys {
			if texts[i] = p.columnName(key.Column); key.Descending {
				texts[i] += " DESC"
			}
			if key.NullsFirst != key.Descending {
				texts[i] += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.NullsFirst]
			}
		}
		return strings.Join(texts, ", ")
	}}
}

func (p *planner) columnName(c *algebra.Column) string {
	if e := p.definitions[c]; e != nil {
		return algebra.Format(e, p.Env.Settings, p.columnName)
	}
	if c.Qualifier == "" {
		return algebra.QuoteName(c.Name)
	}
	return algebra.QuoteName(c.Qualifier) + "." + algebra.QuoteName(c.Name)
}

// Explanation says what Explain shows besides the steps.
type Explanation struct {
	Costs, Timing bool
	Profile       *exec.Profile // of a run of the plan, or nil
}

// Explain returns the plan as text, in the shape of PostgreSQL's EXPLAIN.
func (plan *Plan) Explain(options Explanation) []string { return options.lines(plan.top, "") }

func (x Explanation) lines(s *step, indent string) []string {
	delegated := s.delegated
	for s.label == "" {
		s = s.inputs[0]
		delegated = slices.Concat(s.delegated, delegated)
	}
	s = x.formOf(s)
	heading := s.label
	if indent != "" {
		heading, indent = indent+"->  "+heading, indent+"    "
	}
	indent += "  "
	if x.Costs {
		startup, total := s.cost()
		heading += fmt.Sprintf("  (cost=%.2f..%.2f rows=%.0f width=%d)", startup, total, s.rows, width(s.columns))
	}
	var notes []string
	if x.Profile != nil {
		measured := x.Profile.Of(s.op)
		heading, notes = heading+x.actual(measured), measured.Notes
	}
	lines := []string{heading}
	for _, d := range s.details {
		lines = append(lines, indent+d.name+": "+d.text())
	}
	for _, d := range delegated {
		lines = append(lines, indent+"Delegated to "+d.Source+": "+d.What)
	}
	for _, text := range notes {
		lines = append(lines, indent+text)
	}
	for _, input := range s.inputs {
		lines = append(lines, x.lines(input, indent)...)
	}
	return lines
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
	return append(slices.Clip(s.forms), s)[0]
}

func (x Explanation) actual(m exec.Measurement) string {
	switch {
	case !m.Ran:
		return " (never executed)"
	case x.Timing:
		return fmt.Sprintf(" (actual time=%s..%s rows=%d loops=1)", Milliseconds(m.First), Milliseconds(m.Last), m.Rows)
	}
	return fmt.Sprintf(" (actual rows=%d loops=1)", m.Rows)
}

// Milliseconds writes a time as EXPLAIN does.
func Milliseconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds()*1000, 'f', 3, 64) }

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
