// Package eval evaluates expressions over batches.
//
// An expression compiles to a tree of closures. Each is told which rows to compute, and writes its results at those same
// positions of a vector as long as the batch. That is how CASE, COALESCE, AND and OR evaluate an argument only for the
// rows that need it, with no copying.
//
// A batch whose values or results are large is evaluated in pieces; see piece.go.
package eval

import (
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Env is what expressions may depend on besides their rows.
type Env = kernel.Env

// evaluator computes an expression at the given rows. Its result is valid until its next call, and must not be changed.
type evaluator func(b *value.Batch, rows []int32) (*value.Vector, error)

// Program is a list of compiled expressions. It is not safe for concurrent use.
type Program struct {
	env        *Env
	input      []*algebra.Column
	arena      value.Arena
	subject    **value.Vector // of the innermost With, while compiling
	mapping    bool           // whether what is being compiled is applied to the elements of arrays, and not to rows
	evaluators []evaluator
	out        value.Batch
	selected   []int32
	pieces     pieces

	delegations []Delegation
}

// Compile prepares expressions over batches that have the input columns. It fails if one of them cannot be computed.
func Compile(env *Env, input []*algebra.Column, exprs ...*algebra.Expr) (*Program, error) {
	p := &Program{env: env, input: input}
	p.out.Columns = make([]*value.Vector, len(exprs))
	var err error
	p.evaluators, err = p.compileAll(exprs)
	p.pieces.rows = value.MostRows(p.pieces.vectors)
	return p, err
}

// Run returns a batch with a column per expression, however large that is. It is valid until the next call, and no longer than b.
func (p *Program) Run(b *value.Batch) (*value.Batch, error) {
	p.pieces.begin(b)
	p.arena.Reset()
	p.arena.Limit = 0
	return &p.out, p.run(b)
}

// Each is Run that emits the results in order, in as many batches as their size requires.
func (p *Program) Each(b *value.Batch, emit func(*value.Batch) error) error {
	for p.pieces.begin(b); p.pieces.to < b.Rows; {
		if err := p.nextPiece(p.run); err != nil {
			return err
		}
		if err := emit(&p.out); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) run(b *value.Batch) error {
	p.out.Rows = b.Rows
	return evaluateAll(p.evaluators, p.out.Columns, b, value.AllRows(b.Rows))
}

// Select returns those of rows where every expression is true. Each is tested only where those before it passed.
// The rows must be in ascending order. The result is valid until the next call.
func (p *Program) Select(b *value.Batch, rows []int32) ([]int32, error) {
	p.selected = slices.Grow(p.selected[:0], len(rows))
	var passed []int32
	test := func(piece *value.Batch) (err error) {
		passed, err = p.selectFrom(piece, p.pieces.own(rows), p.selected[len(p.selected):])
		return err
	}
	for p.pieces.begin(b); p.pieces.to < b.Rows; {
		if err := p.nextPiece(test); err != nil {
			return nil, err
		}
		if p.pieces.isWhole() {
			return passed, nil
		}
		for _, row := range passed {
			p.selected = append(p.selected, row+int32(p.pieces.from))
		}
	}
	return p.selected, nil
}

// selectFrom is Select for one piece. room must have the capacity for all the rows.
func (p *Program) selectFrom(b *value.Batch, rows, room []int32) ([]int32, error) {
	for _, condition := range p.evaluators {
		v, err := condition(b, rows)
		if err != nil {
			return nil, err
		}
		kept, count := room[:len(rows)], 0
		for _, row := range rows {
			// No branch depends on the data, which a filter makes unpredictable.
			kept[count] = row
			count += int(v.Ints[row] & value.Truth(!v.Nulls[row]))
		}
		rows = kept[:count]
	}
	return rows, nil
}

// Constant returns the value of an expression that reads no columns.
func Constant(env *Env, e *algebra.Expr) (value.Datum, error) {
	if e.Op == algebra.Const {
		return e.Value, nil
	}
	p, err := Compile(env, nil, e)
	if err != nil {
		return value.Datum{}, err
	}
	out, err := p.Run(&value.Batch{Rows: 1})
	if err != nil {
		return value.Datum{}, err
	}
	return out.Columns[0].Datum(0), nil
}

func evaluateAll(evaluators []evaluator, results []*value.Vector, b *value.Batch, rows []int32) (err error) {
	for i, evaluate := range evaluators {
		results[i], err = evaluate(b, rows)
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) compileAll(exprs []*algebra.Expr) ([]evaluator, error) {
	evaluators := make([]evaluator, len(exprs))
	for i, e := range exprs {
		var err error
		evaluators[i], err = p.compile(e)
		if err != nil {
			return nil, err
		}
	}
	return evaluators, nil
}

func (p *Program) compile(e *algebra.Expr) (evaluator, error) {
	p.pieces.vectors++
	switch e.Op {
	case algebra.ColumnRef:
		return p.column(e.Column)
	case algebra.Const:
		return p.constant(e), nil
	case algebra.Spooled:
		return p.spooled(e), nil
	case algebra.With:
		return p.with(e)
	case algebra.Subject:
		subject := p.subject
		return func(*value.Batch, []int32) (*value.Vector, error) { return *subject, nil }, nil
	case algebra.In:
		return p.in(e)
	case algebra.MapArray:
		return p.mapArray(e)
	case algebra.Call:
		if nested, err := p.nested(e); nested != nil {
			return nested, err
		}
	}
	args, err := p.compileAll(e.Args)
	if err != nil {
		return nil, err
	}
	switch e.Op {
	case algebra.Call:
		return p.call(e, args)
	case algebra.Relabel:
		return p.relabel(e, args[0])
	case algebra.Reduce:
		return p.delegate(e, args...)
	case algebra.ConvertIO:
		return p.convertIO(e, args[0])
	case algebra.And:
		return connective(args, false), nil
	case algebra.Or:
		return connective(args, true), nil
	case algebra.Not, algebra.IsNull, algebra.IsTrue:
		return test(e, args[0]), nil
	case algebra.Same:
		return p.same(e, args)
	case algebra.NullIf:
		return p.nullIf(e, args)
	case algebra.Extreme:
		return p.extreme(e, args)
	case algebra.Case:
		return choose(e, args), nil
	case algebra.Coalesce:
		return coalesce(e, args), nil
	case algebra.Row:
		return p.row(e, args), nil
	case algebra.Field:
		return field(e, args), nil
	case algebra.Array:
		return p.array(e, args), nil
	case algebra.Subscript:
		return subscript(e, args), nil
	case algebra.Slice:
		return p.slice(e, args), nil
	case algebra.AnyOf, algebra.AllOf:
		return p.quantified(e, args)
	case algebra.Attempt, algebra.Failure:
		return p.attempt(e, args[0]), nil
	case algebra.Checked:
		return checked(args[0], args[1]), nil
	}
	return nil, pgerr.Bug("expression kind %d reached execution", e.Op)
}

func (p *Program) column(c *algebra.Column) (evaluator, error) {
	at := slices.Index(p.input, c)
	if at < 0 {
		return nil, pgerr.Bug("column %s is not in the operator's input", c.Name)
	}
	p.pieces.vectors-- // It has none of its own.
	if c.Type.Layout == value.BytesLayout || c.Type.Layout == value.NumericLayout {
		p.pieces.reads = append(p.pieces.reads, at)
	}
	return func(b *value.Batch, _ []int32) (*value.Vector, error) { return b.Columns[at], nil }, nil
}

// constant counts a long value once for each row, since that is how often it will be copied or searched.
func (p *Program) constant(e *algebra.Expr) evaluator {
	const longestFree = 64
	out, filled, size := &value.Vector{Type: e.Type}, 0, max(0, e.Value.Size()-longestFree)
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		for out.Resize(b.Rows); filled < b.Rows; filled++ {
			out.Set(filled, e.Value)
		}
		p.arena.Charge(size * len(rows))
		return out, p.arena.Err()
	}
}

// spooled asks for a subquery's result only once a row needs it, so an error in one that none needs is not raised.
func (p *Program) spooled(e *algebra.Expr) evaluator {
	var repeat evaluator
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		if repeat == nil && len(rows) == 0 {
			return value.NewVector(e.Type, b.Rows), nil
		}
		if repeat == nil {
			d, err := p.env.Spooled(e.Definition)
			if err != nil {
				return nil, err
			}
			repeat = p.constant(algebra.NewConst(e.Type, d))
		}
		return repeat(b, rows)
	}
}

func (p *Program) with(e *algebra.Expr) (evaluator, error) {
	compute, err := p.compile(e.Args[0])
	if err != nil {
		return nil, err
	}
	var subject *value.Vector
	body, err := p.compileWith(&subject, e.Args[1])
	return func(b *value.Batch, rows []int32) (_ *value.Vector, err error) {
		subject, err = compute(b, rows)
		if err != nil {
			return nil, err
		}
		return body(b, rows)
	}, err
}

// compileWith compiles e so that Subject reads whatever vector is in *subject at the time.
func (p *Program) compileWith(subject **value.Vector, e *algebra.Expr) (evaluator, error) {
	defer func(outer **value.Vector) { p.subject = outer }(p.subject)
	p.subject = subject
	return p.compile(e)
}
