package source

import (
	"context"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source/pool"
)

// ScanFunc is a Scanner of tables that need no connection, lock or snapshot. It emits the query's Columns of all its table's rows.
type ScanFunc func(ctx context.Context, query *Query, emit func(*value.Batch) error) error

// Connect implements Scanner.
func (f ScanFunc) Connect(context.Context, pool.Slot) (Snapshot, error) {
	return funcReader{f}, nil
}

// funcReader is a ScanFunc's Snapshot and Reader.
type funcReader struct{ scan ScanFunc }

func (r funcReader) Open(context.Context, Statement) (Reader, error) { return r, nil }
func (r funcReader) Scan(query *Query, _ []Restriction) Scan         { return funcScan{r.scan, query} }
func (funcReader) Freshness() Freshness                              { return Freshness{} }
func (funcReader) Close()                                            {}

type funcScan struct {
	scan  ScanFunc
	query *Query
}

func (s funcScan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	return s.scan(ctx, s.query, emit)
}
