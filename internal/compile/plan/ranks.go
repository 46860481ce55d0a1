package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/eval"
	"pgsmj/exec/rank"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source"
)

// Where this host cannot reproduce a collation, an operator compares the values' ranks in place of the values. So
//
//	… ORDER BY name, id
//
// is planned as
//
//	… ORDER BY dense_rank() OVER (ORDER BY name), id
//
// and that one window is computed by a source which has the collation. Only this file knows of it: the operators see bigints.

// canOrder is false if only a source can put an expression's values in order.
func (p *planner) canOrder(e *algebra.Expr) bool {
	_, err := e.Type.OrderCollator(e.Collation, p.Env.DefaultCollation)
	return !pgerr.Is(err, pgerr.FeatureNotSupported)
}

// canEquate is false if only a source can tell which of an expression's values are equal.
func canEquate(e *algebra.Expr) bool {
	_, err := e.Type.EqualityCollator(e.Collation)
	return !pgerr.Is(err, pgerr.FeatureNotSupported)
}

// ranking adds columns of ranks to a plan.
type ranking struct {
	*planner
	input  algebra.Node
	ranked []algebra.Assignment // each column of ranks, and the expression that it ranks
}

// rankOf returns a column that compares as e does, and is NULL where e is.
func (r *ranking) rankOf(e *algebra.Expr) *algebra.Column {
	for _, known := range r.ranked {
		if known.Expr.Equal(e) && known.Expr.Collation == e.Collation {
			return known.Column
		}
	}
	key := assignment(e)
	dense := assignment(algebra.NewRanking(builtin.Exact("dense_rank")))
	rank := assignment(onlyIf(not(isNull(key.Column.Ref())), dense.Column.Ref()))
	window := &algebra.Window{
		Input: projected(r.input, key), Order: []algebra.SortKey{{Column: key.Column}},
		Functions: []algebra.Assignment{dense},
	}
	r.input = projected(window, rank)
	r.ranked = append(r.ranked, algebra.Assignment{Column: rank.Column, Expr: e})
	r.ranks[rank.Column] = true
	return rank.Column
}

func (r *ranking) sortKeys(keys []algebra.SortKey) []algebra.SortKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if !r.canOrder(key.Column.Ref()) {
			keys[i].Column = r.rankOf(key.Column.Ref())
		}
	}
	return keys
}

// rankSort returns a sort whose keys this host can compare.
func (p *planner) rankSort(n *algebra.Sort) *algebra.Sort {
	r := &ranking{planner: p, input: n.Input}
	keys := r.sortKeys(n.Keys)
	return &algebra.Sort{Input: r.input, Keys: keys}
}

// rankWindow is rankSort for a window. It also returns the results that are to be computed from the window's.
func (p *planner) rankWindow(n *algebra.Window, needed algebra.ColumnSet) (*algebra.Window, []algebra.Assignment) {
	r := &ranking{planner: p, input: n.Input}
	ranked := &algebra.Window{Partition: slices.Clone(n.Partition), Order: r.sortKeys(n.Order)}
	for i, c := range n.Partition {
		if !canEquate(c.Ref()) {
			ranked.Partition[i] = r.rankOf(c.Ref())
		}
	}
	functions, results := r.calls(neededOf(n.Functions, needed))
	ranked.Input, ranked.Functions = r.input, functions
	return ranked, results
}

// rankGroup is rankWindow for a group.
func (p *planner) rankGroup(n *algebra.Group, needed algebra.ColumnSet) (*algebra.Group, []algebra.Assignment) {
	r := &ranking{planner: p, input: n.Input}
	ranked := &algebra.Group{Keys: slices.Clone(n.Keys), Carried: slices.Clip(n.Carried)}
	for i, key := range n.Keys {
		if !canEquate(key.Column.Ref()) {
			ranked.Keys[i] = assignment(r.rankOf(withCollation(key.Column.Collation, key.Expr)).Ref())
			ranked.Carried = append(ranked.Carried, key)
		}
	}
	aggregates, results := r.calls(neededOf(n.Aggregates, needed))
	ranked.Input, ranked.Aggregates = r.input, aggregates
	return ranked, results
}

func withCollation(collation *collate.Collation, e *algebra.Expr) *algebra.Expr {
	if e.Collation == collation || !e.Type.Collatable {
		return e
	}
	relabelled := algebra.NewExpr(algebra.Relabel, e.Type, e)
	relabelled.Typmod, relabelled.Collation = e.Typmod, collation
	return relabelled
}

