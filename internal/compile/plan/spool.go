package plan

import (
	"cmp"
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/exec/recursion"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// spooling is what a spool holds. Its readers are planned first, so that it holds only the columns that they need.
type spooling struct {
	columns []*algebra.Column
	types   []*value.Type
	readers int
}

func (s *spooling) position(c *algebra.Column) int {
	at := slices.Index(s.columns, c)
	if at < 0 {
		at, s.columns, s.types = len(s.columns), append(s.columns, c), append(s.types, c.Type)
	}
	return at
}

// withSpool calls build with a new spool for a definition. The same definition may be bound again further in.
func (p *planner) withSpool(definition *algebra.Definition, spool *spooling, build func() *step) *step {
	outer := p.spools[definition]
	defer func() { p.spools[definition] = outer }()
	p.spools[definition] = spool
	return build()
}

func (p *planner) let(n *algebra.Let, needed algebra.ColumnSet, buildInput func(algebra.Node, algebra.ColumnSet) *step) *step {
	spool := new(spooling)
	if n.Value != nil {
		spool.position(n.Value)
	}
	input := p.withSpool(n.Definition, spool, func() *step { return buildInput(n.Input, needed) })
	if spool.readers == 0 {
		return input
	}
	plan := p.branch(algebra.Branch{Input: n.Plan, Columns: spool.columns}, p.gather)
	p.hold(exec.BufferMinimum(spool.readers))
	s := p.over(input, "Materialize "+n.Definition.Name, &exec.Let{Definition: n.Definition, Plan: plan.op, Input: input.op, Types: spool.types})
	s.inputs = []*step{plan, input}
	return s
}

// branch builds a step whose columns are exactly the branch's.
func (p *planner) branch(branch algebra.Branch, finish func(*step) *step) *step {
	return finish(p.project(p.build(branch.Input, algebra.SetOf(branch.Columns...)), branch.Columns, nil))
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

func (p *planner) union(n *algebra.Append, needed algebra.ColumnSet) *step {
	op := new(exec.Append)
	s := &step{op: op, columns: needed.Filter(n.Output), label: "Append"}
	for _, branch := range n.Branches {
		var columns []*algebra.Column
		for i, c := range n.Output {
			if needed[c] {
				columns = append(columns, branch.Columns[i])
			}
		}
		input := p.branch(algebra.Branch{Input: branch.Input, Columns: columns}, algebra.Keep)
		op.Inputs, s.inputs, s.streams = append(op.Inputs, input.op), append(s.inputs, input), max(s.streams, input.streams)
	}
	return s
}

func (p *planner) expand(n *algebra.Expand, needed algebra.ColumnSet) *step {
	calls := algebra.Sources(n.Calls)
	input := p.build(n.Input, needed.With(calls...))
	op := &exec.Expand{Input: input.op, Columns: input.columns, Calls: calls}
	kept := needed.Filter(input.columns)
	for _, c := range kept {
		op.Kept = append(op.Kept, slices.Index(input.columns, c))
	}
	p.vetConstants(calls)
	for _, call := range calls {
		generator, err := eval.CompileGenerator(p.Env, input.columns, call)
		check(err)
		p.delegated = append(p.delegated, generator.Delegations()...)
	}
	s := p.over(input, "ProjectSet", op, p.list("Function Call", calls))
	s.columns = slices.Concat(kept, algebra.Targets(n.Calls), []*algebra.Column{cmp.Or(n.Ordinality, newNumber())})
	return s
}

func (p *planner) recursion(n *algebra.Recursion) *step {
	op := &recursion.Recursion{Working: n.Working, Types: algebra.Types(n.Output), Distinct: n.Distinct}
	for i, c := range n.Output {
		if n.Distinct {
			op.Key = append(op.Key, value.KeyField{Column: i, Collator: equalityCollator(c.Type, c.Collation)})
		}
	}
	anchor := p.branch(n.Anchor, p.gather)
	next := p.withSpool(n.Working, &spooling{columns: n.Output, types: op.Types}, func() *step { return p.branch(n.Step, p.gather) })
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
		return &algebra.Replay{Definition: let.Definition, From: part.Columns(), Output: part.Columns()}
	}
	r.Step.Input = hoist(r.Step.Input)
	return n
}

func isScan(n algebra.Node) bool {
	_, is := n.(*algebra.Scan)
	return is
}

func varies(n algebra.Node, varying map[*algebra.Definition]bool) bool {
	return algebra.ContainsNode(n, func(n algebra.Node) bool {
		replay, is := n.(*algebra.Replay)
		return is && varying[replay.Definition] || slices.ContainsFunc(algebra.Exprs(n), func(e *algebra.Expr) bool {
			return e.IsVolatile() || e.Contains(func(e *algebra.Expr) bool { return varying[e.Definition] })
		})
	})
}
