package sqlite

// SQLite gives a view's column a declared type only if it is a table's column. For the others, the type is worked out from the view's
// text, so that it does not depend on the rows. With price REAL and n INTEGER:
//
//	SELECT price * n, count(*), max(n), n || ' left', doc ->> 'a' FROM items UNION ALL SELECT 0, 0, 1.5, NULL, 1
//	       REAL       INTEGER   REAL    TEXT          unknown
//
// This file finds the columns that names refer to, and infer_expression.go has the rules for operators and functions. SQLite has
// accepted the text, so nothing here reports an error: what is not understood is unknown.

import (
	"fmt"
	"slices"
	"strings"
)

// output is a column of a table or a query.
type output struct {
	name, declaration string
	isMerged          bool // USING has made it one with an earlier column, so a bare star leaves it out
}

// relation is a table or a query under a name.
type relation struct {
	name    string
	outputs []output
}

// scope is the names that a part of a query can use.
type scope struct {
	outer      *scope
	with, from []relation
	// table returns the columns of a table or a view of the file.
	table func(name string) []output
}

// viewOutputs returns the columns of the query in a CREATE VIEW.
func viewOutputs(definition string, table func(name string) []output) []output {
	_, query := tokenize(definition).cut("AS")
	return (&scope{table: table}).query(query)
}

func (s *scope) nested() *scope { return &scope{outer: s, table: s.table} }

var setOperators = []string{"UNION", "INTERSECT", "EXCEPT"}

func isQuery(ts tokens) bool { return ts.at(0).is("SELECT", "VALUES", "WITH") }

func (s *scope) query(ts tokens) []output {
	s = s.nested()
	start := ts.index("SELECT", "VALUES")
	for _, definition := range ts[:start].split("WITH", "RECURSIVE", ",") {
		s.addCommonTable(definition)
	}
	var branches [][]output
	for _, branch := range ts[start:].split(setOperators...) {
		keyword := branch.index("SELECT", "VALUES")
		if branch.at(keyword).is("VALUES") {
			branches = append(branches, s.values(branch.from(keyword+1)))
		} else {
			branches = append(branches, s.nested().selection(branch.from(keyword+1)))
		}
	}
	return unite(branches)
}

// unite returns the columns that hold the rows of all branches.
func unite(branches [][]output) (united []output) {
	for i, branch := range branches {
		if i == 0 {
			united = branch
		} else if len(branch) != len(united) {
			return nil
		}
		for at, c := range branch {
			united[at].declaration = common(united[at].declaration, c.declaration)
		}
	}
	return united
}

// addCommonTable takes "name (columns) AS (query)".
func (s *scope) addCommonTable(definition tokens) {
	name, body := definition[0].text, definition.last().inner
	outputsOf := func(query tokens) []output {
		outputs := s.query(query)
		for i, alias := range definition.at(1).inner.split(",") {
			if i < len(outputs) {
				outputs[i].name = alias[0].text
			}
		}
		return outputs
	}
	isNamed := func(t token) bool { return t.isName() && strings.EqualFold(t.text, name) }
	first, rest := body.cut(setOperators...)
	if !slices.ContainsFunc(rest, isNamed) {
		s.with = append(s.with, relation{name, outputsOf(body)})
		return
	}
	// A recursive query starts with the types of its first branch, and each round may widen them.
	s.with = append(s.with, relation{name, outputsOf(first)})
	const maxRounds = 4
	for range maxRounds {
		own, widened := &s.with[len(s.with)-1], outputsOf(body)
		if slices.Equal(widened, own.outputs) {
			return
		}
		own.outputs = widened
	}
}

func (s *scope) values(rows tokens) []output {
	var branches [][]output
	for _, row := range rows.split(",") {
		var outputs []output
		for i, e := range row[0].inner.split(",") {
			outputs = append(outputs, output{name: fmt.Sprint("column", i+1), declaration: s.expression(e)})
		}
		branches = append(branches, outputs)
	}
	return unite(branches)
}

