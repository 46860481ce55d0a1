package bind

import (
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
)

// repetition is SQL that grows: head, n times opening, middle, n times closing.
type repetition struct{ head, opening, middle, closing string }

func (r repetition) times(n int) string {
	return r.head + strings.Repeat(r.opening, n) + r.middle + strings.Repeat(r.closing, n)
}

var deepeningSQL = map[string]repetition{
	"sum":                 {"select 1", "+1", "", ""},
	"concatenation":       {"select a", " || t.b", "", ""},
	"qualified operator":  {"select 1", " operator(pg_catalog.+) 1", "", ""},
	"cast":                {"select 1", "::int", "", ""},
	"collate":             {"select a", ` collate "C"`, "", ""},
	"is null":             {"select 1", " is null", "", ""},
	"isnull":              {"select 1", " isnull", "", ""},
	"in":                  {"select 1", " in (1, 2)", "", ""},
	"any":                 {"select 1", " = any(a)", "", ""},
	"at time zone":        {"select a", " at time zone 'UTC'", "", ""},
	"between":             {"select 1", " between 1 and 2 isnull", "", ""},
	"not":                 {"select ", "not ", "true", ""},
	"minus":               {"select ", "- ", "a", ""},
	"union":               {"select 1, 2", " union all select 1, 2 where a = 1 and b = 2", "", ""},
	"join":                {"select from t", " join t on a = b and c = d", "", ""},
	"nested join":         {"select from t", " join t", "", " on true"},
	"parentheses":         {"select ", "(", "1", ")"},
	"calls":               {"select ", "f(1, ", "1", ")"},
	"arrays":              {"select array", "[", "1", "]"},
	"subscripts":          {"select ", "a[", "1", "]"},
	"subqueries":          {"select ", "(select ", "1", ")"},
	"case":                {"select ", "case when a then 1 else ", "1", " end"},
	"keywords as fields":  {"select 1", " + t.or + t./**/and", "", ""},
	"keywords as labels":  {"select 1", " case union select 1 union select 1 end union select 1", "", ""},
	"chain of cases":      {"select 1", " + case when a then 1 end", "", ""},
	"in second statement": {"select 1; select 1", "+1", "; select 1", ""},
}

func TestDeepSQLIsRefused(t *testing.T) {
	for name, shape := range deepeningSQL {
		t.Run(name, func(t *testing.T) {
			if _, err := Parse(shape.times(1000)); err != nil {
				t.Errorf("1,000 levels: %v", err)
			}
			if err := checkDepth(shape.times(maxDepth + 1)); !pgerr.Is(err, pgerr.StatementTooComplex) {
				t.Errorf("%d levels: got %v", maxDepth+1, err)
			}
		})
	}
}

func TestDepthAddsUpAcrossBrackets(t *testing.T) {
	chain := strings.Repeat("+1", 1000)
	for _, shape := range []repetition{{"select 1", chain, "", ""}, {"select ", "(", "1", chain + ")"}} {
		if _, err := Parse(shape.times(100)); !pgerr.Is(err, pgerr.StatementTooComplex) {
			t.Errorf("got %v", err)
		}
	}
}
