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

// detail is a line beneath a step's heading. Its text is made only if someone asks.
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
	d := p.list(name, []*algebra.Expr{algebra.Conjunction(conditions)})
	d.isList = false
	return d
}

func (p *planner) list(name string, exprs []*algebra.Expr) detail {
	return detail{name: name, isList: true, items: func() []string {
		texts := make([]string, len(exprs))
		for i, e := range exprs {
			texts[i] = algebra.Format(e, p.Env.Settings, p.columnName)
		}
		return texts
	}}
}

func (p *planner) sortKeys(keys []algebra.SortKey) detail {
	return detail{name: "Sort Key", isList: true, items: func() []string {
		texts := make([]string, len(keys))
		for i, key := range keys {
			texts[i] = p.columnName(key.Column)
			if key.Descending {
				texts[i] += " DESC"
			}
			if key.NullsFirst != key.Descending {
				texts[i] += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.NullsFirst]
			}
		}
		return texts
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
