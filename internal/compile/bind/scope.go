package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// level is one SELECT, which may be inside others.
type level struct {
	depth int
	// all is every relation that its FROM has named so far, whether or not it is visible. Errors use it for their hints.
	all           []*relation
	hasAggregates bool
	hoisted       map[*algebra.Column]*algebra.Expr // its aggregates that are written in subqueries, by the columns that stand for them
	subqueries    []boundSubquery
	windows       *windows
}

// relation is something in FROM that has columns.
type relation struct {
	name  string
	table *algebra.Table // if it is a table with no alias, and so can be named with its schema
	// written is the name by which its table was found, if that is in another case.
	written string
	fields  []field
	system  []field // found by name, but not part of the row
	whole   []field // its whole row, where a view sees other columns than the table now has
	// onlyQualified marks a table inside a join. A bare name finds its columns through the join, and t.name finds them here.
	onlyQualified bool
	unstarred     int  // how many of the last fields * leaves out
	isJoin        bool // it has no name, and only gathers the columns of a join
	isScalar      bool // its whole row is its one column
}

// field is a column as the query sees it. For a join's USING column, it is an expression over the two sides.
type field struct {
	name string
	expr *algebra.Expr
}

// scope is the relations that an expression can see, and what it may contain.
type scope struct {
	outer     *scope // of the query around this one
	level     *level
	relations []*relation
	ctes      *cte
	// clause names where the expression is, for errors, if aggregates are not allowed there.
	clause string
}

func newScope(outer *scope) *scope {
	s := &scope{outer: outer, level: &level{hoisted: map[*algebra.Column]*algebra.Expr{}}}
	if outer != nil {
		s.level.depth, s.ctes = outer.level.depth+1, outer.ctes
	}
	return s
}

// in returns the scope for a clause that allows no aggregates.
func (s scope) in(clause string) *scope {
	s.clause = clause
	return &s
}

// seeing returns the scope with other relations visible.
func (s scope) seeing(relations []*relation) *scope {
	s.relations = relations
	return &s
}

