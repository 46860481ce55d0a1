package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// Delegation is a part of a program that a source computes.
type Delegation struct {
	Source string
	What   string // such as "soundex(text)"
}

// Delegations lists what sources will compute. It cannot foresee the batches that a kernel hands over as it runs.
func (p *Program) Delegations() []Delegation { return p.delegations }

// prepare finds a source to compute e. cause is why pgsmj does not do so itself.
func (p *Program) prepare(e *algebra.Expr, cause error) (source.Routine, error) {
	routine, name, obstacles := p.env.Delegator.Prepare(e)
	if routine == nil {
		if !errors.Is(cause, kernel.ErrDelegate) {
			return nil, obstacles.Explain(cause)
		}
		return nil, refusal(e, obstacles)
	}
	p.noteDelegation(name, e)
	return routine, nil
}

func (p *Program) noteDelegation(name string, e *algebra.Expr) {
	if delegation := (Delegation{name, describe(e)}); !slices.Contains(p.delegations, delegation) {
		p.delegations = append(p.delegations, delegation)
	}
}

// remote returns a kernel that has a source compute e from its arguments' values.
func (p *Program) remote(e *algebra.Expr, cause error) (kernel.Kernel, error) {
	routine, err := p.prepare(e, cause)
	if err != nil {
		return nil, err
	}
	return p.kernelOf(routine), nil
}

func (p *Program) kernelOf(routine source.Routine) kernel.Kernel {
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		if len(rows) == 0 {
			return nil
		}
		return routine.Compute(p.env.Delegator.Ctx, args, rows, out, &p.arena)
	}
}

// orRemote returns a kernel that hands a source the batches which native cannot compute.
func (p *Program) orRemote(native kernel.Kernel, call *algebra.Expr) kernel.Kernel {
	var remote kernel.Kernel
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		err := native(args, out, rows)
		if p.env.Stopped() { // The kernel may have given up.
			return p.env.Cause()
		}
		if !errors.Is(err, kernel.ErrDelegate) {
			return err
		}
		if remote == nil {
			remote, err = p.remote(call, err)
			if err != nil {
				return err
			}
		}
		return remote(args, out, rows)
	}
}

// delegate returns an evaluator that has a source compute a conversion or a Reduce.
func (p *Program) delegate(e *algebra.Expr, args ...evaluator) (evaluator, error) {
	k, err := p.remote(e, kernel.ErrDelegate)
	if err != nil {
		return nil, err
	}
	return computed(pointingAtLiteral(e, k), e.Op != algebra.Reduce, e.Type, args), nil
}

// pointingAtLiteral gives the errors of reading a literal, if e does that, its position, as PostgreSQL's parser does.
func pointingAtLiteral(e *algebra.Expr, read kernel.Kernel) kernel.Kernel {
	literal := e.Args[0]
	if e.Op != algebra.ConvertIO || literal.Type != value.Unknown {
		return read
	}
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		err := read(args, out, rows)
		if known, is := errors.AsType[*pgerr.Error](err); is && known.Code != pgerr.QueryCanceled {
			return known.At(literal.Location)
		}
		return err
	}
}

// describe names what e applies, and to which types.
func describe(e *algebra.Expr) string {
	names := make([]string, len(e.Args))
	for i, arg := range e.Args {
		names[i] = arg.Type.SQLName
		if e.Op == algebra.Reduce {
			names[i] = arg.Type.Element.SQLName
		}
	}
	switch {
	case e.Func == nil || e.Func.Cast:
		return fmt.Sprintf("CAST(%s AS %s)", names[0], e.Type)
	case e.Func.Kind == algebra.Operator:
		last := len(names) - 1
		return strings.Join(slices.Insert(names, last, e.Func.Name), " ")
	}
	return e.Func.Name + "(" + strings.Join(names, ", ") + ")"
}

func refusal(e *algebra.Expr, obstacles source.Obstacles) error {
	var err *pgerr.Error
	switch {
	case e.Func == nil || e.Func.Cast:
		err = pgerr.Unsupported("the cast from %s to %s", e.Args[0].Type, e.Type)
	case e.Func.Kind == algebra.Operator:
		err = pgerr.Unsupported("the operator %s", describe(e))
	default:
		err = pgerr.Unsupported("the function %s", describe(e))
	}
	return obstacles.Explain(err.At(e.Location).WithDetail("It needs a PostgreSQL source to compute it.").
		WithHint("Compute it in a view at the source that holds its arguments, and select from that."))
}
