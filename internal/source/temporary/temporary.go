// Package temporary holds the rows of temporary tables, and is both their source and their sink.
//
// A table is the first so many records of a log. Adding rows makes a new version with a longer stretch of the same log. So a query
// keeps the rows that it started with, and rolling back is going back to an earlier version.
package temporary

import (
	"context"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// Version is a table's rows at one moment. It is the table's algebra.Contents.
type Version struct {
	Types []*value.Type
	Log   *spillstore.Log // nil until there is a row
	Rows  int64
}

// Source scans temporary tables.
var Source source.Scanner = source.ScanFunc(func(ctx context.Context, query *source.Query, emit func(*value.Batch) error) error {
	return query.Tables[0].Contents.Read(ctx, query.Attributes(), emit)
})

// Read implements algebra.Contents.
func (v Version) Read(ctx context.Context, attributes []*algebra.Attribute, emit func(*value.Batch) error) error {
	reader, unpacker, out := v.Log.Reader(), value.NewUnpacker(v.Types), new(value.Batch)
	for _, a := range attributes {
		out.Columns = append(out.Columns, unpacker.Batch.Columns[a.Number-1])
	}
	for n := range v.Rows {
		record, err := reader.Record(n)
		if err != nil {
			return err
		}
		unpacker.Add(record)
		if !unpacker.Full() && n < v.Rows-1 {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		out.Rows = unpacker.Trimmed().Rows
		if err := emit(out); err != nil {
			return err
		}
		unpacker.Reset()
	}
	return nil
}
