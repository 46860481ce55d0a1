package engine

import (
	"context"

	"pgsmj/catalog"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/sink"
	"pgsmj/internal/source/temporary"
)

// Loader fills a temporary table with rows from outside, as COPY FROM does. It serves one Load, and holds nothing besides.
type Loader struct {
	Table   *algebra.Table
	Columns []*algebra.Attribute // that each row supplies, in order
	// Types are the types of a batch's columns: the attributes' own, but text for those that only a source can read.
	Types []*value.Type

	load *bind.Load
	env  *eval.Env
	to   *temporary.Sink
}

// Loader resolves a table and a list of its columns, where none means all. A table that is not temporary gets 25006.
// ctx must last until Load returns.
func (c *Client) Loader(ctx context.Context, name catalog.Name, columns []string, options *Options) (*Loader, error) {
	table, err := c.Table(ctx, name, options)
	if err != nil {
		return nil, err
	}
	if table.Contents == nil {
		return nil, bind.RefuseWrite("COPY FROM")
	}
	load, err := bind.Loading(options.bindEnv(ctx, c.catalog()), table, columns)
	if err != nil {
		return nil, err
	}
	l := &Loader{Table: table, Types: algebra.Types(load.Input), load: load, env: c.newEnv(ctx, options)}
	l.to = c.insertInto(func() (*algebra.Table, error) { return table, nil }, options)
	for _, input := range load.Input {
		l.Columns = append(l.Columns, input.Attribute)
	}
	return l, nil
}

// Parse reads a field into a batch of Types. Nil data is NULL, and text must be valid UTF-8. The value may alias data.
func (l *Loader) Parse(b *value.Batch, column, row int, data []byte, binary bool) (err error) {
	a, v := l.Columns[column], b.Columns[column]
	if a.Type == value.Interval && data != nil && !binary { // Its modifier says what a bare number counts.
		v.Nulls[row] = false
		v.Intervals[row], err = datetime.ParseInterval(data, a.Typmod, &l.env.Settings.Settings)
		return err
	}
	return decodeInput(l.env, a.Type, v, row, data, binary)
}

// Load adds the batches that produce emits, and applies type modifiers, domains, defaults and NOT NULL. A batch has the
// loader's Types and at most value.BatchRows rows, and is not kept. If anything fails, no row is added.
func (l *Loader) Load(produce func(emit func(*value.Batch) error) error) error {
	program, err := eval.Compile(l.env, l.load.Input, l.load.Row...)
	if err != nil {
		return err
	}
	add := func(b *value.Batch) error {
		out, err := program.Run(b)
		if err != nil {
			return l.findFailure(program, b, err)
		}
		return l.add(out)
	}
	return sink.Fill(l.to, sink.Shape{Settings: l.env.Settings}, func() error { return produce(add) })
}

func (l *Loader) add(b *value.Batch) error {
	return l.to.Writer(l.env.Delegator.Ctx)(b)
}

// findFailure goes through a batch that failed one row at a time, so that the error and Rows are of the first bad row.
func (l *Loader) findFailure(program *eval.Program, b *value.Batch, failure error) error {
	one := value.NewBatch(l.Types)
	for row := range int32(b.Rows) {
		one.Gather(b, []int32{row})
		out, err := program.Run(one)
		if err == nil {
			err = l.add(out)
		}
		if err != nil {
			return err
		}
	}
	return failure
}

// Rows returns how many rows Load has accepted. If emit has failed, the next one was at fault.
func (l *Loader) Rows() int64 { return l.to.Added }
