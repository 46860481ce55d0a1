package querygen

import (
	"fmt"
	"slices"
)

// spelling says what is known of how an expression writes equal values, such as 1.0 and 1.00.
type spelling int

const (
	varied    spelling = iota // in several ways, but every plan agrees on each row's
	unique                    // in one way
	arbitrary                 // as the plan happens to pick: fit only to be compared or respelled
)

// expr is an expression that needs no parentheses to be an operand.
type expr struct {
	sql      string
	typ      *dataType
	spelling spelling
	name     string // of a source's column; in a relation, only if it is unambiguous
	origin   string // the column that it is, through any derived tables; empty if it is computed
	isColumn bool   // a plain reference, which a subquery may repeat even after grouping
	isLocal  bool   // a subquery may not repeat it
}

// respelled returns an equal expression that writes each value in one way.
func (e expr) respelled() expr {
	if e.typ.respell == "" || e.spelling == unique {
		return e
	}
	return expr{sql: fmt.Sprintf(e.typ.respell, e.sql), typ: e.typ, spelling: unique, isLocal: e.isLocal}
}

// picked returns e as it is once one of several equal values has been chosen.
func (e expr) picked() expr {
	if e.typ.respell != "" && e.spelling != unique {
		e.spelling = arbitrary
	}
	return e
}

// settled returns an equal expression on which all plans agree.
func (e expr) settled() expr {
	if e.spelling == arbitrary {
		return e.respelled()
	}
	return e
}

func list(exprs []expr) string {
	items := make([]string, len(exprs))
	for i, e := range exprs {
		items[i] = e.sql
	}
	return commas(items)
}

// maxRuns is the number of rows past which nothing more is joined to them or run for each of them. It bounds both
// the work and the result.
const maxRuns = 150

// scope is what an expression or a query can refer to, and how large it may be.
type scope struct {
	columns []expr // of this query; after grouping, its keys and aggregates
	outer   []expr
	ctes    []source
	nesting int // how many more levels of query may follow
	runs    int // at most how often this is evaluated
}

func (s scope) canNest() bool { return s.nesting > 0 && s.runs <= maxRuns }

// inner is the scope of a query within this one.
func (s scope) inner() scope {
	s.outer = slices.Concat(filter(s.columns, func(e expr) bool { return !e.isLocal }), s.outer)
	s.columns = nil
	s.nesting--
	return s
}

// over is the scope of what is evaluated for each row of a relation.
func (s scope) over(r relation) scope {
	s.columns = slices.Concat(s.columns, r.columns)
	s.runs *= r.rows
	return s
}

// flat is the scope without subqueries.
func (s scope) flat() scope {
	s.nesting = 0
	return s
}
