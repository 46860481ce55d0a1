package plan

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/exec/aggregate"
	"pgsmj/exec/sorter"
	"pgsmj/exec/window"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// splitWindowCalls leaves a Window with only window functions and folds, and computes its other aggregates from them.
func splitWindowCalls(n *algebra.Window) algebra.Node {
	folded := *n
	folded.Functions = nil
	var once volatiles
	var computed []algebra.Assignment
	for _, a := range n.Functions {
		if a.Expr.Func.Kind == algebra.WindowFunction {
			folded.Functions = append(folded.Functions, a)
			continue
		}
		call, frame, offsets := a.Expr.Unframed()
		a.Expr = decompose(once.extract(call), func(fold *algebra.Expr) *algebra.Expr {
			at := assignOnce(&folded.Functions, fold.Over(frame, offsets))
			return folded.Functions[at].Column.Ref()
		})
		computed = append(computed, a)
	}
	folded.Input = once.over(n.Input)
	return projected(&folded, computed...)
}

func (p *planner) window(n *algebra.Window, needed algebra.ColumnSet) *step {
	switch {
	case len(neededOf(n.Functions, needed)) == 0:
		return p.build(n.Input, needed)
	case p.isBareRank(n):
		return p.rankAtSource(n, needed)
	}
	ranked, results := p.rankWindow(n, needed)
	return p.withResults(results, needed, func(needed algebra.ColumnSet) *step { return p.windowHere(ranked, needed) })
}

// windowHere builds a window whose keys this host can compare, and all of whose functions are needed.
func (p *planner) windowHere(n *algebra.Window, needed algebra.ColumnSet) *step {
	calls := n.Functions
	needed = withKeyColumns(needed, n.SortKeys())
	read := needed.With(algebra.Sources(calls)...)
	s := p.build(n.Input, read)
	sorted := sortedFor(s, n)
	if sorted == nil {
		s = p.sortForWindow(p.narrow(s, read), n)
		sorted = n
	}
	p.define(calls)
	rankings, framed := split(calls, func(a algebra.Assignment) bool {
		_, is := window.Rankings[a.Expr.Func.NativeName()]
		return is
	})
	if len(framed) > 0 {
		s = p.frame(s, n, framed, needed)
	}
	if len(rankings) > 0 {
		if len(framed) > 0 {
			s.label = "" // EXPLAIN shows the two as one.
		}
		s = p.rank(s, n, rankings)
	}
	if s.order == nil { // A reused order may not serve the windows after it.
		s.window = sorted
	}
	return s
}

// sortedFor returns the window that s has been sorted for, if that order serves n too.
func sortedFor(s *step, n *algebra.Window) *algebra.Window {
	for s.window == nil {
		if _, is := s.op.(*exec.Project); !is {
			return nil
		}
		s = s.inputs[0]
	}
	have, want := s.window.SortKeys(), n.SortKeys()
	if len(want) > len(have) || !slices.Equal(want, have[:len(want)]) {
		return nil
	}
	// The keys that were sorted as a partition's are in no real order, and they choose a row's stream.
	if len(n.Partition) < len(s.window.Partition) && (len(n.Order) > 0 || s.streams > 1) {
		return nil
	}
	return s.window
}

// sortForWindow brings each of a window's partitions together in one stream, in the window's order.
func (p *planner) sortForWindow(input *step, n *algebra.Window) *step {
	if len(n.Partition)+len(n.Order) == 0 {
		return p.gather(input)
	}
	if len(n.Order) == 0 && p.groups(input.order, n.Partition) {
		input.relyOnOrder()
		return input
	}
	keys := p.windowKeys(n, input.columns)
	op := &sorter.Sort{Key: slices.Concat(keys.Partition, keys.Order), Partitions: 1, Spread: len(keys.Partition)}
	if len(keys.Partition) > 0 && keys.Partition.Comparator() == nil { // Otherwise equal keys may hash apart.
		op.Partitions = p.partitions(input.rows)
	}
	if input.rows < parallelRows && op.Partitions == 1 {
		// No order of partitions is promised, but someone reading a short result expects PostgreSQL's.
		for i, c := range n.Partition {
			if c.Collation == nil {
				continue
			}
			if collator, err := c.Collation.Collator(); err == nil && !collator.Bytewise() {
				op.Key[i].Type, op.Key[i].Collator = c.Type, collator
			}
		}
	}
	return p.sorted(input, op, p.sortKeys(n.SortKeys()))
}

