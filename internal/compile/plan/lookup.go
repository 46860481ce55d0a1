package plan

import (
	"errors"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

var errNotGeneric = errors.New("the plan holds for one execution only")

// lookup returns the plan's query as a lookup, if it has few rows and the plan only computes columns from them.
func (p *planner) lookup(top *step) *source.Lookup {
	op := top.op
	for project, is := op.(*exec.Project); is; project, is = op.(*exec.Project) {
		op = project.Input
	}
	scan, is := op.(*exec.Scan)
	if !is || !p.Pushdown || top.rows > fewRows || top.streams > 1 || len(scan.Late) > 0 || scan.Query.FirstRows {
		return nil
	}
	if finder, able := p.Dialects[scan.Query.Source].(source.Finder); able {
		return finder.Lookup(scan.Query, p.paramTypes)
	}
	return nil
}

// Generic is New for a plan that serves any arguments at any time, under the same catalog and settings. It returns nil unless
// that plan is a lookup, since no other is cheap enough for planning to matter.
func Generic(query *algebra.Query, params []*value.Type, options Options) *Plan {
	options.generic, options.paramTypes = true, params
	if plan, err := New(query, options); err == nil && plan.Lookup != nil {
		return plan
	}
	return nil
}

// ruleOutGeneric abandons a generic plan. It is called where a plan comes to depend on the time, the session or an estimate.
func (p *planner) ruleOutGeneric() {
	if p.generic {
		check(errNotGeneric)
	}
}
