package plan

import (
	"slices"
	"strconv"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
)

// This file chooses how a union's branches are run. Those of several sources run side by side, and many small ones of one source
// go to it in bundles:
//
//	8 shards, each a source        8 lanes, each with one statement
//	1,000 tenants of one source    a lane per core, through 16 statements that each have 64 branches

const (
	// mostBranchesSent are the most in one statement. A source plans a union in quadratic time, and runs it on one connection.
	mostBranchesSent = 64
	// mostHoldersAtOnce is how many operators that hold rows a union's branches may have, and still all start together.
	mostHoldersAtOnce = 16
	// mostLanes bounds the lanes that are added for the sake of more sources.
	mostLanes = 16
)

func (p *planner) union(n *algebra.Append, needed algebra.ColumnSet) *step {
	s := &step{columns: needed.Filter(n.Output), label: "Append"}
	branches := p.bundled(narrowed(n, needed))
	lanes, sideBySide := p.lanesFor(n, branches)
	if workers := p.Workers; sideBySide {
		p.Workers = max(1, workers/lanes)
		defer func() { p.Workers = workers }()
		s.streams = min(lanes, workers)
		if !p.Eager && p.rows(n) < parallelRows {
			s.streams = 1
		}
	}
	before, most := p.plan.needs, p.plan.needs
	all := before
	for _, branch := range branches {
		p.plan.needs = before
		s.inputs = append(s.inputs, p.bundleOrBranch(branch))
		all, most = all.plus(p.plan.needs, before), most.atLeast(p.plan.needs)
	}
	inputs := algebra.Map(s.inputs, func(input *step) exec.Operator { return input.op })
	holders := all.Holders - before.Holders
	switch {
	case sideBySide:
		p.plan.needs = before
		for range lanes {
			p.plan.needs = p.plan.plus(most, before)
		}
		p.plan.needs = p.plan.atMost(all)
		if s.streams == 1 {
			p.hold(int64(lanes) * exec.BufferMinimum(1))
		}
		s.op = &exec.AppendInLanes{Inputs: inputs, Types: algebra.Types(s.columns), Lanes: lanes, Streams: s.streams}
		s.details = []detail{note("Branches", strconv.Itoa(lanes)+" at a time")}
	case holders > mostHoldersAtOnce:
		p.plan.needs = most
		s.op, s.streams = &exec.AppendInLanes{Inputs: inputs, Lanes: 1, Streams: 1}, 1
		s.details = []detail{note("Branches", "in turn")}
	default:
		p.plan.needs = all
		if holders == 0 { // Such a branch does nothing until its stream is read.
			p.plan.needs = most
		}
		s.op = &exec.Append{Inputs: inputs}
		for _, input := range s.inputs {
			s.streams = max(s.streams, input.streams)
		}
	}
	return s
}

// narrowed returns a union of only the needed columns.
func narrowed(n *algebra.Append, needed algebra.ColumnSet) *algebra.Append {
	narrow := &algebra.Append{Output: needed.Filter(n.Output)}
	for _, branch := range n.Branches {
		var columns []*algebra.Column
		for i, c := range n.Output {
			if needed[c] {
				columns = append(columns, branch.Columns[i])
			}
		}
		narrow.Branches = append(narrow.Branches, algebra.Branch{Input: branch.Input, Columns: columns})
	}
	return narrow
}

// lanesFor returns how many branches can run side by side, and whether that is better than dividing each among the cores.
func (p *planner) lanesFor(n *algebra.Append, branches []bundle) (lanes int, sideBySide bool) {
	sources, isSplittable := map[string]bool{}, true
	for _, table := range algebra.Tables(n) {
		if p.speaksSQL(table) {
			sources[table.Source], isSplittable = true, isSplittable && table.Splittable
		}
	}
	lanes = min(len(branches), max(p.Workers, min(len(sources), mostLanes)))
	isWide := len(sources) > 1 || len(sources) == 1 && len(n.Branches) > mostBranchesSent
	leavesCoresIdle := lanes < p.Workers && isSplittable && p.rows(n) >= parallelRows
	return lanes, isWide && lanes > 1 && !leavesCoresIdle && !p.repeating
}

