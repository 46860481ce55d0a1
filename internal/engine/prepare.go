package engine

import (
	"context"
	"slices"
	"time"

	"pgsmj/catalog"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
)

// Column describes a column of a result.
type Column struct {
	Name      string
	Type      *value.Type
	Typmod    int32
	Table     value.OID // 0 unless the column comes straight from a table
	Attribute int16
}

// Prepared is a query with its names and types resolved. It holds no resources.
type Prepared struct {
	Params  []*value.Type
	Columns []Column
	Explain bool // the command tag is EXPLAIN, not SELECT n
	Writes  bool // its rows go to a temporary table, so it has no Columns
	// Tentative says that nobody relies on Columns yet, so that they may change if a table proves to have.
	Tentative bool

	statement *bind.Statement
	catalog   *catalog.Catalog // that bound was resolved against
	bound     *bind.Bound
	generic   *genericPlan // nil until it has run as a lookup
}

// unknownName has the errors that a source's latest catalog may put right.
var unknownName = []pgerr.Code{
	pgerr.UndefinedTable, pgerr.UndefinedColumn, pgerr.UndefinedObject, pgerr.UndefinedFunction, pgerr.DatatypeMismatch,
	pgerr.UnableToConnect, pgerr.CannotCoerce, pgerr.AmbiguousAlias, pgerr.AmbiguousFunction, pgerr.GroupingError,
	pgerr.CollationMismatch, pgerr.InvalidSchemaName,
}

// Prepare binds a query. declared holds the parameter types that the client gave, with 0 for those to infer.
func (c *Client) Prepare(ctx context.Context, statement *bind.Statement, declared []value.OID, options *Options) (*Prepared, error) {
	params := make([]*value.Type, len(declared))
	for i, oid := range declared {
		params[i] = c.catalog().TypeWithOID(oid)
		if params[i] == nil && oid != 0 {
			return nil, pgerr.New(pgerr.UndefinedObject, "type with OID %d does not exist", oid)
		}
	}
	var p *Prepared
	err := c.resolve(ctx, func() (err error) {
		p, err = prepare(ctx, statement, params, c.catalog(), options)
		return err
	})
	return p, err
}

// resolve runs something that looks up names. If one is unknown, it reads the catalogs and tries again, since the object
// may be new.
func (c *Client) resolve(ctx context.Context, attempt func() error) error {
	start := time.Now()
	c.engine.catalogs.Meet(ctx, c.draft.Catalog())
	err := attempt()
	if !slices.ContainsFunc(unknownName, func(code pgerr.Code) bool { return pgerr.Is(err, code) }) && !value.IsUnknownLabel(err) {
		return err
	}
	if err := c.refresh(ctx, start, pgerr.Is(err, pgerr.UnableToConnect)); err != nil {
		return err
	}
	return attempt()
}

func prepare(ctx context.Context, statement *bind.Statement, params []*value.Type, current *catalog.Catalog, options *Options) (*Prepared, error) {
	env := options.bindEnv(ctx, current)
	env.Params = params
	bound, err := statement.Query(env)
	if err != nil {
		return nil, err
	}
	p := &Prepared{Params: bound.Params, Explain: bound.Explain != nil, statement: statement, catalog: current, bound: bound}
	p.Writes = bound.Write != nil
	if p.Writes {
		return p, nil
	}
	if p.Explain {
		p.Columns = []Column{{Name: "QUERY PLAN", Type: value.Text, Typmod: value.NoTypmod}}
		if bound.Explain.JSON {
			p.Columns[0].Type = value.JSON
		}
		return p, nil
	}
	for i, output := range bound.Output {
		column := Column{Name: bound.Names[i], Type: output.Type, Typmod: algebra.ShownTypmod(output.Type, output.Typmod)}
		if output.Attribute != nil {
			column.Table, column.Attribute = output.Table.OID, output.Attribute.Number
		}
		p.Columns = append(p.Columns, column)
	}
	return p, nil
}

var errResultChanged = pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type").
	WithDetail("A table's columns have changed at its source.").WithHint("Run the statement again.")

