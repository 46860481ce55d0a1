package engine

import (
	"context"

	"pgsmj/algebra"
	"pgsmj/source"
	"pgsmj/source/stored"
	"pgsmj/value"
)

// localReader serves the scans of what pgsmj holds itself.
type localReader struct {
	rows   *Rows
	stored map[*algebra.Table]*stored.Reader
}

func (l localReader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	if view := l.stored[query.Tables[0]]; view != nil {
		return view.Scan(query, restrictions)
	}
	return localScan{l.rows, query}
}

func (localReader) Freshness() source.Freshness { return source.Freshness{} }

func (localReader) Close() {}

type localScan struct {
	rows  *Rows
	query *source.Query
}

func (s localScan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	attributes := make([]*algebra.Attribute, len(s.query.Columns))
	for i, c := range s.query.Columns {
		attributes[i] = c.Attribute
	}
	table := s.query.Tables[0]
	if table.IsSystem() {
		return s.rows.env.Catalog.Read(ctx, table, attributes, emit)
	}
	return table.Contents.Read(ctx, attributes, emit)
}