// bundle is a branch, which may be a union of several for a source to run.
type bundle struct {
	algebra.Branch
	isSent bool
}

// bundled puts together the neighbouring small branches that one source can run, if the union is a long one.
func (p *planner) bundled(n *algebra.Append) (bundles []bundle) {
	isLong := len(n.Branches) > mostBranchesSent && p.Pushdown
	for rest := n.Branches; len(rest) > 0; {
		count, work := 0, 0.0
		for ; isLong && count < min(len(rest), mostBranchesSent); count++ {
			work += p.work(rest[count].Input)
			if work >= parallelRows*10 || !p.goesInBundle(rest[count].Input, p.sourceOf(rest[0].Input)) {
				break
			}
		}
		together := &algebra.Append{Output: algebra.Copies(n.Output), Branches: rest[:count]}
		count = max(1, count)
		if count > 1 && p.canRun(together, columnsOf(together)) {
			bundles = append(bundles, bundle{algebra.Branch{Input: together, Columns: together.Output}, true})
		} else {
			bundles = append(bundles, algebra.Map(rest[:count], func(b algebra.Branch) bundle { return bundle{Branch: b} })...)
		}
		rest = rest[count:]
	}
	return bundles
}

// goesInBundle is false for a branch that has a runtime filter, whose keys a bundle would repeat.
func (p *planner) goesInBundle(branch algebra.Node, source string) bool {
	return p.hasOneSource(branch) && p.sourceOf(branch) == source && !p.expands(branch) && !algebra.ContainsExpr(branch, isLate)
}

func (p *planner) bundleOrBranch(b bundle) *step {
	if !b.isSent {
		return p.branch(b.Branch)
	}
	needed := algebra.SetOf(b.Columns...)
	query, err := p.query(p.sourceOf(b.Input), b.Input, needed)
	check(err)
	p.validatePlan(b.Input, needed)
	for _, branch := range b.Input.(*algebra.Append).Branches {
		p.validatePlan(branch.Input, algebra.SetOf(branch.Columns...))
	}
	return p.remote(query)
}

// firstOfBranches returns a sort of a union in which each branch that a source can sort has only its own first rows.
func (p *planner) firstOfBranches(n *algebra.Sort, count int64) *algebra.Sort {
	input, computed := lift(n.Input, false)
	union, is := input.(*algebra.Append)
	if !is || count == 0 || !p.Pushdown {
		return n
	}
	shorter := mapBranches(union, func(branch algebra.Branch) algebra.Node {
		if !p.hasOneSource(branch.Input) {
			return branch.Input
		}
		rows, lifted := lift(branch.Input, false)
		sort := new(algebra.Sort)
		var keys []algebra.Assignment
		for _, key := range n.Keys {
			e := substitution(lifted)(renaming(union.Output, branch.Columns)(substitution(computed)(key.Column.Ref())))
			switch {
			case isConst(e):
				continue
			case e.Op == algebra.ColumnRef && e.Collation == key.Column.Collation:
				key.Column = e.Column
			default:
				key.Column = key.Column.Copy()
				keys = append(keys, algebra.Assignment{Column: key.Column, Expr: e})
			}
			sort.Keys = append(sort.Keys, key)
		}
		sort.Input = projected(rows, keys...)
		first := firstRowsOf(sort, count)
		if len(sort.Keys) == 0 {
			first = firstRowsOf(rows, count)
		}
		if !p.canRun(first, nil) || slices.ContainsFunc(keys, func(a algebra.Assignment) bool { return !canInline(a.Expr) }) {
			return branch.Input
		}
		return projected(first, lifted...)
	})
	return &algebra.Sort{Input: projected(shorter, computed...), Keys: n.Keys}
}
