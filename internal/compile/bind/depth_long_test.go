//go:build !serverless

package bind

import (
	"sort"
	"testing"
)

func TestDeepestAcceptedSQLParses(t *testing.T) {
	for _, shape := range []repetition{
		deepeningSQL["sum"],
		deepeningSQL["subqueries"],
		{"select ", "(select order by a or b and ", "1", ")"},
		{"select ", "json_object('k': a or b and ", "1", ")"},
	} {
		refused := sort.Search(maxDepth+1, func(n int) bool { return checkDepth(shape.times(n)) != nil })
		if _, err := Parse(shape.times(refused - 1)); err != nil {
			t.Errorf("%d of %q: %v", refused-1, shape.opening, err)
		}
	}
}

func TestFlatSQLParses(t *testing.T) {
	for name, sql := range map[string]string{
		"in list":    repetition{"select 1 in (0", ", -1", ")", ""}.times(100_000),
		"values":     repetition{"values (0)", ", (1)", "", ""}.times(100_000),
		"or":         repetition{"select a = 0", " or (a = 1)", "", ""}.times(10_000),
		"and":        repetition{"select a = 0", " and a not between 1 and 2", "", ""}.times(10_000),
		"case":       repetition{"select case", " when a = 1 then b + 1", " end", ""}.times(5000),
		"statements": repetition{"", "select 1 + 1 union select 2;", "", ""}.times(5000),
		"string":     repetition{"select '", "(+", "'", ""}.times(10_000),
	} {
		if _, err := Parse(sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
