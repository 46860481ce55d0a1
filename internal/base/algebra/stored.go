package algebra

import (
	"slices"
	"time"
)

// Stored is what a materialized view has besides its query.
type Stored struct {
	ID      string // tells it from another that has had its name
	Owner   string
	Readers []string // who have been granted it; an empty name is everyone
	Layout  string   // its key and its columns' types; a plan holds for every version that has the same
	Run     *Run     // nil if it is not populated
}

// Admits reports whether a user may read the view.
func (s *Stored) Admits(user string) bool {
	return user == s.Owner || slices.Contains(s.Readers, user) || slices.Contains(s.Readers, "")
}

// Run describes the rows that one refresh of a materialized view stored.
type Run struct {
	Volume, Checksum string    // where they are
	Refreshed        time.Time // when the query began
	Rows, Bytes      int64
	Widths           []int // of the columns, on average
	// Key has the positions of the columns that the rows are sorted by: ascending, with NULLs last, and text by its bytes.
	Key []int
	// Quantiles are the starts of some evenly spaced rows' keys, of the first field only. That has Distinct values.
	Quantiles [][]byte
	Distinct  int64
}

// Ranges divides rows among streams by the key of one column. Stream i has those from Bounds[i-1], and before Bounds[i].
type Ranges struct{ Bounds [][]byte }

// Ranges divides the run into parts of about equal size.
func (r *Run) Ranges(parts int) *Ranges {
	bounds := make([][]byte, parts-1)
	for i := range bounds {
		if len(r.Quantiles) > 0 {
			bounds[i] = r.Quantiles[(i+1)*len(r.Quantiles)/parts]
		}
	}
	return &Ranges{bounds}
}
