// Package jsonpath reads, prints and evaluates SQL/JSON paths, over the canonical text of jsonb values.
//
// It leaves the methods for dates and times, decimal(), and a few rare spellings to a PostgreSQL.
package jsonpath

import (
	"errors"

	"pgsmj/exec/kernel/regex"
)

// ErrUnsupported is the error for a path, or a path on some value, that only a PostgreSQL can deal with.
var ErrUnsupported = errors.New("unsupported JSON path")

// Path is a parsed path. It is not safe for concurrent use.
type Path struct {
	strict bool
	root   *expr
}

// operation is what an expression starts with. It is spelled as PostgreSQL prints it.
type operation string

const (
	literal  operation = "literal"
	variable operation = "variable"
	document operation = "$"
	current  operation = "@"
	last     operation = "last"

	or         operation = "||"
	and        operation = "&&"
	not        operation = "!"
	isUnknown  operation = "is unknown"
	exists     operation = "exists"
	startsWith operation = "starts with"
	likeRegex  operation = "like_regex"
)

// How tightly operators bind.
const (
	orPriority = iota
	andPriority
	comparisonPriority
	sumPriority
	productPriority
	signPriority
	primaryPriority
)

var infixPriorities = map[operation]int{
	or: orPriority, and: andPriority, startsWith: comparisonPriority,
	"==": comparisonPriority, "!=": comparisonPriority, "<": comparisonPriority, "<=": comparisonPriority,
	">": comparisonPriority, ">=": comparisonPriority,
	"+": sumPriority, "-": sumPriority, "*": productPriority, "/": productPriority, "%": productPriority,
}

// expr is an operation, and the steps that are applied to each of its results.
type expr struct {
	op          operation
	left, right *expr  // a lone operand is on the left
	text        []byte // a literal's JSON, a variable's name, or a pattern
	flags       string // of a pattern
	pattern     *regex.Pattern
	isPredicate bool // the operation gives true, false or unknown
	steps       []step
}

// isCondition reports whether e may stand where the grammar wants a predicate. With steps it is a value again.
func (e *expr) isCondition() bool { return e.isPredicate && len(e.steps) == 0 }

type stepKind uint8

const (
	memberStep      stepKind = iota // .name
	allMembersStep                  // .*
	subscriptsStep                  // [1, 3 to last]
	allElementsStep                 // [*]
	descendantsStep                 // .**
	filterStep                      // ? (…)
	methodStep                      // .name()
)

type step struct {
	kind       stepKind
	name       []byte
	subscripts []subscript
	levels     levels
	condition  *expr
}

// subscript is a range of indexes. A single one has no end.
type subscript struct{ from, to *expr }

// levels is the depths that .** looks at.
type levels struct{ from, to int }

// lastLevel is the level called "last".
const lastLevel = 1 << 32