func (p *planner) windowKeys(n *algebra.Window, columns []*algebra.Column) window.Keys {
	return window.Keys{Partition: equalityKey(n.Partition, columns), Order: p.sortKey(n.Order, columns)}
}

// peerKeys is windowKeys for an input that is sorted already, where keys are only tested for equality.
func (p *planner) peerKeys(n *algebra.Window, columns []*algebra.Column) window.Keys {
	keys := p.windowKeys(n, columns)
	for i, key := range n.Order {
		keys.Order[i].Collator = equalityCollator(key.Column.Type, key.Column.Collation)
	}
	return keys
}

// rank computes the calls that need no rows to be held.
func (p *planner) rank(input *step, n *algebra.Window, calls []algebra.Assignment) *step {
	op := &window.Ranker{Input: input.op, Keys: p.peerKeys(n, input.columns)}
	for _, a := range calls {
		op.Rankings = append(op.Rankings, window.Rankings[a.Expr.Func.NativeName()])
	}
	s := p.over(input, "WindowAgg", op)
	s.columns = slices.Concat(input.columns, algebra.Targets(calls))
	return s
}

// frame computes the calls that look at other rows. needed has the window's keys.
func (p *planner) frame(input *step, n *algebra.Window, calls []algebra.Assignment, needed algebra.ColumnSet) *step {
	kept := needed.Filter(input.columns)
	var args []algebra.Assignment
	position := func(e *algebra.Expr) int {
		if !e.IsVolatile() {
			return len(kept) + assignOnce(&args, e)
		}
		args = append(args, assignment(e))
		return len(kept) + len(args) - 1
	}
	op := &window.Framer{Keys: p.peerKeys(n, kept)}
	for i := range kept {
		op.Kept = append(op.Kept, i)
	}
	for _, a := range calls {
		op.Calls = append(op.Calls, p.windowCall(n, a.Expr, position))
	}
	input = p.project(input, kept, args)
	op.Input, op.Types = input.op, algebra.Types(input.columns)
	p.hold(int64(input.streams) * op.Minimum())
	s := p.over(input, "WindowAgg", op)
	s.columns = slices.Concat(kept, algebra.Targets(calls))
	return s
}

// windowCall describes a call. position returns the input column that holds an expression.
func (p *planner) windowCall(n *algebra.Window, e *algebra.Expr, position func(*algebra.Expr) int) window.Call {
	e, frame, offsets := e.Unframed()
	call := window.Call{Name: e.Func.NativeName(), Result: e.Type, Filtered: e.Aggregation.Filtered, Frame: window.Frame{Frame: frame}}
	if e.Func.Kind == algebra.AggregateFunction {
		fold, err := aggregate.NewFold(p.Env, e)
		check(err)
		call.Fold = fold
	}
	call.Args = algebra.Map(e.Args, position)
	if frame.Start.HasOffset() {
		call.Frame.StartOffset = position(validOffset(frame, offsets[0], false))
	}
	if frame.End.HasOffset() {
		call.Frame.EndOffset = position(validOffset(frame, offsets[len(offsets)-1], true))
	}
	if frame.Unit == algebra.Range && len(offsets) > 0 && !window.Measurable(n.Order[0].Column.Type) {
		check(pgerr.Unsupported("RANGE with an offset over type %s", n.Order[0].Column.Type).At(e.Location))
	}
	return call
}

// validOffset fails now for a bad constant, as PostgreSQL does even if there are no rows.
func validOffset(frame algebra.Frame, offset *algebra.Expr, isEnd bool) *algebra.Expr {
	if offset.Op == algebra.Const {
		check(window.CheckOffset(frame.Unit, offset.Value, isEnd))
	}
	return offset
}
