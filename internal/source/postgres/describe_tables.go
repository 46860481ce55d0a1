package postgres

import (
	"context"
	_ "embed" // for tablesSQL
	"fmt"
	"regexp"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

//go:embed describe_tables.sql
var tablesSQL string

// tablesQuery describes the relations that meet a condition on pg_class c, with their versions or without.
func tablesQuery(condition string, versions bool) catalogQuery {
	return catalogQuery{settings: byIndex, sql: fmt.Sprintf(tablesSQL, condition, versions, partsSQL)}
}

// indexHeading matches CREATE INDEX up to USING, which a quoted name may hold too.
var indexHeading = regexp.MustCompile(`^(?:[^"]|"[^"]*")*? USING `)

func (l *loader) table(info *tableInfo) *algebra.Table {
	table := &algebra.Table{
		Source: l.source.name, RemoteSchema: info.Schema, RemoteOID: info.OID, Name: info.Name,
		Rows: info.Rows, Bytes: info.Pages * pageSize,
		Partitioned: info.Kind == "p",
		Inherited:   info.Parent && info.Kind != "p",
		Lockable:    info.Selectable && (info.Kind == "r" || info.Kind == "p"),
		Plain:       info.Selectable && info.Heap && !info.Secured,
		Splittable:  l.splittable(info),
		RemoteKind:  info.Kind, Secured: info.Secured,
		Standalone: (info.Kind == "r" || info.Kind == "m") && !info.Parent && !info.Secured,

		IsView: info.Kind == "v", IsPartition: info.Partition,
		Analyzed: info.Analyzed, Forbidden: !info.Selectable, Hidden: !info.Visible, Comment: info.Comment,
		Constraints: info.Constraints,
	}
	if table.Rows <= 0 && (table.Bytes > 0 || !table.Analyzed) {
		table.Rows, table.Analyzed = source.UnknownRows, false
	}
	if source := l.source; table.IsView {
		table.Definition = func(ctx context.Context, pretty bool) (string, error) {
			return source.viewDefinition(ctx, tableName(table), pretty)
		}
	}
	for _, index := range info.Indexes {
		table.Indexes = append(table.Indexes, l.index(&index))
	}
	for _, column := range info.Columns {
		a := l.attribute(&column, table.Rows)
		table.Attributes = append(table.Attributes, a)
		if slices.Contains(info.PrimaryKey, a.Number) {
			table.PrimaryKey = append(table.PrimaryKey, a)
		}
	}
	return table
}

// splittable reports whether several connections can read a table's pages under one snapshot.
func (l *loader) splittable(info *tableInfo) bool {
	switch {
	case slices.Contains(l.info.Extensions, "citus"): // Its rows may be on other servers, which an exported snapshot does not reach.
		return false
	case slices.Contains(l.info.Extensions, "timescaledb") && (info.Parent || info.Child): // A compressed chunk has no ctid.
		return false
	}
	return info.Selectable && info.Heap && l.info.CanExport && l.info.Version >= tidRangeVersion
}

func (l *loader) index(info *indexInfo) *algebra.Index {
	index := info.Index
	index.Definition = indexHeading.ReplaceAllString(index.Definition, "USING ")
	index.Pretty = indexHeading.ReplaceAllString(index.Pretty, "USING ")
	for _, column := range info.Stored {
		index.Attributes = append(index.Attributes, l.attribute(&column, index.Rows))
	}
	return &index
}

func (l *loader) attribute(column *columnInfo, rows float64) *algebra.Attribute {
	base, typmod := l.baseOf(column.Type, column.Typmod)
	a := &algebra.Attribute{
		Name: column.Name, Number: column.Number, Type: l.typeOf(base), Typmod: typmod, NotNull: column.NotNull,
		RemoteType: base, Collation: l.collations[column.Collation],
		Distinct: column.Distinct, NullFraction: column.Nulls, Width: column.Width, Frequent: column.Frequent,

		Default: column.Default, PrettyDefault: column.PrettyDefault, Comment: column.Comment, Sequence: column.Sequence,
		Identity: (column.Identity + "\x00")[0], Generated: (column.Generated + "\x00")[0],
	}
	if base != column.Type {
		a.Domain = l.typeOf(column.Type)
	}
	if a.Distinct < 0 { // a fraction of the rows
		a.Distinct *= -rows
	}
	if column.Collation == defaultOID {
		a.RemoteCollation = l.dialect.defaultCollation
	} else if a.Collation != nil {
		a.RemoteCollation = a.Collation.Spec
	}
	return a
}
