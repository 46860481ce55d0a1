package window

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// Ranking is a function that depends only on the rows before the current one.
type Ranking uint8

// The rankings.
const (
	RowNumber Ranking = iota
	Rank
	DenseRank
)

// Rankings has the rankings by their names in SQL.
var Rankings = map[string]Ranking{"row_number": RowNumber, "rank": Rank, "dense_rank": DenseRank}

// Ranker adds a bigint column for each of Rankings to its input's. It holds no rows.
type Ranker struct {
	Input exec.Operator
	Keys
	Rankings []Ranking
}

func (op *Ranker) Open(s *exec.Scope) ([]exec.Stream, error) {
	keys := op.Keys
	if slices.Max(op.Rankings) == RowNumber {
		keys.Order = nil // It takes no notice of peers.
	}
	return s.Transform(op.Input, func(emit exec.Emit) (exec.Emit, error) {
		boundaries := newBoundaries(keys)
		results := value.NewBatch(slices.Repeat([]*value.Type{value.Int8}, len(op.Rankings)))
		var out value.Batch
		var current [DenseRank + 1]int64
		return func(b *value.Batch) error {
			results.Resize(b.Rows)
			for row, begins := range boundaries.of(b) {
				if begins == newPartition {
					clear(current[:])
				}
				current[RowNumber]++
				if begins != noBoundary {
					current[Rank] = current[RowNumber]
					current[DenseRank]++
				}
				for i, ranking := range op.Rankings {
					results.Columns[i].Ints[row] = current[ranking]
				}
			}
			out.Rows, out.Columns = b.Rows, append(append(out.Columns[:0], b.Columns...), results.Columns...)
			return emit(&out)
		}, nil
	})
}