// revalidate binds the statement again if the catalog has been read since. Columns that the client has been told
// must stay as they are.
func (p *Prepared) revalidate(ctx context.Context, current *catalog.Catalog, options *Options) error {
	if current == p.catalog {
		return nil
	}
	fresh, err := prepare(ctx, p.statement, p.paramsIn(current), current, options)
	if err != nil {
		return err
	}
	fresh.Tentative = p.Tentative
	if !p.Tentative && !p.SameResult(fresh) {
		return errResultChanged
	}
	*p = *fresh
	return nil
}

// WithoutTree returns a Prepared that only describes the query, and cannot be run.
func (p *Prepared) WithoutTree() *Prepared {
	return &Prepared{Params: p.Params, Columns: p.Columns, Explain: p.Explain, Writes: p.Writes}
}

// paramsIn returns the parameters' types, with their domains as a catalog has them.
func (p *Prepared) paramsIn(current *catalog.Catalog) []*value.Type {
	return lists.Map(p.Params, func(t *value.Type) *value.Type { return current.Redefined(t.Schema, t) })
}

// SameResult reports whether a client that was told p's columns can read other's rows.
func (p *Prepared) SameResult(other *Prepared) bool {
	return slices.EqualFunc(p.Columns, other.Columns, func(a, b Column) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Typmod == b.Typmod
	})
}

// Argument is a parameter's value as the client sent it. Nil Data is NULL.
type Argument struct {
	Data     []byte
	Binary   bool
	Encoding *charset.Encoding // of the text inside a binary value; nil for UTF-8

	computed *value.Datum // in place of the rest, from Evaluate
}

// Evaluate computes the arguments that an EXECUTE gives a statement.
func (c *Client) Evaluate(ctx context.Context, execute bind.Execute, p *Prepared, options *Options) ([]Argument, error) {
	var exprs []*algebra.Expr
	if err := c.resolve(ctx, func() (err error) {
		exprs, err = execute.Arguments(options.bindEnv(ctx, c.catalog()), p.paramsIn(c.catalog()))
		return err
	}); err != nil {
		return nil, err
	}
	env, arguments := c.newEnv(ctx, options), make([]Argument, len(exprs))
	if err := c.confine(env, p); err != nil {
		return nil, err
	}
	for i, e := range exprs {
		d, err := eval.Constant(env, e)
		if err != nil {
			return nil, err
		}
		arguments[i].computed = &d
	}
	return arguments, nil
}

func (a Argument) decode(t *value.Type, env *eval.Env) (value.Datum, error) {
	if a.computed != nil {
		return *a.computed, nil
	}
	if a.Binary && a.Encoding != nil && a.Data != nil {
		var err error
		a.Data, err = a.Encoding.DecodeBinary([]byte{}, t, a.Data)
		if err != nil {
			return value.Datum{}, err
		}
	}
	v := value.NewVector(t.Underlying(), 1)
	err := decodeInput(env, v.Type, v, 0, slices.Clone(a.Data), a.Binary)
	return v.Datum(0), err
}

// decodeInput reads a value of type t, as a client sent it, into a row of v. Nil data is NULL.
func decodeInput(env *eval.Env, t *value.Type, v *value.Vector, row int, data []byte, binary bool) (err error) {
	v.Nulls[row] = data == nil
	switch {
	case data == nil:
	case !t.ReadsInput(): // It stays text, for a source to read as it would a literal.
		if binary {
			data, err = env.Delegator.Receive(t, data)
		}
		v.Bytes[row] = data
	case !binary:
		err = t.Codec.ParseText(v, row, data, env.Settings)
	default:
		if t.Category == value.StringCategory {
			err = value.CheckUTF8(data)
		}
		if err == nil {
			err = t.Codec.ParseBinary(v, row, data)
		}
	}
	return err
}

// Transfer returns the options of a prepared COPY, with the encoding settled.
func (p *Prepared) Transfer(options *Options) *bind.Transfer {
	transfer := *p.bound.Copy
	if !transfer.NamesEncoding {
		transfer.Encoding = options.Encoding
	}
	return &transfer
}
