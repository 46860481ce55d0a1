package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgsmj/internal/source/adapter"
)

const (
	definitionSQL = "SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = %s COLLATE NOCASE"
	sampleSQL     = "SELECT DISTINCT typeof(v) FROM (SELECT %[1]s AS v FROM %[2]s WHERE %[1]s IS NOT NULL LIMIT 1000)"
	// samplePatience keeps a slow view from holding up the description of the others.
	samplePatience = time.Second
)

// viewTyper works out the declarations of one view's columns, and of the views' that it reads.
type viewTyper struct {
	conn  *conn
	known map[string][]output
	err   error
}

// typeView gives a view's fields the declarations that its text implies, or else those that sample has found.
func (c *conn) typeView(ctx context.Context, view string, fields []adapter.Field) error {
	typer := &viewTyper{conn: c, known: map[string][]output{}}
	for i, column := range typer.refine(ctx, view, fields) {
		fields[i].Declaration = column.declaration
		if column.declaration == unknown {
			fields[i].Declaration = c.samples.declarationOf(sampleKey{view, column.name}, unknown)
		}
	}
	return typer.err
}

func (v *viewTyper) table(ctx context.Context, name string) []output {
	if outputs, found := v.known[name]; found {
		return outputs
	}
	v.known[name] = nil // A common table expression that is used before its definition may have the name of a view that reads it.
	fields, isView, err := v.conn.declaredFields(ctx, name)
	v.err = errors.Join(v.err, err)
	if isView {
		v.known[name] = v.refine(ctx, name, fields)
		return v.known[name]
	}
	for _, f := range fields {
		switch f.Declaration {
		case rowid, strictInteger:
			f.Declaration = integerType
		case untypedGenerated:
			f.Declaration = unknown
		}
		v.known[name] = append(v.known[name], output{name: f.Name, declaration: f.Declaration})
	}
	return v.known[name]
}

// refine returns a view's columns, given what SQLite says of them.
func (v *viewTyper) refine(ctx context.Context, view string, fields []adapter.Field) []output {
	rows, err := adapter.Texts(ctx, v.conn, fmt.Sprintf(definitionSQL, adapter.QuoteText(view)))
	v.err = errors.Join(v.err, err)
	outputs := viewOutputs(strings.Join(adapter.Across(rows, 0), ""), func(name string) []output { return v.table(ctx, name) })
	if len(outputs) != len(fields) {
		outputs = make([]output, len(fields))
	}
	for i, f := range fields {
		outputs[i].name = f.Name
		// SQLite says BLOB of a column that may hold anything.
		if outputs[i].declaration == unknown && f.Declaration != blobType {
			outputs[i].declaration = f.Declaration
		}
	}
	return outputs
}

type sampleKey struct{ table, column string }

func (s *samples) declarationOf(key sampleKey, otherwise string) string {
	if sampled, found := s.declarations.Load(key); found {
		return sampled.(string)
	}
	return otherwise
}

// sample types by their first values the columns of which a view's text tells nothing, such as what it takes out of JSON, and a
// table's generated ones.
func (c *conn) sample(ctx context.Context, table *adapter.Table) {
	limited, cancel := context.WithTimeout(ctx, samplePatience)
	defer cancel()
	for i, f := range table.Fields {
		if isUntyped := f.Declaration == untypedGenerated || table.IsView && f.Declaration == unknown; !isUntyped {
			continue
		}
		rows, err := adapter.Texts(limited, c, fmt.Sprintf(sampleSQL, adapter.QuoteName(f.Name), adapter.QuoteName(table.Name)))
		if ctx.Err() != nil || err == nil && len(rows) == 0 {
			continue
		}
		classes, declaration := adapter.Across(rows, 0), numberType
		switch {
		case err != nil || slices.Contains(classes, "text"): // Reading the view reports any error.
			declaration = anyValue
		case slices.Contains(classes, "blob"):
			declaration = blobType
		}
		kept, _ := c.samples.declarations.LoadOrStore(sampleKey{table.Name, f.Name}, declaration)
		table.Fields[i].Declaration = kept.(string)
	}
}
