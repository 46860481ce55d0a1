package querygen

import (
	"strings"
	"testing"

	"pgsmj/internal/compile/bind"
)

func TestQueriesParseAndRepeat(t *testing.T) {
	schema, again := NewSchema(1), NewSchema(1)
	for number := range 300 {
		query := schema.Query(number, nil)
		if _, err := bind.Parse(query.Session + query.Tuning + query.SQL); err != nil {
			t.Fatalf("%s: %v", query.SQL, err)
		}
		if repeated := again.Query(number, nil); repeated.SQL != query.SQL {
			t.Fatalf("query %d was\n%s\nand then\n%s", number, query.SQL, repeated.SQL)
		}
	}
}

func TestFeaturesCanBeLeftOut(t *testing.T) {
	without, err := ParseFeatures("recursive,")
	if err != nil {
		t.Fatal(err)
	}
	schema := NewSchema(2)
	for number := range 300 {
		if query := schema.Query(number, without); strings.Contains(query.SQL, "RECURSIVE") {
			t.Fatal(query.SQL)
		}
	}
	if _, err := ParseFeatures("recursion"); err == nil {
		t.Error("an unknown feature was accepted")
	}
}

func TestShrinkKeepsTheFailure(t *testing.T) {
	fails := func(query Query) bool { return strings.Contains(query.SQL, " JOIN ") }
	schema := NewSchema(3)
	before, after := 0, 0
	for number := range 10 {
		query := schema.Query(number, nil)
		if !fails(query) {
			continue
		}
		shrunk := schema.Shrink(query, fails)
		if !fails(shrunk) {
			t.Errorf("query %d became %s", number, shrunk.SQL)
		}
		before += query.size()
		after += shrunk.size()
	}
	if after*2 >= before {
		t.Errorf("%d bytes of queries shrank only to %d", before, after)
	}
}
