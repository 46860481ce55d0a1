package eval

import (
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// function is a kernel with its output vector, and the handling of NULL that strict kernels leave to their caller.
type function struct {
	kernel  kernel.Kernel
	strict  bool
	out     *value.Vector
	present []int32
}

// function prepares e.Func for arguments of the given expressions' types. One that is a constant must have that value on
// every row. What no kernel can compute exactly, a source does.
func (p *Program) function(e *algebra.Expr, result *value.Type, args ...*algebra.Expr) (*function, error) {
	call := e.WithArgs(args...)
	call.Op, call.Type = algebra.Call, result
	f := &function{strict: e.Func.Strict, out: &value.Vector{Type: result}}
	var err error = kernel.ErrDelegate
	// With VARIADIC, an array stands for all the arguments of a function such as concat. A kernel would take it for one.
	spread := e.Variadic && e.Func.Variadic.Name == "any"
	if factory := kernel.LookupFunction(e.Func); factory != nil && !spread {
		f.kernel, err = factory(&kernel.Site{
			Env: p.env, Collation: e.InputCollation, Args: algebra.TypesOf(args), Result: result, Arena: &p.arena,
		})
	}
	switch {
	case pgerr.Is(err, pgerr.FeatureNotSupported):
		f.kernel, err = p.remote(call, err)
	case pgerr.Is(err, pgerr.IndeterminateCollation):
		f.kernel, err = failing(err), nil
	default:
		f.kernel = p.orRemote(f.kernel, call)
	}
	return f, err
}

// failing returns a kernel that raises err once a row reaches it.
func failing(err error) kernel.Kernel {
	return func(_ []*value.Vector, _ *value.Vector, rows []int32) error {
		if len(rows) == 0 {
			return nil
		}
		return err
	}
}

// apply computes the function at rows, of a batch that has size rows.
func (f *function) apply(args []*value.Vector, size int, rows []int32) (*value.Vector, error) {
	f.out.Resize(size)
	clear(f.out.Nulls)
	if f.strict {
		for _, arg := range args {
			if !slices.Contains(arg.Nulls, true) {
				continue
			}
			present := f.present[:0]
			for _, row := range rows {
				if arg.Nulls[row] {
					f.out.Nulls[row] = true
				} else {
					present = append(present, row)
				}
			}
			f.present, rows = present, present
		}
	}
	return f.out, f.kernel(args, f.out, rows)
}

func (f *function) over(args []evaluator) evaluator {
	vectors := make([]*value.Vector, len(args))
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		if err := evaluateAll(args, vectors, b, rows); err != nil {
			return nil, err
		}
		return f.apply(vectors, b.Rows, rows)
	}
}

func (p *Program) call(e *algebra.Expr, args []evaluator) (evaluator, error) {
	f, err := p.function(e, e.Type, e.Args...)
	if e.CallsVolatile() && !p.mapping {
		f.kernel = p.oncePerRow(f.kernel, e.Type)
	}
	return f.over(args), err
}

func (p *Program) relabel(e *algebra.Expr, arg evaluator) (evaluator, error) {
	from := e.Args[0].Type
	if from == e.Type {
		return arg, nil
	}
	// An opaque value is its text, which two types with one binary form need not share. Bit strings do.
	areBits := from.Category == value.BitCategory && e.Type.Category == value.BitCategory
	if (from.Opaque() || e.Type.Opaque()) && from.Underlying() != e.Type.Underlying() && !areBits {
		return p.delegate(e, arg)
	}
	if from.IsOID() != e.Type.IsOID() {
		return changeSignedness(e.Type, arg), nil
	}
	var out value.Vector
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		v, err := arg(b, rows)
		if err == nil {
			out, out.Type = *v, e.Type
		}
		return &out, err
	}, nil
}

// changeSignedness converts between int4 and oid, whose 32 bits are the same but widen differently.
func changeSignedness(to *value.Type, arg evaluator) evaluator {
	convert := func(args []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			out.Ints[row] = int64(int32(args[0].Ints[row]))
			if to.IsOID() {
				out.Ints[row] = int64(uint32(out.Ints[row]))
			}
		}
		return nil
	}
	return computed(convert, true, to, []evaluator{arg})
}

func (p *Program) convertIO(e *algebra.Expr, arg evaluator) (evaluator, error) {
	settings := p.env.Settings
	if factory := kernel.LookupReader(e.Type); factory != nil && e.Args[0].Type.Layout == value.BytesLayout {
		read, err := factory(&kernel.Site{Env: p.env, Args: algebra.TypesOf(e.Args), Result: e.Type, Arena: &p.arena})
		return computed(pointingAtLiteral(e, p.orRemote(read, e)), true, e.Type, []evaluator{arg}), err
	}
	if !e.Type.ReadsInput() { // Only a source can check the text, and put it in its usual form.
		return p.delegate(e, arg)
	}
	var text []byte
	convert := func(args []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			if err := p.arena.Err(); err != nil {
				return err
			}
			text = args[0].AppendText(text[:0], int(row), settings)
			if err := e.Type.Codec.ParseText(out, int(row), p.arena.Keep(&text), settings); err != nil {
				return err
			}
		}
		return p.env.Err()
	}
	return computed(convert, true, e.Type, []evaluator{arg}), nil
}
