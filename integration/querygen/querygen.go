// Package querygen makes random schemas, and random queries over them that have exactly one right answer.
//
// PostgreSQL's own plans may differ in four ways, and each is removed by construction, so that answers can be
// compared byte for byte:
//
//   - Ties. Whatever depends on position (LIMIT, DISTINCT ON, ROWS frames, ordered aggregates) is ordered by all that
//     it returns, so that tied rows cannot be told apart.
//   - Float sums. Only small whole numbers are added.
//   - Which of two equal values, such as 1.0 and 1.00, is picked. It is respelled, before the pick or after it. Where
//     nothing is picked, values keep their spellings, and conditions may tell them apart.
//   - Whether an error is reached. An expression that can fail is guarded, or else computed for exactly the rows of the result.
package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// Feature is a part of SQL that can be left out of queries.
type Feature string

const (
	arrays       Feature = "array"
	collations   Feature = "collation"
	ctes         Feature = "cte"
	distinctOn   Feature = "distincton"
	enums        Feature = "enum"
	failures     Feature = "failure"
	functions    Feature = "function"
	groupingSets Feature = "groupingsets"
	jsonValues   Feature = "jsonb"
	largeTables  Feature = "large"
	laterals     Feature = "lateral"
	orderedAggs  Feature = "orderedagg"
	recursion    Feature = "recursive"
	rowValues    Feature = "row"
	setOps       Feature = "setop"
	setReturning Feature = "srf"
	subqueries   Feature = "subquery"
	twins        Feature = "twin"
	withTies     Feature = "ties"
	valuesLists  Feature = "values"
	windows      Feature = "window"
)

var features = []Feature{
	arrays, collations, ctes, distinctOn, enums, failures, functions, groupingSets, jsonValues, largeTables, laterals, orderedAggs,
	recursion, rowValues, setOps, setReturning, subqueries, twins, withTies, valuesLists, windows,
}

// ParseFeatures reads a list of names divided by commas.
func ParseFeatures(list string) (parsed []Feature, err error) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		if !slices.Contains(features, Feature(name)) {
			return nil, fmt.Errorf("%q is not one of the features %v", name, features)
		}
		parsed = append(parsed, Feature(name))
	}
	return parsed, nil
}

// Query is a statement and the session to run it in.
type Query struct {
	SQL     string
	Ordered bool   // the rows have only one right order
	Session string // SET statements that affect the answer
	Tuning  string // SET statements for pgsmj, which must not
	Binary  bool   // the rows are to be asked for in binary
	Failure string // the SQLSTATE that it may fail with, as the data decides; empty if it cannot fail

	number  int
	without []Feature
	zeroed  []uint64
	rolled  []uint64
}

// Query returns the query with that number, which is the same whenever the seed and the features are.
func (s *Schema) Query(number int, without []Feature) Query { return s.generate(number, without, nil) }

// Shrink returns the simplest form of a query that it can find for which fails holds.
func (s *Schema) Shrink(query Query, fails func(Query) bool) Query {
	for before := 0; before != query.size(); {
		before = query.size()
		// Last to first: a node's clauses go before the relations that they depend on.
		for _, roll := range slices.Backward(query.rolled) {
			simpler := s.generate(query.number, query.without, append(slices.Clip(query.zeroed), roll))
			if simpler.size() < query.size() && fails(simpler) {
				query = simpler
			}
		}
	}
	return query
}

func (q Query) size() int { return len(q.SQL) + len(q.Session) + len(q.Tuning) }

// generator writes one query.
type generator struct {
	dice
	schema  *Schema
	without []Feature
	names   int
	// isLarge says that the query may read the large tables, and largeIsFree that it has not yet.
	isLarge, largeIsFree bool
}

func (s *Schema) generate(number int, without []Feature, zeroed []uint64) Query {
	g := &generator{dice: dice{state: mix(s.seed) ^ mix(^uint64(number)), zeroed: zeroed}, schema: s, without: without}
	g.isLarge = g.tries(largeTables, 8)
	g.largeIsFree = g.isLarge
	query := Query{number: number, without: without, zeroed: zeroed, Tuning: g.tuning(), Binary: g.chance(25)}
	if zone := pick(g, "America/New_York", "Asia/Kolkata", "Pacific/Chatham"); g.chance(15) {
		query.Session = "SET TimeZone = '" + zone + "';"
	}
	result := g.query(scope{nesting: pick(g, 0, 1, 1, 1, 2, 2, 3), runs: 1}, demand{})
	switch {
	case g.chance(15): // A query around a pitfall often drops the rows that would show a fault.
		query.SQL = "SELECT * FROM " + g.alias(g.pitfall(), nil).sql
	case g.tries(failures, 6):
		query.SQL, query.Failure = g.failing(result)
	default:
		query.SQL, query.Ordered = result.sql, result.ordered
	}
	query.rolled = g.rolled
	return query
}

func (g *generator) tuning() (script string) {
	set := func(percent int, name string, values ...string) {
		if value := pick(g, values...); g.chance(percent) {
			script += "SET pgsmj." + name + " = " + value + ";"
		}
	}
	set(45, "pushdown", "off")
	set(50, "join_method", "merge")
	set(25, "broadcast_threshold", "0", "1")
	set(50, "workers", "1", "2", "3", "5")
	spilling := 12 // rarely, since it opens a store on disk
	if g.isLarge {
		spilling = 40 // which divides a large table into dozens of runs
	}
	set(spilling, "force_spill", "on")
	set(25, "sort_fan_in", "2", "3")
	set(25, "background_merge", "off")
	set(25, "spill_compression", "on")
	return script
}

func (g *generator) has(feature Feature) bool { return !slices.Contains(g.without, feature) }

// tries is chance for something that needs a feature.
func (g *generator) tries(feature Feature, percent int) bool {
	return g.chance(percent) && g.has(feature)
}

// name returns an identifier that the query has not used.
func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}
