package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A group of a union has a partial group in each branch, for the branch's source to make. A key that the source cannot compute, or
// that is a constant there, is computed from the partial group's rows. The values of a DISTINCT aggregate become further keys:
//
//	SELECT _shard, count(DISTINCT buyer), sum(total) … GROUP BY 1      SELECT buyer, sum(total) … GROUP BY 1, in each shard

// groupBranches returns a group of a union with a partial group in each branch, or nil unless a source gains by that.
func (p *planner) groupBranches(group *algebra.Group, union *algebra.Append) algebra.Node {
	keys := algebra.Map(group.Keys, func(a algebra.Assignment) algebra.Assignment {
		return algebra.Assignment{Column: a.Column.Copy(), Expr: a.Expr}
	})
	final := &algebra.Group{Keys: algebra.Renames(algebra.Targets(keys), algebra.Targets(group.Keys))}
	var steps twoSteps
	for _, a := range group.Aggregates {
		switch call := a.Expr; {
		case hasPartialResults(call) || addsUpByBranch(call):
			partial := assignment(call)
			steps.add(a, partial, partial.Column.Ref())
		case call.Aggregation.Distinct && len(call.Aggregation.Order) == 0 && all(call.Args, canInline):
			a.Expr = call.WithArgs(algebra.MapExprs(call.Args, func(arg *algebra.Expr) *algebra.Expr {
				at := assignOnce(&keys, arg)
				return keys[at].Column.Ref()
			})...)
			final.Aggregates = append(final.Aggregates, a)
		default:
			return nil
		}
	}
	if slices.ContainsFunc(algebra.Targets(keys), (*algebra.Column).EqualValuesMayDiffer) {
		return nil
	}
	partials := &algebra.Append{Output: algebra.Targets(slices.Concat(keys, steps.partials))}
	gains := false
	for _, branch := range union.Branches {
		p.stopIfCanceled()
		input, lifted := lift(branch.Input, false)
		rename, inline := renaming(union.Output, branch.Columns), substitution(lifted)
		own := func(a algebra.Assignment) algebra.Assignment {
			return algebra.Assignment{Column: a.Column.Copy(), Expr: inline(rename(a.Expr))}
		}
		grouped, branchGains := p.groupBranch(input, algebra.Map(keys, own), algebra.Map(steps.partials, own))
		partials.Branches, gains = append(partials.Branches, grouped), gains || branchGains
	}
	if !gains {
		return nil
	}
	final.Input, final.Aggregates = partials, append(final.Aggregates, steps.finals...)
	return projected(final, steps.results...)
}

// addsUpByBranch reports whether an aggregate is its own combination. A float's last digits may then differ, as they do between
// PostgreSQL's own plans.
func addsUpByBranch(call *algebra.Expr) bool {
	isPlain := !call.Aggregation.Distinct && len(call.Aggregation.Order) == 0
	name := call.Func.NativeName()
	return isPlain && (name == "sum" && (call.Type == value.Float8 || call.Type == value.Interval) ||
		slices.Contains([]string{"bool_and", "bool_or", "every"}, name))
}

// groupBranch groups one branch, and reports whether its source gains by doing so.
func (p *planner) groupBranch(input algebra.Node, keys, aggregates []algebra.Assignment) (_ algebra.Branch, gains bool) {
	columns := algebra.Targets(slices.Concat(keys, aggregates))
	partial := &algebra.Group{Input: input, Aggregates: aggregates, Partial: true}
	var computed []algebra.Assignment
	for _, key := range keys {
		read := algebra.ReadBy(key.Expr).Filter(input.Columns())
		alone := &algebra.Group{Input: input, Keys: []algebra.Assignment{key}}
		if len(read) > 0 && (key.Expr.Op == algebra.ColumnRef || !p.hasOneSource(input) || p.canRun(alone, nil)) ||
			!canInline(key.Expr) || slices.ContainsFunc(read, (*algebra.Column).EqualValuesMayDiffer) {
			partial.Keys = append(partial.Keys, key)
			continue
		}
		copies := algebra.Copies(read)
		partial.Keys = append(partial.Keys, algebra.Renames(read, copies)...)
		computed = append(computed, algebra.Assignment{Column: key.Column, Expr: renaming(read, copies)(key.Expr)})
	}
	var grouped algebra.Node = partial
	if len(keys) > 0 && len(partial.Keys) == 0 { // With no keys, even no rows make a group.
		count := assignment(builtin.CountRows())
		partial.Aggregates = append(partial.Aggregates, count)
		grouped = filtered(partial, builtin.Call(">", count.Column.Ref(), bigint(0)))
	}
	gains = p.hasOneSource(partial) && (p.rows(partial) <= fewRows || p.shrinks(partial)) && p.canRun(partial, columnsOf(partial))
	return algebra.Branch{Input: projected(grouped, computed...), Columns: columns}, gains
}
