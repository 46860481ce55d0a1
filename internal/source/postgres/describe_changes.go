package postgres

import (
	"context"
	_ "embed" // for stampSQL
	"fmt"
	"time"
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

// stamp says which state of a source's catalog has been read.
type stamp struct {
	snapshot, structure, estimates string
	readAt                         time.Time
	took                           time.Duration
}

// stampNow returns the present stamp, and whether the catalog should be read again.
func (last stamp) stampNow(ctx context.Context, c *conn) (now stamp, changed bool, err error) {
	got, err := c.exchange(ctx, inCatalog+fmt.Sprintf(stampSQL, literal(last.snapshot)))
	if err != nil {
		return last, false, err
	}
	now = stamp{snapshot: got.rows[0][0], structure: got.rows[0][1], estimates: got.rows[0][2], readAt: time.Now()}
	due := last.took < cheapReading || last.took.Seconds() < estimatesDuty*time.Since(last.readAt).Seconds()
	if now.snapshot != last.snapshot && (now.structure != last.structure || now.estimates != last.estimates && due) {
		return now, true, nil
	}
	if now.estimates == last.estimates {
		last.snapshot = now.snapshot
	}
	return last, false, nil
}

// Versions implements catalog.Versioned.
func (s *Source) Versions(ctx context.Context, names []string) (versions []string, err error) {
	err = s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, inCatalog+fmt.Sprintf(versionsSQL, literals(names)))
		if err != nil {
			return err
		}
		for _, row := range got.rows {
			versions = append(versions, row[0])
		}
		return nil
	})
	return versions, s.translate(ctx, err)
}

// viewDefinition asks for a view's query. That locks the tables in it, so it is not done for all views at once.
func (s *Source) viewDefinition(ctx context.Context, name string, pretty bool) (definition string, err error) {
	err = s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, fmt.Sprintf("%sSELECT pg_get_viewdef(to_regclass(%s), %t)", inCatalog, literal(name), pretty))
		if err == nil {
			definition = got.rows[0][0]
		}
		return err
	})
	return definition, s.translate(ctx, err)
}
