package postgres

import (
	"context"
	_ "embed" // for stampSQL
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

//go:embed stamp.sql
var stampSQL string

//go:embed versions.sql
var versionsSQL string

const (
	// inCatalog starts a transaction in which the source writes every name of its own with its schema.
	inCatalog = "BEGIN READ ONLY; SET LOCAL search_path = pg_catalog; SET LOCAL jit = off;"
	// New row estimates alone are worth a reading only so often that it takes this fraction of the time. One that is
	// quicker than cheapReading is always made.
	estimatesDuty = 0.02
	cheapReading  = 250 * time.Millisecond
)

// stamp says which state of a source's catalog has been read. Its exported fields are stampSQL's document.
type stamp struct {
	Snapshot string
	// Definitions is a digest of what any table's description may depend on: types, functions, schemas and roles. Buckets has one of
	// the pg_class rows in each bucket. Rest covers all else, but for what is inside the tables of a Large catalog.
	Definitions, Rest string
	Buckets           map[int]int64
	Estimates         float64
	Tables, Columns   int
	Large             bool

	readAt time.Time
	took   time.Duration
}

// stampQuery asks for a stamp that is later than another. The columns of rowTypeTables count as definitions.
func stampQuery(last stamp, rowTypeTables []value.OID) catalogQuery {
	return catalogQuery{
		settings: "SET LOCAL enable_sort = off;", // The server cannot tell that the buckets are few.
		sql:      fmt.Sprintf(stampSQL, literal(last.Snapshot), oidArray(rowTypeTables), wholeTables, wholeColumns, bucketCount),
	}
}

// next returns the stamp that stampQuery has found after last.
func (last stamp) next(document string) (stamp, error) {
	var now stamp
	err := json.Unmarshal([]byte(document), &now)
	if now.Snapshot == last.Snapshot {
		now = last
	}
	now.readAt = time.Now()
	return now, err
}

func (s *Source) stampNow(ctx context.Context, rowTypeTables []value.OID) (stamp, error) {
	results, err := s.readCatalog(ctx, stampQuery(s.stamp, rowTypeTables))
	if err != nil {
		return stamp{}, err
	}
	return s.stamp.next(results[0][0])
}

// isOutdatedBy reports whether the catalog should be read again.
func (last stamp) isOutdatedBy(now stamp) bool {
	due := last.took < cheapReading || last.took.Seconds() < estimatesDuty*time.Since(last.readAt).Seconds()
	return now.Definitions != last.Definitions || now.Rest != last.Rest || !maps.Equal(now.Buckets, last.Buckets) ||
		now.Estimates != last.Estimates && due
}

// Versions implements catalog.Versioned.
func (s *Source) Versions(ctx context.Context, names []string) ([]string, error) {
	rows, err := s.ask(ctx, fmt.Sprintf(versionsSQL, literals(names)))
	return lists.Map(rows, func(row []string) string { return row[0] }), err
}

// viewDefinition asks for a view's query. That locks the tables in it, so it is not done for all views at once.
func (s *Source) viewDefinition(ctx context.Context, name string, pretty bool) (string, error) {
	rows, err := s.ask(ctx, fmt.Sprintf("SELECT pg_get_viewdef(to_regclass(%s), %t)", literal(name), pretty))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}