// selection takes what follows SELECT.
func (s *scope) selection(ts tokens) (outputs []output) {
	if ts.at(0).is("DISTINCT", "ALL") {
		ts = ts[1:]
	}
	ts, _ = ts.cut("WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", ";")
	list, from := ts.cut("FROM")
	s.addJoins(from)
	for _, item := range list.split(",") {
		if item.last().is("*") {
			outputs = append(outputs, s.star(item.at(len(item)-3).text)...)
			continue
		}
		e, name := withoutAlias(item)
		outputs = append(outputs, output{name: name, declaration: s.expression(e)})
	}
	return outputs
}

// withoutAlias returns an item's expression and its name.
func withoutAlias(item tokens) (e tokens, name string) {
	last, before := item.last(), item.at(len(item)-2)
	switch {
	case before.is("AS"):
		return item[:len(item)-2], last.text
	case last.isName() && before.endsOperand() && !last.is("ISNULL", "NOTNULL"):
		return item[:len(item)-1], last.text
	}
	e, _ = item.cut("COLLATE")
	if isReference(e) {
		name = e.last().text
	}
	return item, name
}

// star returns the columns of the relation of some name, or of all.
func (s *scope) star(name string) (outputs []output) {
	for _, r := range s.from {
		for _, c := range r.outputs {
			if name == "" && !c.isMerged || name != "" && strings.EqualFold(name, r.name) {
				outputs = append(outputs, output{name: c.name, declaration: c.declaration})
			}
		}
	}
	return outputs
}

func (s *scope) addJoins(from tokens) {
	isNatural := false
	for _, item := range from.split(",", "JOIN") {
		end := len(item)
		for end > 1 && item[end-1].is("NATURAL", "LEFT", "RIGHT", "FULL", "OUTER", "INNER", "CROSS") {
			end--
		}
		source, _ := item[:end].cut("ON", "USING", "INDEXED", "NOT")
		_, using := item.cut("USING")
		earlier, first := s.star(""), len(s.from)
		s.addSource(source)
		for _, r := range s.from[first:] {
			for i, c := range r.outputs {
				isListed := slices.ContainsFunc(using.at(0).inner, func(t token) bool { return strings.EqualFold(t.text, c.name) })
				_, isShared := find(earlier, c.name)
				r.outputs[i].isMerged = c.isMerged || isListed || isNatural && isShared
			}
		}
		isNatural = item[end:].has("NATURAL")
	}
}

// addSource takes a table, a function's call, a query or some joins, and any alias.
func (s *scope) addSource(source tokens) {
	if source.at(1).is(".") { // The schema can only be main.
		source = source[2:]
	}
	first := source.at(0)
	r := relation{name: first.text}
	if len(source) > 1 && source.last().isName() {
		r.name = source.last().text
	}
	switch {
	case isQuery(first.inner):
		r.outputs = s.query(first.inner)
	case first.kind == parenthesized:
		s.addJoins(first.inner)
	default:
		r.outputs = slices.Clone(s.named(first.text))
	}
	s.from = append(s.from, r)
}

// named returns the columns of a common table expression, or else of a table.
func (s *scope) named(name string) []output {
	for level := s; level != nil; level = level.outer {
		for _, r := range level.with {
			if strings.EqualFold(r.name, name) {
				return r.outputs
			}
		}
	}
	return s.table(name)
}

func isReference(e tokens) bool {
	for i, t := range e {
		if i%2 == 0 && !t.isName() || i%2 == 1 && !t.is(".") {
			return false
		}
	}
	return len(e)%2 == 1
}

// column returns the declaration of the column of some name. The qualifier may be empty.
func (s *scope) column(qualifier, name string) (declaration string, found bool) {
	for level := s; level != nil; level = level.outer {
		if c, found := find(level.star(qualifier), name); found {
			return c.declaration, true
		}
		if slices.ContainsFunc(level.from, func(r relation) bool { return r.name != "" && r.outputs == nil }) {
			return unknown, true // It may be that one's.
		}
	}
	return unknown, false
}

func find(outputs []output, name string) (output, bool) {
	at := slices.IndexFunc(outputs, func(c output) bool { return strings.EqualFold(c.name, name) })
	if at < 0 {
		return output{}, false
	}
	return outputs[at], true
}
