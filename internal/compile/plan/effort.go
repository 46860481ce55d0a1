package plan

import (
	"context"

	"pgsmj/internal/base/algebra"
)

// What the parts of a plan take, in bytes, with what an operator compiles from them.
const (
	exprBytes   = 300
	stepBytes   = 2500
	columnBytes = 24
	// While its inputs are built, a step keeps a few sets of the columns that are needed.
	neededColumnBytes = 72
	candidateBytes    = 200
)

// stopIfCanceled is called at each node by every pass that may take long.
func (p *planner) stopIfCanceled() {
	if ctx := p.Env.Delegator.Ctx; ctx.Err() != nil {
		check(context.Cause(ctx))
	}
}

// charge accounts for memory that the plan takes, or gives some back.
func (p *planner) charge(bytes int64) {
	p.stopIfCanceled()
	if p.Charge != nil {
		p.charged += bytes
		check(p.Charge(bytes))
	}
}

// simplified returns a copy of a plan with its expressions simplified. It replaces the last copy, which is then no longer charged for.
func (p *planner) simplified(n algebra.Node) algebra.Node {
	p.charge(-p.copied)
	before := p.charged
	n = algebra.MapPlan(n, p.simplify)
	p.copied = p.charged - before
	return n
}

// chargeLists accounts for the hash tables of the long lists that are tested here.
func (p *planner) chargeLists(exprs []*algebra.Expr) {
	for _, e := range exprs {
		e.Walk(func(e *algebra.Expr) {
			if e.Keys != nil {
				p.charge(e.KeySetSize())
			}
		})
	}
}

// chargeColumns accounts for the lists of a node's columns that its spool's readers have.
func (p *planner) chargeColumns(n algebra.Node) { p.charge(columnBytes * int64(len(n.Columns()))) }
