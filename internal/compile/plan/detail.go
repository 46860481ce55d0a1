package plan

import (
	"strconv"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
)

// target is what a scan reads, as EXPLAIN's heading names it and as separate facts.
type target struct {
	text  string
	facts exec.Facts
}

func scanTarget(n *algebra.Scan) target {
	text := tableLabel(n.Table)
	if n.Alias != n.Table.Name {
		text += " " + algebra.QuoteName(n.Alias)
	}
	return target{text, exec.Facts{exec.Text("Relation Name", n.Table.Name), exec.Text("Schema", n.Table.Schema), exec.Text("Alias", n.Alias)}}
}

func tableLabel(table *algebra.Table) string {
	return algebra.QuoteName(table.Schema) + "." + algebra.QuoteName(table.Name)
}

// detail is a line beneath a step's heading. Its text is made only for EXPLAIN.
type detail struct {
	name   string
	items  func() []string
	isList bool // or else there is one item
}

func note(name, text string) detail {
	return detail{name: name, items: func() []string { return []string{text} }}
}

func parallelism(name string, count int) []detail {
	if count == 1 {
		return nil
	}
	return []detail{note(name, strconv.Itoa(count))}
}

func (p *planner) condition(name string, conditions []*algebra.Expr) detail {
	return detail{name: name, items: func() []string { return []string{p.format(algebra.Conjunction(conditions))} }}
}

func (p *planner) list(name string, exprs []*algebra.Expr) detail {
	return detail{name: name, isList: true, items: func() []string { return algebra.Map(exprs, p.format) }}
}

func (p *planner) sortKeys(keys []algebra.SortKey) detail {
	format := func(key algebra.SortKey) string { return p.columnName(key.Column) + key.Direction().Suffix() }
	return detail{name: "Sort Key", isList: true, items: func() []string { return algebra.Map(keys, format) }}
}

func (p *planner) format(e *algebra.Expr) string {
	return algebra.Format(e, p.Env.Settings, p.columnName)
}

// longestDefinition keeps EXPLAIN from doubling with each column that is computed from the last.
const longestDefinition = 2000

// columnName writes a column for EXPLAIN. A computed one is written out, unless that is too long.
func (p *planner) columnName(c *algebra.Column) string {
	if e := p.definitions[c]; e != nil && !c.Opaque {
		if p.names[c] == "" {
			p.names[c] = p.format(e)
		}
		if len(p.names[c]) <= longestDefinition {
			return p.names[c]
		}
	}
	name := algebra.QuoteName(c.Name)
	if c.Qualifier == "" {
		return name
	}
	return algebra.QuoteName(c.Qualifier) + "." + name
}
