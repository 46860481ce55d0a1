package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// fromItem is a bound element of FROM.
type fromItem struct {
	node algebra.Node
	// relations is what it makes visible. The last has its columns.
	relations []*relation
}

func (item fromItem) fields() []field { return item.relations[len(item.relations)-1].fields }

func fieldNames(fields []field) []string {
	return lists.Map(fields, func(f field) string { return f.name })
}

// from binds a FROM list, and makes its relations visible in s.
func (b *binder) from(s *scope, list []*pg.Node) algebra.Node {
	node := algebra.OneRow()
	for i, element := range list {
		item := b.fromItem(s, element)
		checkNames(s.relations, item.relations)
		s.relations = append(s.relations, item.relations...)
		if i == 0 {
			node = item.node
		} else {
			node = newJoin(node, item.node)
		}
	}
	return node
}

// fromItem binds one element. The relations visible in s are those to its left, which only LATERAL may use.
func (b *binder) fromItem(s *scope, element *pg.Node) fromItem {
	switch n := element.Node.(type) {
	case *pg.Node_RangeVar:
		return b.table(s, n.RangeVar)
	case *pg.Node_RangeSubselect:
		return b.derivedTable(s, n.RangeSubselect)
	case *pg.Node_JoinExpr:
		return b.join(s, n.JoinExpr)
	case *pg.Node_RangeFunction:
		return b.functionTable(s, n.RangeFunction)
	case *pg.Node_RangeTableSample:
		return b.sampledTable(s, n.RangeTableSample)
	}
	unsupported(algebra.Nowhere, "XMLTABLE and JSON_TABLE")
	return fromItem{}
}

// newJoin returns the cross join of two elements of FROM.
func newJoin(left, right algebra.Node) *algebra.Join {
	outer := algebra.OuterColumns(right)
	return &algebra.Join{Left: left, Right: right, Lateral: len(outer) > 0 && len(outer.Filter(left.Columns())) > 0}
}

func (b *binder) table(s *scope, ref *pg.RangeVar) fromItem {
	b.countRelation()
	if c := s.ctes.find(ref); c != nil {
		return b.cteTable(s, c, ref)
	}
	table, err := b.namedTable(ref)
	check(err, ref.Location)
	b.guardTable(table)
	b.noteCaseless(table)
	b.readsCatalog = b.readsCatalog || table.IsSystem()
	if table.Stored != nil && !slices.Contains(b.stored, table) {
		b.stored = append(b.stored, table)
	}
	scan := &algebra.Scan{Table: table, Alias: cmp.Or(ref.Alias.GetAliasname(), table.Name), Only: !ref.Inh}
	columnNames := lists.Map(table.Attributes, func(a *algebra.Attribute) string { return a.Name })
	scan.Output = lists.Map(table.Attributes, func(a *algebra.Attribute) *algebra.Column { return columnOf(table, a) })
	node, columns := algebra.Node(scan), scan.Output
	switch {
	case b.views.draft != nil:
		b.noteScan(scan, ref)
	case table.View != nil && table.Stored == nil:
		query := b.expandView(table)
		node, columns = query.Root, query.Output
	case table.Shards != nil:
		node = b.expandShards(scan)
	}
	var item fromItem
	if len(b.views.open) > 0 {
		item = b.itemInView(s, node, table, columns, scan.Alias, ref.Alias)
	} else {
		item = b.newItem(s, node, columns, columnNames, scan.Alias, ref.Alias)
	}
	if ref.Relname != table.Name {
		item.relations[0].written = ref.Relname
	}
	if ref.Alias == nil {
		item.relations[0].table = table
	}
	if a := builtin.TableOID; table.IsSystem() {
		c := &algebra.Column{Name: a.Name, Qualifier: scan.Alias, Type: a.Type, Typmod: a.Typmod, Table: table, Attribute: a}
		scan.Output = append(scan.Output, c)
		b.levels[c] = s.level
		item.relations[0].system = []field{{a.Name, c.Ref()}}
	}
	return item
}