// calls rewrites the calls of aggregates that compare values. Some then need their results computed from the calls'.
func (r *ranking) calls(calls []algebra.Assignment) (rewritten, results []algebra.Assignment) {
	for _, a := range calls {
		name := a.Expr.Func.NativeName()
		if (name == "min" || name == "max") && !r.canOrder(withCollation(a.Expr.InputCollation, a.Expr.Args[0])) {
			extreme := assignment(r.extreme(a.Expr))
			rewritten = append(rewritten, extreme)
			results = append(results, algebra.Assignment{Column: a.Column, Expr: withoutRank(extreme.Column.Ref(), a.Expr)})
		} else {
			rewritten = append(rewritten, algebra.Assignment{Column: a.Column, Expr: r.ordered(a.Expr)})
		}
	}
	return rewritten, results
}

// ordered replaces the terms that a call sorts its rows by.
func (r *ranking) ordered(call *algebra.Expr) *algebra.Expr {
	sorted, canCompare := call, r.canOrder
	if call.Aggregation.Distinct {
		sorted = orderedByArguments(call)
	}
	if call.Func.NativeName() == "count" {
		canCompare = canEquate
	}
	if all(sorted.OrderValues(), canCompare) {
		return call
	}
	args := slices.Clone(sorted.Args)
	for i, term := range sorted.OrderValues() {
		if !canCompare(term) {
			args[sorted.Aggregation.Arguments+i] = r.rankOf(term).Ref()
		}
	}
	return sorted.WithArgs(args...)
}

// isRanked reports whether a call's ORDER BY has been through ordered, and so covers the arguments of a DISTINCT.
func (p *planner) isRanked(call *algebra.Expr) bool {
	return slices.ContainsFunc(call.OrderValues(), func(term *algebra.Expr) bool { return p.ranks[term.Column] })
}

// A rank plus rankBase always has rankDigits digits.
const (
	rankBase   = 1e18
	rankDigits = 19
)

// extreme turns min or max into that of text which starts with the value's rank, and so is in order under "C".
func (r *ranking) extreme(call *algebra.Expr) *algebra.Expr {
	arg := call.Args[0]
	number := builtin.Call("+", r.rankOf(withCollation(call.InputCollation, arg)).Ref(), bigint(rankBase))
	tagged := builtin.Call("||", algebra.NewExpr(algebra.ConvertIO, value.Text, number), algebra.NewExpr(algebra.ConvertIO, value.Text, arg))
	tagged.Collation, tagged.InputCollation = collate.C, collate.C
	plain := *call.Aggregation
	plain.Order, plain.Distinct = nil, false // Neither changes the result.
	extreme := call.WithArgs(append([]*algebra.Expr{tagged}, call.Args[1+len(call.Aggregation.Order):]...)...)
	extreme.Func, extreme.Aggregation = builtin.Exact(call.Func.Name, value.Text), &plain
	extreme.Type, extreme.Typmod, extreme.Collation, extreme.InputCollation = value.Text, value.NoTypmod, collate.C, collate.C
	return extreme
}

// withoutRank returns the value within extreme's result, as the original call would.
func withoutRank(tagged, call *algebra.Expr) *algebra.Expr {
	text := builtin.Call("substr", tagged, algebra.NewInt(value.Int4, rankDigits+1))
	text.Collation, text.InputCollation = collate.C, collate.C
	result := algebra.NewExpr(algebra.ConvertIO, call.Type, text)
	result.Collation = call.Collation
	return result
}

// withResults builds a group or a window that has been ranked, and then computes the results that rankGroup or rankWindow returned.
func (p *planner) withResults(results []algebra.Assignment, needed algebra.ColumnSet, build func(algebra.ColumnSet) *step) *step {
	if len(results) == 0 {
		return build(needed)
	}
	input := build(needed.With(algebra.Sources(results)...))
	return p.project(input, needed.Filter(input.columns), results)
}

// rankJoins has the joins whose keys only a source can equate compare ranks. Those must be counted over both inputs together, so the
// two are appended, ranked, and taken apart again.
func (p *planner) rankJoins(n algebra.Node) algebra.Node {
	if !algebra.ContainsExpr(n, needsRanks) {
		return n
	}
	n = n.Map(p.rankJoins, algebra.Keep)
	join, is := n.(*algebra.Join)
	if !is || !slices.ContainsFunc(join.Conditions, needsRanks) {
		return n
	}
	left, right := columnsOf(join.Left), columnsOf(join.Right)
	for at, e := range join.Conditions {
		if !needsRanks(e) {
			continue
		}
		a, b := e.Args[0], e.Args[1]
		if right.Covers(a) {
			a, b = b, a
		}
		if left.Covers(a) && right.Covers(b) && a.Type == b.Type {
			let := p.rankJoin(join, at, withCollation(e.InputCollation, a), withCollation(e.InputCollation, b))
			let.Input = p.rankJoins(let.Input)
			return let
		}
	}
	return n
}

