package plan

import (
	"errors"
	"fmt"
	"slices"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

// Each node is offered to a source before operators are chosen for it, so the largest part of a plan that one source can run is
// one statement there.

const (
	// noSingleSource is sourceOf a plan that reads several sources, or one that speaks no SQL, or that has too long a union to send.
	noSingleSource = "*"
	// A join is kept here if it would return this many times the rows of its inputs, and more than a few.
	maxExpansion = 2
	fewRows      = 1000
)

var (
	errPushdownOff    = errors.New("pgsmj.pushdown is off")
	errSeveralSources = errors.New("its inputs are not all in one source")
	errExpands        = errors.New("it would return more rows than its inputs have")
	errSlowSubquery   = errors.New("its source would run a subquery once for each row, with no index")
	errRanges         = errors.New("its table is read in ranges, over several connections")
	errKeyNotUnique   = errors.New("does not keep the primary key unique, which the query groups by")
)

// sourceOf returns the source that has all of a plan's tables, or noSingleSource, or "" if there are none.
func (p *planner) sourceOf(n algebra.Node) string {
	name, known := p.sources[n]
	if known {
		return name
	}
	include := func(other string) {
		if name == "" {
			name = other
		} else if other != "" && other != name {
			name = noSingleSource
		}
	}
	if scan, is := n.(*algebra.Scan); is {
		name = scan.Table.Source
		if !p.speaksSQL(scan.Table) {
			name = noSingleSource
		}
	}
	if union, is := n.(*algebra.Append); is && len(union.Branches) > mostBranchesSent && len(algebra.Tables(n)) > 0 {
		name = noSingleSource
	}
	for _, input := range n.Inputs() {
		include(p.sourceOf(input))
	}
	for _, e := range algebra.Exprs(n) {
		e.Walk(func(e *algebra.Expr) {
			if e.IsSubquery() {
				include(p.sourceOf(e.Plan))
			}
		})
	}
	p.sources[n] = name
	return name
}

func (p *planner) hasOneSource(n algebra.Node) bool {
	return p.sourceOf(n) != "" && p.sourceOf(n) != noSingleSource
}

// refusedBy puts a source's name before a dialect's error, which may be nil.
func refusedBy(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("source %q %w", name, err)
}

// because has EXPLAIN say why a step's work was not given to a source.
func because(s *step, why error) *step {
	const name = "Local Because"
	if why != nil && s.label != "" && !slices.ContainsFunc(s.details, func(d detail) bool { return d.name == name }) {
		for _, form := range s.withForms() {
			form.details = append(slices.Clip(form.details), note(name, why.Error()))
		}
	}
	return s
}

// query writes the statement that has a source run a plan.
func (p *planner) query(name string, n algebra.Node, needed algebra.ColumnSet, inexactFilters ...*algebra.Expr) (_ *source.Query, err error) {
	p.stopIfCanceled()
	query := &source.Query{
		Source: name, Plan: n, Tables: algebra.Tables(n), Columns: needed.Filter(n.Columns()), SendForm: p.sendForm,
		InexactFilters: inexactFilters, Streams: 1, Repeated: p.repeating,
	}
	if algebra.ContainsNode(n, groupsByUnenforcedKey) {
		return query, errKeyNotUnique
	}
	query.SQL, err = p.Dialects[name].Write(query)
	return query, err
}

// groupsByUnenforcedKey reports whether n is a Group whose carried values may differ within a group. A source is told to group by
// those too, and would split it.
func groupsByUnenforcedKey(n algebra.Node) bool {
	group, is := n.(*algebra.Group)
	return is && slices.ContainsFunc(algebra.ReadBy(algebra.Sources(group.Carried)...).List(), func(c *algebra.Column) bool {
		return c.Table != nil && !c.Table.KeyHolds()
	})
}

// canShip reports whether a plan's source can run it as it is, subqueries and all.
func (p *planner) canShip(n algebra.Node, needed algebra.ColumnSet) bool {
	if !p.Pushdown || !p.hasOneSource(n) {
		return false
	}
	for !p.shipsAssignments(n, needed) {
		project := n.(*algebra.Project)
		n, needed = project.Input, neededBelow(project, needed)
	}
	return p.canRun(n, needed)
}

// neededBelow returns what a Project needs of its input, to give the needed columns.
func neededBelow(project *algebra.Project, needed algebra.ColumnSet) algebra.ColumnSet {
	below := needed.With(algebra.Sources(neededOf(project.Assignments, needed))...)
	for _, a := range project.Assignments {
		delete(below, a.Column)
	}
	return below
}

// shipsAssignments is false for a Project that is best computed here, to spare the source's CPU. The source gets one only if it
// has a subquery, or calls a function that pgsmj would have to delegate anyway.
func (p *planner) shipsAssignments(n algebra.Node, needed algebra.ColumnSet) bool {
	project, is := n.(*algebra.Project)
	if !is {
		return true
	}
	exprs := algebra.Sources(neededOf(project.Assignments, needed))
	if slices.ContainsFunc(exprs, (*algebra.Expr).HasSubquery) {
		return true
	}
	if all(exprs, func(e *algebra.Expr) bool { return e.Op == algebra.ColumnRef }) {
		return false
	}
	program, err := eval.Compile(p.Env, project.Input.Columns(), exprs...)
	return err == nil && len(program.Delegations()) > 0 && p.canRun(project, needed)
}

// canRun reports whether a plan's source can write all of it as SQL.
func (p *planner) canRun(n algebra.Node, needed algebra.ColumnSet) bool {
	_, err := p.query(p.sourceOf(n), n, needed)
	return err == nil
}

// ship returns a step that has a source run n. Otherwise it returns why not, if that is worth saying.
func (p *planner) ship(n algebra.Node, needed algebra.ColumnSet) (*step, error) {
	_, isJoin := n.(*algebra.Join)
	switch {
	case isJoin && p.sourceOf(n) == noSingleSource:
		return nil, errSeveralSources
	case !p.hasOneSource(n) || isScan(n) || isFilteredScan(n) && algebra.OnlyScan(n) != nil:
		return nil, nil
	case !p.Pushdown:
		return nil, errPushdownOff
	case !p.shipsAssignments(n, needed):
		return nil, nil
	case p.combinesRanges(n):
		return nil, errRanges
	case p.unnests && algebra.ContainsNode(n, isReplay):
		return nil, errSlowSubquery
	}
	if !p.shipsWhole {
		switch n.(type) {
		case *algebra.Window, *algebra.Expand, *algebra.Append: // They return no fewer rows than they read.
			return nil, nil
		}
		if p.expands(n) {
			return nil, errExpands
		}
	}
	query, err := p.query(p.sourceOf(n), n, needed)
	if err != nil {
		return nil, refusedBy(query.Source, err)
	}
	p.validatePlan(n, needed)
	return p.remote(query), nil
}

// shipFirstRows gives a source a limit, and any order, from above computed columns that it cannot be given. It may return nil.
func (p *planner) shipFirstRows(n algebra.Node, needed algebra.ColumnSet, count int64) *step {
	if count == 0 || !p.Pushdown || !p.hasOneSource(n) {
		return nil
	}
	s, _ := p.ship(firstRowsOf(n, count), needed)
	sort, isSort := n.(*algebra.Sort)
	if s != nil || !isSort {
		return s
	}
	project, is := sort.Input.(*algebra.Project)
	if !is || !all(sort.Keys, func(key algebra.SortKey) bool { return columnsOf(project.Input)[key.Column] }) {
		return nil
	}
	first := firstRowsOf(&algebra.Sort{Input: project.Input, Keys: sort.Keys}, count)
	if !p.canRun(first, neededBelow(project, needed)) {
		return nil
	}
	return p.build(projected(first, project.Assignments...), needed)
}

func isScan(n algebra.Node) bool {
	_, is := n.(*algebra.Scan)
	return is
}

func isReplay(n algebra.Node) bool {
	_, is := n.(*algebra.Replay)
	return is
}

func isFilteredScan(n algebra.Node) bool {
	filter, is := n.(*algebra.Filter)
	return is && isScan(filter.Input)
}

// expands reports whether a plan is likely to return far more rows than its tables would.
func (p *planner) expands(n algebra.Node) bool {
	return p.rows(n) > max(fewRows, maxExpansion*p.scanned(n))
}

// scanned returns the rows that a plan's scans return.
func (p *planner) scanned(n algebra.Node) (rows float64) {
	if isScan(n) || isFilteredScan(n) {
		return p.rows(n)
	}
	for _, input := range n.Inputs() {
		rows += p.scanned(input)
	}
	return rows
}

// validatePlan raises the errors of the constants that a plan needs, as building it would.
func (p *planner) validatePlan(n algebra.Node, needed algebra.ColumnSet) {
	exprs := algebra.Exprs(n)
	if project, is := n.(*algebra.Project); is {
		exprs = algebra.Sources(neededOf(project.Assignments, needed))
	}
	p.validateConstants(exprs)
	needed, undo := needed.Include(exprs...)
	defer undo()
	for _, input := range n.Inputs() {
		p.validatePlan(input, needed)
	}
}
