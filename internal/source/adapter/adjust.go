package adapter

// --column-type and --source-misfits null change what a column's values mean, and the database does not know of it. So whatever it
// would compute differently is kept from it, and such a column is not taken to be a key or to be NOT NULL.
//
// A Flavor is asked about a column by its declaration alone. A column that has been given a type is told from others by a prefix to
// that, which has the place of its ColumnType: "retyped 0 INTEGER".

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

const retypedPrefix = "retyped "

// adjustedFlavor is a Flavor under a source's options.
type adjustedFlavor struct {
	Flavor
	source       string
	options      source.Options
	wasDescribed atomic.Bool
}

func adjust(name string, flavor Flavor, options source.Options) Flavor {
	if !options.NullMisfits && len(options.ColumnTypes) == 0 {
		return flavor
	}
	return &adjustedFlavor{Flavor: flavor, source: name, options: options}
}

func (f *adjustedFlavor) Column(name, declaration string) Column {
	var c Column
	if rest, isRetyped := strings.CutPrefix(declaration, retypedPrefix); isRetyped {
		digits, own, _ := strings.Cut(rest, " ")
		at, _ := strconv.Atoi(digits) // adjustFields has written it.
		c = retyped(f.Flavor.Column(name, own), f.options.ColumnTypes[at])
	} else {
		c = f.Flavor.Column(name, declaration)
	}
	if f.options.NullMisfits && c.mayMisfit() {
		return withNullMisfits(c)
	}
	return c
}

// retyped returns a column that is only fetched.
func retyped(c Column, to source.ColumnType) Column {
	convert := Converter(to.Type)
	if to.Precision > 0 {
		convert = roundingConverter(to.Precision, to.Scale)
	}
	fetch := c.Fetch
	if c.Stored != "" && to.Type != value.Text { // The zero date stays NULL.
		fetch = c.Operand
	}
	decode := func(cell Cell, raw driver.Value) bool {
		if f, is := raw.(float64); is && c.Type == value.Float4 { // Or 1.1 would gain digits.
			raw = strconv.FormatFloat(f, 'g', -1, 32)
		} else if text, is := raw.([]byte); is && c.Type != value.Bytea && c.Bytes != "" { // It is not a blob, such as a UUID may be.
			raw = string(text)
		}
		return convert(cell, raw)
	}
	return Column{Type: to.Type, Typmod: to.Typmod(), Decode: decode, Fetch: fetch, HidesNulls: true}
}

// mayMisfit is false of what the database is sure to keep to its type. MySQL does not keep dates to the calendar.
func (c Column) mayMisfit() bool {
	return c.Position == "" && (c.Fidelity < Exact || c.Type.Category == value.DatetimeCategory)
}

// withNullMisfits keeps only the comparisons with constants. A row that passes one while its value is NULL passes it with any value,
// so the database loses none.
func withNullMisfits(c Column) Column {
	decode := func(to Cell, raw driver.Value) bool { return c.Decode(to, raw) || to.Set(value.Datum{Null: true}) }
	return Column{
		Type: c.Type, Typmod: c.Typmod, Labels: c.Labels, Decode: decode, Fidelity: min(c.Fidelity, Faithful), HidesNulls: true,
		Fetch: c.Fetch, Operand: c.Operand, IsNull: c.IsNull, WideOperand: c.WideOperand, Collate: c.Collate, Respell: c.Respell,
		LocalTime: c.LocalTime, Stored: c.Stored,
	}
}

// resolve returns the place of the field that a ColumnType names in a table, or -1. Names may be in another case.
func resolve(t source.ColumnType, table string, fields []Field) int {
	if !strings.EqualFold(t.Table, table) {
		return -1
	}
	names := lists.Map(fields, func(f Field) string { return f.Name })
	if at := slices.Index(names, t.Column); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, t.Column) })
}

// adjustFields returns the names of the fields that no longer mean what they do in the database.
func (f *adjustedFlavor) adjustFields(table string, fields []Field) (changed []string) {
	for i, t := range f.options.ColumnTypes {
		if at := resolve(t, table, fields); at >= 0 && !strings.HasPrefix(fields[at].Declaration, retypedPrefix) {
			fields[at].Declaration = fmt.Sprint(retypedPrefix, i, " ", fields[at].Declaration)
		}
	}
	for i, field := range fields {
		if f.Column(field.Name, field.Declaration).HidesNulls {
			fields[i].NotNull = false
			changed = append(changed, field.Name)
		}
	}
	return changed
}

func (f *adjustedFlavor) adjustTable(table *Table) {
	changed := f.adjustFields(table.Name, table.Fields)
	for i, index := range table.Indexes {
		if slices.ContainsFunc(index.Columns, func(name string) bool { return slices.Contains(changed, name) }) {
			table.Indexes[i].Primary = false
		}
	}
}

// strayError says that a ColumnType names no column.
type strayError struct{ path, reason string }

func (e *strayError) Error() string { return "--column-type " + e.path + ": " + e.reason }

// findStray returns the error for the first ColumnType that names no column.
func (f *adjustedFlavor) findStray(tables []*Table) error {
	for _, t := range f.options.ColumnTypes {
		named := lists.Filter(tables, func(table *Table) bool { return strings.EqualFold(t.Table, table.Name) })
		path := source.ColumnPath(f.source, t.Table, t.Column)
		if len(named) == 0 {
			return &strayError{path, fmt.Sprintf("source %q has no table %q", f.source, t.Table)}
		}
		if !slices.ContainsFunc(named, func(table *Table) bool { return resolve(t, table.Name, table.Fields) >= 0 }) {
			return &strayError{path, fmt.Sprintf("table %q has no column %q", t.Table, t.Column)}
		}
	}
	return nil
}

func (f *adjustedFlavor) Connect(ctx context.Context, watch func(pool.Dial) pool.Dial) (Conn, error) {
	c, err := f.Flavor.Connect(ctx, watch)
	if err != nil {
		return nil, err
	}
	return adjustedConn{c, f}, nil
}

// adjustedConn describes tables as its flavor reads them.
type adjustedConn struct {
	Conn
	flavor *adjustedFlavor
}

func (c adjustedConn) Fields(ctx context.Context, table string) ([]Field, error) {
	fields, err := c.Conn.Fields(ctx, table)
	c.flavor.adjustFields(table, fields)
	return fields, err
}

// Describe looks for strays only the first time, so that dropping a column does not put a source out of use.
func (c adjustedConn) Describe(ctx context.Context, known string) (Listing, error) {
	listing, err := c.Conn.Describe(ctx, known)
	if err != nil {
		return listing, err
	}
	f := c.flavor
	if stray := f.findStray(listing.Tables); stray != nil && !f.wasDescribed.Load() {
		if f.options.Warn == nil {
			return Listing{}, stray
		}
		f.options.Warn(stray)
	}
	f.wasDescribed.Store(true)
	for _, table := range listing.Tables {
		f.adjustTable(table)
	}
	return listing, nil
}

func (c adjustedConn) Check(ctx context.Context, connections int) ([]source.Finding, error) {
	findings, err := c.Conn.Check(ctx, connections)
	if err != nil {
		return nil, err
	}
	listing, err := c.Conn.Describe(ctx, "")
	if stray := c.flavor.findStray(listing.Tables); stray != nil && err == nil {
		findings = append(findings, source.Fail("Check the spelling, and that the role may read the column.", "%v", stray))
	}
	return findings, err
}