func needsRanks(e *algebra.Expr) bool {
	return equates(e) && !canEquate(withCollation(e.InputCollation, e.Args[0]))
}

// rankJoin replaces one of a join's conditions, an equality between a key of each input.
func (p *planner) rankJoin(n *algebra.Join, condition int, keys ...*algebra.Expr) *algebra.Let {
	inputs := n.Inputs()
	originals := slices.Concat(n.Left.Columns(), n.Right.Columns())
	key, isRight := algebra.NewColumn("", keys[0]), algebra.NewColumn("", algebra.NewBool(false))
	both := &algebra.Append{Output: append(algebra.Copies(originals), key, isRight)}
	for side, input := range inputs {
		own := columnsOf(input)
		var row []algebra.Assignment
		for _, c := range originals {
			if own[c] {
				row = append(row, assignment(c.Ref()))
			} else {
				row = append(row, assignment(algebra.NewNull(c.Type)))
			}
		}
		row = append(row, assignment(keys[side]), assignment(algebra.NewBool(side == 1)))
		both.Branches = append(both.Branches, algebra.Branch{Input: projected(input, row...), Columns: algebra.Targets(row)})
	}
	r := &ranking{planner: p, input: both}
	from := []*algebra.Column{r.rankOf(key.Ref()), isRight}
	let := &algebra.Let{Definition: &algebra.Definition{Name: "Ranked"}, Plan: r.input}
	copies, ranks := both.Output, make([]*algebra.Expr, 2)
	for side, input := range inputs {
		own, added := input.Columns(), algebra.Copies(from)
		replay := &algebra.Replay{Definition: let.Definition, From: slices.Concat(from, copies[:len(own)]), Output: slices.Concat(added, own)}
		isOwn := added[1].Ref()
		if side == 0 {
			isOwn = not(isOwn)
		}
		inputs[side], ranks[side] = filtered(replay, isOwn), added[0].Ref()
		copies = copies[len(own):]
	}
	equality := builtin.Call("=", ranks...)
	equality.Op = n.Conditions[condition].Op
	join := &algebra.Join{Kind: n.Kind, Left: inputs[0], Right: inputs[1], Conditions: slices.Clone(n.Conditions)}
	join.Conditions[condition] = equality
	let.Input = join
	return let
}

// isBareRank reports whether a window is only a dense_rank by one key, which a source has to order.
func (p *planner) isBareRank(n *algebra.Window) bool {
	return len(n.Partition) == 0 && len(n.Order) == 1 && n.Order[0].Direction() == algebra.Direction{} &&
		len(n.Functions) == 1 && n.Functions[0].Expr.Func.NativeName() == "dense_rank" && !p.canOrder(n.Order[0].Column.Ref())
}

// rankAtSource builds such a window.
func (p *planner) rankAtSource(n *algebra.Window, needed algebra.ColumnSet) *step {
	key := n.Order[0].Column
	call := algebra.NewCall(source.Rank, key.Ref())
	call.InputCollation = key.Collation
	routine, name, obstacles := p.Env.Delegator.Prepare(call)
	if routine == nil {
		_, cause := key.Type.OrderCollator(key.Collation, p.Env.DefaultCollation)
		check(obstacles.Explain(cause))
	}
	read := needed.With(key.Ref())
	input := p.gather(p.narrow(p.build(n.Input, read), read))
	op := &rank.Rank{
		Input: input.op, Types: algebra.Types(input.columns), Column: slices.Index(input.columns, key), Call: call,
		RequestBytes: rank.RequestBytes,
	}
	p.hold(rank.Minimum)
	p.definitions[n.Functions[0].Column] = call
	p.delegated = append(p.delegated, eval.Delegation{Source: name, What: "the order of " + key.Type.SQLName})
	s := p.over(input, "Rank", op, p.sortKeys(n.Order))
	s.columns, s.order, s.pinOrder = append(slices.Clip(input.columns), n.Functions[0].Column), nil, nil
	return s
}
