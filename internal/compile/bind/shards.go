package bind

// A union of shards is bound as the UNION ALL that a user would write for it, so the planner knows only those.

import (
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// shardColumnBytes is what each column of each shard takes in a plan.
const shardColumnBytes = 150

// UniteShards returns a union's columns: all that its shards have, and then the one that names the shard.
func UniteShards(current *catalog.Catalog, union *algebra.Table) (united []*algebra.Attribute, err error) {
	defer pgerr.Recover(&err) // Catalogs are also assembled outside any session.
	defer catch(&err)
	b := newBinder(Env{Catalog: current, Path: noPath})
	isCaseless := current.IsCaseless(union)
	byName, typedBy := map[string]*algebra.Attribute{}, map[*algebra.Attribute]*algebra.Table{}
	for _, shard := range union.Shards {
		if shard.Hidden && !union.Hidden { // The user is not shown its columns.
			continue
		}
		for _, a := range shard.Attributes {
			into := byName[a.Name]
			if into == nil && isCaseless {
				into = inOtherCase(united, a, shard)
			}
			if into == nil {
				into = &algebra.Attribute{Name: a.Name, Number: int16(len(united) + 1), Type: a.Type, Typmod: a.Typmod, Collation: a.Collation}
				united, byName[a.Name], typedBy[into] = append(united, into), into, shard
			}
			before := *into
			switch {
			case a.Name == algebra.ShardColumn:
				fail(mismatch(union, `shard "%s" has a column "%s" of its own`, shard.Schema, a.Name))
			case len(united) >= maxAttributes:
				fail(mismatch(union, `with column "%s" of shard "%s", it has more than %d columns`, a.Name, shard.Schema, maxAttributes))
			case !b.widen(into, a):
				fail(mismatch(union, `column "%s" has %s in shard "%s", but %s in shard "%s"`,
					a.Name, typeOf(a, &before), shard.Schema, typeOf(&before, a), typedBy[into].Schema))
			case into.Type != before.Type || into.Collation != before.Collation:
				typedBy[into] = shard
			}
			addStatistics(into, a, shard)
		}
	}
	return append(united, &algebra.Attribute{
		Name: algebra.ShardColumn, Number: int16(len(united) + 1), Type: value.Text, Typmod: value.NoTypmod, NotNull: true,
		Collation: current.DefaultCollation, Distinct: float64(len(union.Shards)),
	}), nil
}

// inOtherCase returns the union's column that a shard's is another spelling of, or nil.
func inOtherCase(united []*algebra.Attribute, a *algebra.Attribute, shard *algebra.Table) *algebra.Attribute {
	isAlike := func(other *algebra.Attribute) bool { return other != a && strings.EqualFold(other.Name, a.Name) }
	if slices.ContainsFunc(shard.Attributes, isAlike) {
		return nil
	}
	return lists.Find(united, isAlike)
}

func mismatch(union *algebra.Table, format string, args ...any) error {
	err := pgerr.New(pgerr.DatatypeMismatch, format, args...)
	err.Message = "cannot read " + union.Schema + "." + union.Name + ": " + err.Message
	return err.WithHint("Change the column at the source, or write the UNION ALL as a view that casts it.")
}

// typeOf says what sets a column apart from another.
func typeOf(a, other *algebra.Attribute) string {
	switch {
	case a.Type == other.Type && a.Collation.IsEnum():
		return "the labels (" + strings.Join(lists.Filter(a.Collation.Labels(), func(label string) bool { return label != "" }), ", ") + ")"
	case a.Type == other.Type:
		return `collation "` + a.Collation.Name + `"`
	case a.Type.Name == other.Type.Name:
		return "type " + a.Type.Schema + "." + a.Type.Name
	}
	return "type " + a.Type.String()
}

// widen makes a union's column able to hold a shard's, as UNION would, and reports whether it could.
func (b *binder) widen(into, a *algebra.Attribute) bool {
	switch {
	case into.Type == a.Type && into.Collation == a.Collation:
		if into.Typmod != a.Typmod {
			into.Typmod = value.NoTypmod
		}
		return true
	case into.Type != a.Type && holdsCopy(into.Type, a.Type):
		return true
	case into.Type != a.Type && holdsCopy(a.Type, into.Type):
		into.Type = a.Type
		return true
	}
	var either *algebra.Expr
	err := attempt(func() {
		either = b.choice(algebra.Coalesce, "UNION", []*algebra.Expr{columnOf(nil, into).Ref(), columnOf(nil, a).Ref()}, algebra.Nowhere)
	})
	if err != nil || either.Type.Collatable && either.Collation == nil {
		return false
	}
	if into.Collation.IsEnum() && a.Collation.IsEnum() && !either.Collation.IsEnum() { // It would sort in neither's order.
		return false
	}
	into.Type, into.Typmod, into.Collation = either.Type, either.Typmod, either.Collation
	return true
}

// holdsCopy reports whether a type has all the values of another, of which it may be a copy: each tenant's schema has its own types.
func holdsCopy(wide, narrow *value.Type) bool {
	switch {
	case wide.OID < value.FirstUserOID || wide.Category != narrow.Category:
		return wide == narrow
	case wide.Category == value.EnumCategory:
		return extendsEnum(wide, narrow)
	case wide.IsArray():
		return holdsCopy(wide.Element, narrow.Element)
	case wide.IsRecord():
		return slices.EqualFunc(wide.Fields, narrow.Fields, func(w, n value.Field) bool {
			return w.Name == n.Name && w.Typmod == n.Typmod && holdsCopy(w.Type, n.Type)
		})
	}
	return wide == narrow
}

// extendsEnum reports whether one enum has all of another's labels, in the same order.
func extendsEnum(wide, narrow *value.Type) bool {
	rest := wide.Labels
	for _, label := range narrow.Labels {
		at := slices.Index(rest, label)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// addStatistics takes shards to share the values that repeat in each, and no others.
func addStatistics(into, a *algebra.Attribute, shard *algebra.Table) {
	into.Width, into.NullFraction = max(into.Width, a.Width), max(into.NullFraction, a.NullFraction)
	if a.Distinct > shard.Rows/2 {
		into.Distinct += a.Distinct
	} else {
		into.Distinct = max(into.Distinct, a.Distinct)
	}
}

func columnOf(table *algebra.Table, a *algebra.Attribute) *algebra.Column {
	return &algebra.Column{Name: a.Name, Type: a.Type, Typmod: a.Typmod, Collation: a.Collation, Table: table, Attribute: a}
}

// expandShards returns the plan that a scan of a union stands for.
func (b *binder) expandShards(scan *algebra.Scan) algebra.Node {
	positions := make(map[string]int, len(scan.Output))
	for i, c := range scan.Output {
		positions[c.Name] = i
	}
	return &algebra.Append{Output: scan.Output, Branches: lists.Map(scan.Table.Shards, func(shard *algebra.Table) algebra.Branch {
		b.countRelation()
		b.charge(shardColumnBytes * int64(len(scan.Output)))
		return b.shardBranch(scan, shard, positions)
	})}
}

func (b *binder) shardBranch(union *algebra.Scan, shard *algebra.Table, positions map[string]int) algebra.Branch {
	scan, columns := &algebra.Scan{Table: shard, Alias: union.Alias}, make([]*algebra.Column, len(union.Output))
	var computed []algebra.Assignment
	compute := func(at int, e *algebra.Expr) {
		columns[at] = union.Output[at].Copy()
		columns[at].Table, columns[at].Attribute = nil, nil
		computed = append(computed, algebra.Assignment{Column: columns[at], Expr: e})
	}
	isStandIn := shard.Unreadable != nil
	if why := denial(shard, union.Table); why != nil {
		scan.Table = &algebra.Table{Schema: shard.Schema, Name: shard.Name, Unreadable: why}
	}
	for _, a := range scan.Table.Attributes {
		c := columnOf(shard, a)
		c.Qualifier = union.Alias
		scan.Output = append(scan.Output, c)
		at, found := positions[a.Name]
		if !found {
			at = slices.IndexFunc(union.Output, func(united *algebra.Column) bool { return strings.EqualFold(united.Name, a.Name) })
		}
		if a.Type == union.Output[at].Type {
			columns[at] = c
		} else {
			compute(at, b.widened(c.Ref(), union.Output[at].Type))
		}
	}
	last := len(columns) - 1
	if isStandIn { // Its source may have any number of shards.
		columns[last] = columnOf(shard, union.Table.Attributes[last])
		scan.Output = []*algebra.Column{columns[last]}
	} else {
		compute(last, b.finish(algebra.NewConst(value.Text, value.Datum{Bytes: []byte(shard.Schema)}), algebra.Nowhere))
	}
	for at, c := range union.Output {
		if columns[at] == nil {
			null := algebra.NewNull(c.Type)
			null.Collation = c.Collation
			compute(at, null)
		}
	}
	if computed == nil {
		return algebra.Branch{Input: scan, Columns: columns}
	}
	return algebra.Branch{Input: &algebra.Project{Input: scan, Assignments: computed}, Columns: columns}
}

// denial returns why the user may not read a shard as a part of a union, or nil.
func denial(shard, union *algebra.Table) error {
	denied := pgerr.New(pgerr.InsufficientPrivilege, "permission denied for table %s.%s", shard.Schema, shard.Name).
		WithHint("To read other shards without it, filter on %s.", algebra.ShardColumn)
	switch {
	case shard.Hidden:
		return denied
	case shard.HidesColumns && len(shard.Attributes) < len(union.Attributes)-1:
		return denied.WithDetail("Its source does not show the columns that the user may not read, so it may not lack them.")
	}
	return nil
}

func (b *binder) widened(e *algebra.Expr, to *value.Type) *algebra.Expr {
	if holdsCopy(to, e.Type) {
		e = b.coerce(e, value.Text, builtin.Explicit)
	}
	converted := b.coerce(e, to, builtin.Explicit)
	if converted == nil {
		c := e.Column
		fail(pgerr.New(pgerr.CannotCoerce, `cannot convert column "%s" of shard "%s" from type %s to %s`, c.Name, c.Table.Schema, c.Type, to))
	}
	return converted
}