func (b *binder) derivedTable(s *scope, ref *pg.RangeSubselect) fromItem {
	outer := s.in("FROM clause of their own query level")
	if !ref.Lateral {
		outer = outer.seeing(nil)
	}
	query := b.query(ref.Subquery, outer)
	return b.newItem(s, query.Root, query.Output, query.Names, ref.Alias.GetAliasname(), ref.Alias)
}

// newItem makes a relation of some of a node's columns, which now belong to s's query.
func (b *binder) newItem(s *scope, node algebra.Node, columns []*algebra.Column, names []string, name string, alias *pg.Alias) fromItem {
	b.charge(columnBytes * int64(1+len(columns)))
	r := &relation{name: name}
	for i, c := range columns {
		c.Qualifier, b.levels[c] = name, s.level
		r.fields = append(r.fields, field{names[i], c.Ref()})
	}
	r.rename(alias, "table")
	s.level.all = append(s.level.all, r)
	return fromItem{node, []*relation{r}}
}

func (r *relation) rename(alias *pg.Alias, kind string) {
	renamed := names(alias.GetColnames())
	if len(renamed) > len(r.fields) {
		fail(pgerr.New(pgerr.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`,
			kind, r.name, len(r.fields), len(renamed)))
	}
	for i, name := range renamed {
		r.fields[i].name = name
	}
}

// checkNames rejects two relations of one name, unless they are different tables that their schemas tell apart.
func checkNames(these, those []*relation) {
	for _, a := range these {
		for _, b := range those {
			if a.name != "" && a.name == b.name && (a.table == nil || b.table == nil || a.table == b.table) {
				fail(pgerr.New(pgerr.DuplicateAlias, `table name "%s" specified more than once`, a.name))
			}
		}
	}
}

func (b *binder) join(s *scope, join *pg.JoinExpr) fromItem {
	left := b.fromItem(s, join.Larg)
	right := b.fromItem(s.seeing(slices.Concat(s.relations, left.relations)), join.Rarg)
	checkNames(left.relations, right.relations)
	inside := slices.Concat(left.relations, right.relations)

	using := names(join.UsingClause)
	if join.IsNatural {
		using = b.commonNames(fieldNames(left.fields()), fieldNames(right.fields()))
	}
	node := newJoin(left.node, right.node)
	if node.Lateral && (join.Jointype == pg.JoinType_JOIN_RIGHT || join.Jointype == pg.JoinType_JOIN_FULL) {
		failLateralReference(node)
	}
	var merged []field
	var usedLeft, usedRight []string
	for i, name := range using {
		if slices.Contains(using[:i], name) {
			fail(pgerr.New(pgerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name))
		}
		l, r := b.usingColumn(left.fields(), name, "left"), b.usingColumn(right.fields(), name, "right")
		usedLeft, usedRight = append(usedLeft, l.name), append(usedRight, r.name)
		if r.name != name { // The column has the name as it is written if either side does, and otherwise the left's.
			name = l.name
		}
		merged = append(merged, field{name, b.mergedColumn(join.Jointype, l.expr, r.expr)})
		node.Conditions = append(node.Conditions, b.boolean(b.operator("=", algebra.Nowhere, l.expr, r.expr), "JOIN/USING"))
	}
	if join.Quals != nil {
		node.Conditions = b.boolean(b.expr(s.seeing(inside).in("JOIN conditions"), join.Quals), "JOIN/ON").Conjuncts()
	}
	switch join.Jointype {
	case pg.JoinType_JOIN_RIGHT:
		node.Kind, node.Left, node.Right = algebra.LeftJoin, node.Right, node.Left
	case pg.JoinType_JOIN_LEFT:
		node.Kind = algebra.LeftJoin
	case pg.JoinType_JOIN_FULL:
		node.Kind = algebra.FullJoin
	}
	b.notePadding(node)

	joined := &relation{name: join.Alias.GetAliasname(), isJoin: join.Alias == nil}
	if left.relations[len(left.relations)-1].isJoin && joined.isJoin && len(using) == 0 {
		joined.fields = append(left.fields(), right.fields()...) // A chain of joins extends one list.
	} else {
		joined.fields = slices.Concat(merged, fieldsBut(left.fields(), usedLeft), fieldsBut(right.fields(), usedRight))
	}
	if join.Alias != nil {
		joined.rename(join.Alias, "join expression")
		return fromItem{node, []*relation{joined}}
	}
	if join.JoinUsingAlias != nil {
		alias := &relation{name: join.JoinUsingAlias.Aliasname, fields: merged}
		checkNames(inside, []*relation{alias})
		inside = append(inside, alias)
	}
	inside = slices.DeleteFunc(inside, func(r *relation) bool { return r.isJoin })
	for i, r := range inside {
		if !r.onlyQualified {
			inside[i] = &relation{
				name: r.name, written: r.written, table: r.table, fields: r.fields, system: r.system, whole: r.whole, onlyQualified: true,
			}
		}
	}
	return fromItem{node, append(inside, joined)}
}

func fieldsBut(fields []field, names []string) []field {
	return lists.Filter(fields, func(f field) bool { return !slices.Contains(names, f.name) })
}

func (b *binder) usingColumn(fields []field, name, side string) field {
	name = b.spelling(fields, name)
	named := func(f field) bool { return f.name == name }
	at := slices.IndexFunc(fields, named)
	if at < 0 {
		missing := pgerr.New(pgerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
		fail(withCaseHint(missing, fields, name))
	}
	if slices.ContainsFunc(fields[at+1:], named) {
		fail(pgerr.New(pgerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side))
	}
	return fields[at]
}

// mergedColumn returns the value of a USING column.
func (b *binder) mergedColumn(kind pg.JoinType, left, right *algebra.Expr) *algebra.Expr {
	both, typmod := b.unify("JOIN/USING", left, right)
	var merged *algebra.Expr
	switch {
	case kind == pg.JoinType_JOIN_FULL:
		return b.choice(algebra.Coalesce, "JOIN/USING", both, algebra.Nowhere)
	case kind == pg.JoinType_JOIN_RIGHT:
		merged = both[1]
	case kind == pg.JoinType_JOIN_INNER && (both[0] != left || left.Typmod != typmod) && both[1] == right && right.Typmod == typmod:
		merged = right // It needs no conversion.
	default:
		merged = both[0]
	}
	return b.relabel(merged, merged.Type, typmod)
}

func failLateralReference(join *algebra.Join) {
	left := algebra.SetOf(join.Left.Columns()...)
	eachExpr(join.Right, func(e *algebra.Expr) {
		if e.Op == algebra.ColumnRef && left[e.Column] {
			fail(pgerr.New(pgerr.InvalidColumnReference, `invalid reference to FROM-clause entry for table "%s"`, e.Column.Qualifier).
				WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.").At(e.Location))
		}
	})
}

func (b *binder) sampledTable(s *scope, sample *pg.RangeTableSample) fromItem {
	ref := sample.Relation.GetRangeVar()
	item := b.table(s, ref)
	scan, isTable := item.node.(*algebra.Scan)
	if !isTable || scan.Table.View != nil && scan.Table.Stored == nil {
		failAt(ref.Location, pgerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	}
	_, method := splitName(sample.Method)
	switch {
	case method != "system" && method != "bernoulli":
		failAt(sample.Location, pgerr.UndefinedObject, "tablesample method %s does not exist", method)
	case len(sample.Args) != 1:
		failAt(sample.Location, pgerr.InvalidTablesampleArgument,
			"tablesample method %s requires 1 argument, not %d", method, len(sample.Args))
	}
	s = s.in(inFromFunctions)
	scan.Sample = &algebra.Sample{Method: method, Percent: b.argumentOf("TABLESAMPLE", b.expr(s, sample.Args[0]), value.Float4)}
	if sample.Repeatable != nil {
		scan.Sample.Seed = b.argumentOf("REPEATABLE", b.expr(s, sample.Repeatable), value.Float8)
	}
	return item
}