func (r *relation) find(name string, location int32) *algebra.Expr {
	var found *algebra.Expr
	for _, f := range append(slices.Clip(r.fields), r.system...) {
		if f.name != name {
			continue
		}
		if found != nil {
			failAt(location, pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
		}
		found = located(f.expr, location)
	}
	return found
}

func located(e *algebra.Expr, location int32) *algebra.Expr {
	moved := *e
	moved.Location = location
	return &moved
}

// ownColumn looks for an unqualified name in this query alone.
func (s *scope) ownColumn(name string, location int32) *algebra.Expr {
	visible := relation{}
	for _, r := range s.relations {
		if r.onlyQualified {
			continue
		}
		if e := r.find(name, location); e != nil {
			visible.fields = append(visible.fields, field{name, e})
		}
	}
	return visible.find(name, location)
}

// visibleFields returns the columns that an unqualified name may mean in this query alone.
func (s *scope) visibleFields() (fields []field) {
	for _, r := range s.relations {
		if !r.onlyQualified {
			fields = append(fields, r.fields...)
		}
	}
	return fields
}

// relation resolves the qualifier of a column or a star, or returns nil.
func (b *binder) relation(s *scope, qualifier []string, location int32) *relation {
	name := qualifier[len(qualifier)-1]
	if len(qualifier) > 3 {
		failAt(location, pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(qualifier, "."))
	}
	if len(qualifier) > 1 {
		table, _ := b.tableAt(dottedName(qualifier), location, len(qualifier)-1)
		return s.innermost(name, location, func(r *relation) bool { return table != nil && r.table == table })
	}
	if r := s.innermost(name, location, func(r *relation) bool { return r.name == name || r.table != nil && r.written == name }); r != nil {
		return r
	}
	return s.innermost(name, location, func(r *relation) bool {
		return r.table != nil && strings.EqualFold(r.name, name) && b.Catalog.IsCaseless(r.table) && b.quoting.isBare(location, 0)
	})
}

// innermost returns the matching relation of the nearest query that has one, or nil.
func (s *scope) innermost(name string, location int32, matches func(*relation) bool) *relation {
	for ; s != nil; s = s.outer {
		if at := slices.IndexFunc(s.relations, matches); at >= 0 {
			if slices.ContainsFunc(s.relations[at+1:], matches) {
				failAt(location, pgerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name)
			}
			return s.relations[at]
		}
	}
	return nil
}

func (b *binder) mustRelation(s *scope, qualifier []string, location int32) *relation {
	if r := b.relation(s, qualifier, location); r != nil {
		return r
	}
	name := qualifier[len(qualifier)-1]
	invalid := pgerr.New(pgerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name).At(location)
	missing := pgerr.New(pgerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name).At(location)
	for ; s != nil; s = s.outer {
		for _, r := range s.level.all {
			if r.name == name {
				fail(invalid.WithDetail(`There is an entry for table "%s", but it cannot be referenced from this part of the query.`, name))
			}
			if table := r.source(); r.table == nil && r.written == name || table != nil && table.Name == name {
				fail(invalid.WithHint(`Perhaps you meant to reference the table alias "%s".`, r.name))
			}
			if strings.EqualFold(r.name, name) {
				missing = missing.WithHint("Perhaps you meant %s, whose case differs.", algebra.QuoteName(r.name))
			}
		}
	}
	fail(missing)
	return nil
}

// source returns the table that a relation's first column comes from, or nil.
func (r *relation) source() *algebra.Table {
	if len(r.fields) == 0 || r.fields[0].expr.Op != algebra.ColumnRef {
		return nil
	}
	return r.fields[0].expr.Column.Table
}

func (b *binder) columnRef(s *scope, ref *pg.ColumnRef) *algebra.Expr {
	parts := names(ref.Fields)
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	if isStar(ref) {
		return b.wholeRow(b.mustRelation(s, qualifier, ref.Location), ref.Location)
	}
	if len(qualifier) > 0 {
		return b.qualifiedColumn(s, b.mustRelation(s, qualifier, ref.Location), ref)
	}
	for visible := s; visible != nil; visible = visible.outer {
		e := visible.ownColumn(name, ref.Location)
		if e == nil && b.ignoresCase { // An outer query's column must not take the name, as it would for PostgreSQL.
			e = b.caselessColumn(visible.visibleFields(), ref)
		}
		if e != nil {
			return e
		}
	}
	if r := s.relationCalled(name, ref.Location); r != nil {
		return b.wholeRow(r, ref.Location)
	}
	for visible := s; visible != nil; visible = visible.outer {
		if e := b.caselessColumn(visible.visibleFields(), ref); e != nil {
			return e
		}
	}
	if r := b.relation(s, parts, ref.Location); r != nil {
		return b.wholeRow(r, ref.Location)
	}
	fail(missingColumn(`"`+name+`"`, name, s.relations, ref.Location))
	return nil
}

// column looks for an unqualified name as it is spelled, from this query outwards.
func (s *scope) column(name string, location int32) *algebra.Expr {
	for ; s != nil; s = s.outer {
		if e := s.ownColumn(name, location); e != nil {
			return e
		}
	}
	return nil
}

func (s *scope) relationCalled(name string, location int32) *relation {
	return s.innermost(name, location, func(r *relation) bool { return r.name == name })
}

// qualifiedColumn binds r.name, which is a column or else the call name(r). To PostgreSQL t.Count is count(t) even if there is a
// column "Count". It stays so, unless the table's own name is one that PostgreSQL would not have found.
func (b *binder) qualifiedColumn(s *scope, r *relation, ref *pg.ColumnRef) *algebra.Expr {
	name := lastName(ref.Fields)
	if e := r.find(name, ref.Location); e != nil {
		return e
	}
	call := func() *algebra.Expr { return b.attributeCall(s, b.wholeRow(r, ref.Location), name, ref.Location) }
	var e *algebra.Expr
	switch {
	case b.fittingRef(r.fields, ref) == nil:
		e = call()
	case r.written == "" && b.takesRow(r, name):
		_ = attempt(func() { e = call() }) // If the call cannot stand here, the column is meant.
	}
	if e == nil {
		e = b.caselessColumn(r.fields, ref)
	}
	if e == nil {
		fail(missingColumn(r.name+"."+name, name, []*relation{r}, ref.Location))
	}
	return e
}

// takesRow reports whether a function can be called on a relation's row. Unlike binding the call, it adds nothing to the plan.
func (b *binder) takesRow(r *relation, function string) bool {
	call, _ := b.resolve(invocation{name: function, args: []*algebra.Expr{recordOf(r.starred(), algebra.Nowhere)}, location: algebra.Nowhere})
	return call != nil
}

var systemColumns = []string{"ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"}

func missingColumn(written, name string, relations []*relation, location int32) error {
	if slices.Contains(systemColumns, name) && slices.ContainsFunc(relations, func(r *relation) bool { return r.source() != nil }) {
		return pgerr.Unsupported("the system column %s", name).At(location)
	}
	missing := pgerr.New(pgerr.UndefinedColumn, "column %s does not exist", written).At(location)
	closest := min(3, len(name)/2) + 1
	for _, r := range relations {
		for _, f := range r.fields {
			if distance := editDistance(name, f.name); r.name != "" && distance < closest {
				closest = distance
				missing = missing.WithHint(`Perhaps you meant to reference the column "%s.%s".`, r.name, f.name)
			}
		}
	}
	return withCaseHint(missing, slices.Concat(lists.Map(relations, (*relation).starred)...), name)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

func (r *relation) starred() []field { return r.fields[:len(r.fields)-r.unstarred] }

// expandStar returns the columns that * or t.* stands for.
func (b *binder) expandStar(s *scope, ref *pg.ColumnRef) []field {
	var fields []field
	switch {
	case len(ref.Fields) > 1:
		fields = b.mustRelation(s, names(ref.Fields[:len(ref.Fields)-1]), ref.Location).starred()
	case len(s.relations) == 0:
		failAt(ref.Location, pgerr.SyntaxError, "SELECT * with no tables specified is not valid")
	default:
		for _, r := range s.relations {
			if !r.onlyQualified {
				fields = append(fields, r.starred()...)
			}
		}
	}
	return locatedFields(fields, ref.Location)
}

// locatedFields returns copies of some fields that point at a place in the statement.
func locatedFields(fields []field, location int32) []field {
	return lists.Map(fields, func(f field) field { return field{f.name, located(f.expr, location)} })
}
