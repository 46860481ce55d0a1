package engine

import (
	"context"

	"pgsmj/exec/eval"
	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// newEnv returns what expressions are evaluated in, until ctx ends.
func (c *Client) newEnv(ctx context.Context, options *Options) *eval.Env {
	current := c.catalog()
	env := &eval.Env{Settings: &options.Values, Done: ctx.Done(), Session: kernel.Session{
		User: options.User, Database: options.Database, Schema: "public",
		StatementStart: options.StatementStart, Setting: options.Setting, SetConfig: options.SetConfig, Backend: options.Backend,
	}}
	env.Cause = func() error { return context.Cause(ctx) }
	if options.SearchPath != nil {
		env.Session.Schema = current.FirstSchema(options.SearchPath)
	}
	env.Delegator = &source.Delegator{Ctx: ctx, Settings: env.Settings, LockTimeout: options.LockTimeout, Evaluators: evaluators(current)}
	if c.Holds() {
		env.Delegator.Patience = holderPatience
	}
	env.DefaultCollation, env.Catalog = current.DefaultCollation, options.see(current)
	env.Catalog.Path.Context = ctx
	return env
}

// confine keeps what env computes to the sources that a statement's values may go to.
func (c *Client) confine(env *eval.Env, p *Prepared) error {
	reach, err := c.reachOf(c.catalog(), p.bound)
	env.Delegator.Evaluators = reach.evaluators
	return err
}

// SendForms returns a program that readies a query's columns for a client which wants some in binary. A source makes the binary forms
// that pgsmj cannot. The program works until ctx ends.
func (c *Client) SendForms(ctx context.Context, query *Prepared, columns []Column, binary []bool, options *Options) (*eval.Program, error) {
	input, output := make([]*algebra.Column, len(columns)), make([]*algebra.Expr, len(columns))
	for i, column := range columns {
		input[i] = &algebra.Column{Name: column.Name, Type: column.Type, Typmod: column.Typmod}
		output[i] = input[i].Ref()
		switch {
		case !binary[i] || column.Type.HasBinary():
		case column.Type.Name == "void": // It is empty in both forms.
			output[i] = algebra.NewExpr(algebra.ConvertIO, value.Bytea, output[i])
		default:
			output[i] = algebra.NewCall(source.SendForm, output[i])
		}
	}
	env := c.newEnv(ctx, options)
	if err := c.confine(env, query); err != nil {
		return nil, err
	}
	return eval.Compile(env, input, output...)
}
