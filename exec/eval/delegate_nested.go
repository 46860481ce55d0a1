package eval

import (
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// Nested calls that would each go to the same source go there as one statement. In
//
//	area(circle(p, a + 1)) > radius(c)
//
// area and circle take one round trip, whose arguments are p and a + 1, and radius another. Each call still has the source that it would have
// alone, so no value goes anywhere new.

// maxNestedCalls keeps a statement well within a source's stack.
const maxNestedCalls = 100

// nest is a tree of calls for one source.
type nest struct {
	delegator *source.Delegator
	source    string
	calls     []*algebra.Expr // each before those in its arguments
	leaves    []*algebra.Expr // the arguments that are computed here
}

// nested returns an evaluator that has a source compute e together with some calls in its arguments, or nil if there are none such.
func (p *Program) nested(e *algebra.Expr) (evaluator, error) {
	if !slices.ContainsFunc(e.Args, mayNest) || !mayNest(e) {
		return nil, nil
	}
	outermost, name, _ := p.env.Delegator.Prepare(e)
	nester, able := outermost.(source.Nester)
	if !able {
		return nil, nil
	}
	n := &nest{delegator: p.env.Delegator, source: name}
	tree := n.addCall(e)
	routine, refusal := nester.Nest(tree)
	if refusal != nil || len(n.calls) == 1 {
		return nil, nil //nolint:nilerr // The calls can still be made one by one.
	}
	args, err := p.compileAll(n.leaves)
	for _, call := range slices.Backward(n.calls) {
		p.noteDelegation(name, call)
	}
	return computed(p.kernelOf(routine), false, e.Type, args), err
}

// addCall returns a call with columns in place of the leaves that are not constants.
func (n *nest) addCall(e *algebra.Expr) *algebra.Expr {
	n.calls = append(n.calls, e)
	return e.WithArgs(algebra.MapExprs(e.Args, n.addArgument)...)
}

func (n *nest) addArgument(e *algebra.Expr) *algebra.Expr {
	if len(n.calls) < maxNestedCalls && mayNest(e) {
		if _, name, _ := n.delegator.Prepare(e); name == n.source {
			return n.addCall(e)
		}
	}
	n.leaves = append(n.leaves, e)
	if e.Op == algebra.Const {
		return e
	}
	return (&algebra.Column{Type: e.Type}).Ref()
}

// mayNest reports whether e is a call that has no kernel, and that means the same within another as it does alone.
func mayNest(e *algebra.Expr) bool {
	if e.Op != algebra.Call || e.Func == source.SendForm || e.Func.Template != "" || e.Func.ReturnsSet || e.Func.Volatility == algebra.Volatile {
		return false
	}
	// A record has to be taken apart to be sent. And a nest is sent the rows that have a NULL, which a domain may reject.
	isAwkward := func(t *value.Type) bool {
		return t.Base != nil || t.Holds(func(part *value.Type) bool { return part.OID == value.RecordOID })
	}
	return kernel.Lookup(e.Func.Signature()) == nil && !isAwkward(e.Type) && !slices.ContainsFunc(algebra.TypesOf(e.Args), isAwkward)
}
