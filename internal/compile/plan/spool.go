package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/recursion"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// spoolLayout is what a spool holds. Its readers are planned first, so that it holds only the columns that they need.
type spoolLayout struct {
	columns []*algebra.Column
	types   []*value.Type
	readers int
}

func (s *spoolLayout) position(c *algebra.Column) int {
	at := slices.Index(s.columns, c)
	if at < 0 {
		at = len(s.columns)
		s.columns, s.types = append(s.columns, c), append(s.types, c.Type)
	}
	return at
}

// replayOf returns a node that stands for a plan whose rows a spool has.
func replayOf(definition *algebra.Definition, plan algebra.Node) *algebra.Replay {
	return &algebra.Replay{Definition: definition, From: plan.Columns(), Output: plan.Columns()}
}

// withSpool calls build with a new spool for a definition. The same definition may be bound again further in.
func (p *planner) withSpool(definition *algebra.Definition, spool *spoolLayout, build func() *step) *step {
	outer := p.spools[definition]
	defer func() { p.spools[definition] = outer }()
	p.spools[definition] = spool
	return build()
}

func (p *planner) let(n *algebra.Let, needed algebra.ColumnSet, buildInput func(algebra.Node, algebra.ColumnSet) *step) *step {
	spool := new(spoolLayout)
	if n.Value != nil {
		spool.position(n.Value)
	}
	input := p.withSpool(n.Definition, spool, func() *step { return buildInput(n.Input, needed) })
	if spool.readers == 0 {
		return input
	}
	plan := p.gather(p.branch(algebra.Branch{Input: n.Plan, Columns: spool.columns}))
	p.hold(exec.BufferMinimum(spool.readers))
	s := p.over(input, "Materialize "+n.Definition.Name, &exec.Let{Definition: n.Definition, Plan: plan.op, Input: input.op, Types: spool.types})
	s.inputs = []*step{plan, input}
	return s
}

// branch builds a step whose columns are exactly the branch's.
func (p *planner) branch(branch algebra.Branch) *step {
	return p.project(p.build(branch.Input, algebra.SetOf(branch.Columns...)), branch.Columns, nil)
}

func (p *planner) replay(n *algebra.Replay, needed algebra.ColumnSet) *step {
	spool := p.spools[n.Definition]
	spool.readers++
	op := &exec.Replay{Definition: n.Definition, Stored: &spool.types}
	s := &step{op: op, streams: 1, label: "CTE Scan"}
	s.target = target{algebra.QuoteName(n.Definition.Name), exec.Facts{exec.Text("CTE Name", n.Definition.Name)}}
	for i, c := range n.Output {
		if needed[c] {
			op.Columns, s.columns = append(op.Columns, spool.position(n.From[i])), append(s.columns, c)
		}
	}
	if needed[n.Position] {
		op.Columns, s.columns = append(op.Columns, -1), append(s.columns, n.Position)
	}
	return s
}

func (p *planner) recursion(n *algebra.Recursion) *step {
	op := &recursion.Recursion{Working: n.Working, Types: algebra.Types(n.Output), Distinct: n.Distinct}
	if n.Distinct {
		op.Key = equalityKey(n.Output, n.Output)
	}
	anchor := p.gather(p.branch(n.Anchor))
	next := p.withSpool(n.Working, &spoolLayout{columns: n.Output, types: op.Types}, func() *step { return p.gather(p.branch(n.Step)) })
	op.Anchor, op.Step = anchor.op, next.op
	p.hold(op.Minimum())
	return &step{op: op, columns: n.Output, streams: 1, label: "Recursive Union", inputs: []*step{anchor, next}}
}

// spoolInvariants moves out of each recursive step the parts that give the same rows every time. They are computed once,
// and above all their sources are read once.
func spoolInvariants(n algebra.Node) algebra.Node {
	n = n.Map(spoolInvariants, algebra.Keep)
	r, is := n.(*algebra.Recursion)
	if !is {
		return n
	}
	varying := map[*algebra.Definition]bool{r.Working: true}
	var hoist func(algebra.Node) algebra.Node
	hoist = func(part algebra.Node) algebra.Node {
		if let, is := part.(*algebra.Let); is && varies(let, varying) {
			varying[let.Definition] = true // It stays inside the step, and so must its readers.
		}
		if inner, is := part.(*algebra.Recursion); is && varies(inner, varying) {
			varying[inner.Working] = true
		}
		if len(part.Inputs()) == 0 && !isScan(part) || varies(part, varying) {
			return part.Map(hoist, algebra.Keep)
		}
		let := &algebra.Let{Definition: &algebra.Definition{Name: "Invariant"}, Plan: part, Input: n}
		n = let
		return replayOf(let.Definition, part)
	}
	r.Step.Input = hoist(r.Step.Input)
	return n
}

// varies reports whether a plan is volatile, or reads a spool whose rows change from one iteration to the next.
func varies(n algebra.Node, varying map[*algebra.Definition]bool) bool {
	return algebra.ContainsNode(n, func(n algebra.Node) bool {
		replay, is := n.(*algebra.Replay)
		return is && varying[replay.Definition] || slices.ContainsFunc(algebra.Exprs(n), func(e *algebra.Expr) bool {
			return e.IsVolatile() || e.Contains(func(e *algebra.Expr) bool { return varying[e.Definition] })
		})
	})
}
