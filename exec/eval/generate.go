package eval

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/exec/kernel"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// Generator is a compiled call of a set-returning function. It is not safe for concurrent use.
type Generator struct {
	args   *Program
	values []*value.Vector // the arguments, for the current batch
	strict bool
	native kernel.Generator
	arena  value.Arena // the kernel's, for one input row
}

// CompileGenerator prepares a call over batches that have the input columns. Any other expression yields its one value.
func CompileGenerator(env *Env, input []*algebra.Column, call *algebra.Expr) (*Generator, error) {
	g := new(Generator)
	var err error
	if call.Op != algebra.Call || !call.Func.ReturnsSet {
		g.native = func(args []*value.Vector, row int, yield func(value.Datum) error) error {
			return yield(args[0].Datum(row))
		}
		g.args, err = Compile(env, input, call)
		return g, err
	}
	if g.args, err = Compile(env, input, call.Args...); err != nil {
		return nil, err
	}
	factory := kernel.LookupGenerator(call.Func.Signature())
	if factory == nil {
		return nil, pgerr.Unsupported("the function %s", call.Func.Signature()).At(call.Location)
	}
	g.strict = call.Func.Strict
	g.native, err = factory(&kernel.Site{
		Env: env, Collation: call.InputCollation, Args: algebra.TypesOf(call.Args), Result: call.Type, Arena: &g.arena,
	})
	return g, err
}

// Start evaluates the arguments for a batch, which must stay valid until the last Each.
func (g *Generator) Start(b *value.Batch) error {
	args, err := g.args.Run(b)
	g.values = args.Columns
	return err
}

// Each yields the results for one row of the batch. Rows must be asked for in ascending order. A result is valid only
// during its yield, whose error is returned at once.
func (g *Generator) Each(row int, yield func(value.Datum) error) error {
	if g.strict && slices.ContainsFunc(g.values, func(arg *value.Vector) bool { return arg.Nulls[row] }) {
		return nil
	}
	g.arena.Reset()
	return g.native(g.values, row, yield)
}
