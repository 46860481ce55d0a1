package engine

import (
	"context"
	"slices"
	"time"

	"pgsmj/bind"
	"pgsmj/catalog"
	"pgsmj/exec/eval"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// Column describes a column of a result.
type Column struct {
	Name      string
	Type      *value.Type
	Typmod    int32
	Table     value.OID // 0 unless the column comes straight from a table
	Attribute int16
}

// Prepared is a SELECT, VALUES or EXPLAIN with its names and types resolved. It holds no resources.
type Prepared struct {
	Params  []*value.Type
	Columns []Column
	Explain bool // the command tag is EXPLAIN, not SELECT n

	statement *bind.Statement
	catalog   *catalog.Catalog // that bound was resolved against
	bound     *bind.Bound
}

var unknownName = []pgerr.Code{pgerr.UndefinedTable, pgerr.UndefinedColumn, pgerr.UndefinedObject, pgerr.UndefinedFunction}

// Prepare binds a query. declared holds the parameter types that the client gave, with 0 for those to infer.
func (c *Client) Prepare(ctx context.Context, statement *bind.Statement, declared []value.OID, options *Options) (*Prepared, error) {
	start, catalogs := time.Now(), c.engine.catalogs
	params := make([]*value.Type, len(declared))
	for i, oid := range declared {
		if params[i] = catalogs.Current().TypeWithOID(oid); params[i] == nil && oid != 0 {
			return nil, pgerr.New(pgerr.UndefinedObject, "type with OID %d does not exist", oid)
		}
	}
	p, err := prepare(statement, params, catalogs.Current(), options)
	if slices.ContainsFunc(unknownName, func(code pgerr.Code) bool { return pgerr.Is(err, code) }) || value.IsUnknownLabel(err) {
		// It may have been created since the catalogs were read.
		if err := c.engine.refresh(ctx, start); err != nil {
			return nil, err
		}
		p, err = prepare(statement, params, catalogs.Current(), options)
	}
	return p, err
}

func prepare(statement *bind.Statement, params []*value.Type, current *catalog.Catalog, options *Options) (*Prepared, error) {
	bound, err := statement.Query(bind.Env{
		Catalog: current, Path: catalog.Path{Database: options.Database, Schemas: options.SearchPath},
		Settings: &options.Values, Params: params,
	})
	if err != nil {
		return nil, err
	}
	p := &Prepared{Params: bound.Params, Explain: bound.Explain != nil, statement: statement, catalog: current, bound: bound}
	if p.Explain {
		p.Columns = []Column{{Name: "QUERY PLAN", Type: value.Text, Typmod: value.NoTypmod}}
		return p, nil
	}
	for i, output := range bound.Output {
		column := Column{Name: bound.Names[i], Type: output.Type, Typmod: output.Typmod}
		if output.Attribute != nil {
			column.Table, column.Attribute = output.Table.OID, output.Attribute.Number
		}
		p.Columns = append(p.Columns, column)
	}
	return p, nil
}

var errResultChanged = pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type").
	WithDetail("A table's columns have changed at its source.").WithHint("Run the statement again.")

// revalidate binds the statement again if the catalog has been read since. The client has been told its columns, so those
// must stay as they are.
func (p *Prepared) revalidate(current *catalog.Catalog, options *Options) error {
	if current == p.catalog {
		return nil
	}
	fresh, err := prepare(p.statement, p.Params, current, options)
	if err != nil {
		return err
	}
	if !p.SameResult(fresh) {
		return errResultChanged
	}
	*p = *fresh
	return nil
}

// SameResult reports whether a client that was told p's columns can read other's rows.
func (p *Prepared) SameResult(other *Prepared) bool {
	return slices.EqualFunc(p.Columns, other.Columns, func(a, b Column) bool {
		return a.Name == b.Name && a.Type == b.Type && a.Typmod == b.Typmod
	})
}

// Argument is a parameter's value as the client sent it. Nil Data is NULL.
type Argument struct {
	Data   []byte
	Binary bool
}

func (a Argument) decode(t *value.Type, env *eval.Env) (value.Datum, error) {
	t = t.Underlying()
	v, data := value.NewVector(t, 1), slices.Clone(a.Data)
	var err error
	switch {
	case a.Data == nil:
		v.Nulls[0] = true
	case !t.ReadsInput(): // It stays text, for a source to read as it would a literal.
		if a.Binary {
			data, err = env.Delegator.Receive(t, data)
		}
		v.Bytes[0] = data
	case !a.Binary:
		err = t.Codec.ParseText(v, 0, data, env.Settings)
	default:
		if t.Category == value.StringCategory {
			err = value.CheckUTF8(data)
		}
		if err == nil {
			err = t.Codec.ParseBinary(v, 0, data)
		}
	}
	return v.Datum(0), err
}
