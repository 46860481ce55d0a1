package eval

import (
	"cmp"
	"errors"
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// Generator is a compiled call of a set-returning function. It is not safe for concurrent use.
type Generator struct {
	call   *algebra.Expr
	args   *Program
	batch  *value.Batch // of arguments, for the current piece of the input
	strict bool
	native kernel.Generator // nil if a source computes every row
	arena  value.Arena      // the kernel's, for one input row

	// A source is asked about all the rest of the piece at once, and answers a page at a time.
	remote source.Routine
	asked  []int32 // the rows that the page is for; empty if there is no page for this piece
	page   source.Page
	next   int // in the page
}

// CompileGenerator prepares a call over batches that have the input columns. Any other expression yields its one value.
func CompileGenerator(env *Env, input []*algebra.Column, call *algebra.Expr) (*Generator, error) {
	g := &Generator{call: call, page: source.Page{Values: &value.Vector{Type: call.Type}}}
	var err error
	if call.Op != algebra.Call || !call.Func.ReturnsSet {
		g.native = func(args []*value.Vector, row int, yield func(value.Datum) error) error {
			return yield(args[0].Datum(row))
		}
		g.args, err = Compile(env, input, call)
		return g, err
	}
	g.args, err = Compile(env, input, call.Args...)
	if err != nil {
		return nil, err
	}
	g.strict, err = call.Func.Strict, kernel.ErrDelegate
	if factory := kernel.LookupGenerator(call.Func.Signature()); factory != nil {
		g.native, err = factory(&kernel.Site{
			Env: env, Collation: call.InputCollation, Args: algebra.TypesOf(call.Args), Result: call.Type, Arena: &g.arena,
		})
	}
	if pgerr.Is(err, pgerr.FeatureNotSupported) {
		g.native = nil
		g.remote, err = g.args.prepare(call, err)
	}
	return g, err
}

// Delegations is like Program's.
func (g *Generator) Delegations() []Delegation { return g.args.Delegations() }

// Start begins on a batch, which must stay valid until the last Each.
func (g *Generator) Start(b *value.Batch) error {
	g.args.pieces.begin(b)
	return g.nextPiece()
}

func (g *Generator) nextPiece() error {
	g.asked, g.batch = g.asked[:0], &g.args.out
	return g.args.nextPiece(g.args.run)
}

// Each yields the results for one row of the batch. Rows must be asked for in ascending order. A result is valid only
// during its yield, whose error is returned at once.
func (g *Generator) Each(row int, yield func(value.Datum) error) error {
	for row >= g.args.pieces.to {
		if err := g.nextPiece(); err != nil {
			return err
		}
	}
	row -= g.args.pieces.from
	if g.yieldsNothing(row) {
		return nil
	}
	if g.native != nil && len(g.asked) == 0 {
		g.arena.Reset()
		err := g.native(g.batch.Columns, row, yield)
		if !errors.Is(err, kernel.ErrDelegate) {
			return cmp.Or(err, g.args.env.Err())
		}
		if g.remote == nil {
			g.remote, err = g.args.prepare(g.call, err)
			if err != nil {
				return err
			}
		}
	}
	return g.eachRemote(int32(row), yield)
}

func (g *Generator) yieldsNothing(row int) bool {
	return g.strict && slices.ContainsFunc(g.batch.Columns, func(arg *value.Vector) bool { return arg.Nulls[row] })
}

func (g *Generator) eachRemote(row int32, yield func(value.Datum) error) error {
	for yielded := 0; ; g.next++ {
		if len(g.asked) == 0 || g.next == len(g.page.Rows) && g.page.More {
			if err := g.fetch(row, yielded); err != nil {
				return err
			}
		}
		if g.next == len(g.page.Rows) || g.page.Rows[g.next] > row {
			return nil
		}
		if g.page.Rows[g.next] == row {
			if err := yield(g.page.Values.Datum(g.next)); err != nil {
				return err
			}
			yielded++
		}
	}
}

// fetch gets the page that starts after so many of a row's results. The source computes those again, which is the price
// of holding no connection while the consumer works.
func (g *Generator) fetch(from int32, skip int) error {
	g.asked, g.next = g.asked[:0], 0
	for row := int(from); row < g.batch.Rows; row++ {
		if !g.yieldsNothing(row) {
			g.asked = append(g.asked, int32(row))
		}
	}
	return g.remote.Generate(g.args.env.Delegator.Ctx, g.batch.Columns, g.asked, skip, &g.page)
}
