package postgres

import (
	"context"
	"encoding/json"

	"pgsmj/internal/source"
)

const estimatePreamble = "BEGIN READ ONLY; SET LOCAL lock_timeout = '20ms'; SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off;" +
	catalogFirst

// Estimate implements source.Dialect. The source's planner has histograms, sees through views, and knows how far a table has
// grown since it was analyzed.
func (s *Source) Estimate(ctx context.Context, queries []*source.Query) []float64 {
	estimates, script := make([]float64, len(queries)), estimatePreamble
	for _, query := range queries {
		script += "EXPLAIN (FORMAT json) " + query.SQL + ";"
	}
	ctx, cancel := context.WithTimeout(ctx, source.EstimateTimeout)
	defer cancel()
	c, err := s.pool.Take(ctx)
	if err != nil {
		return estimates
	}
	defer s.pool.Put(c)
	got, _ := c.exchange(ctx, script+"ROLLBACK") // Whatever is wrong, running the query will report it.
	for i, row := range got.rows {
		var explained [1]struct {
			Plan struct {
				Rows float64 `json:"Plan Rows"`
			}
		}
		if json.Unmarshal([]byte(row[0]), &explained) == nil {
			estimates[i] = explained[0].Plan.Rows
		}
	}
	return estimates
}
