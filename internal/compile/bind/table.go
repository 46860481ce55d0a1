package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// maxAttributes is PostgreSQL's limit on a table's columns.
const maxAttributes = 1600

// OnCommit is what the end of a transaction does to a temporary table.
type OnCommit uint8

// The choices of ON COMMIT.
const (
	PreserveRows OnCommit = iota
	DeleteRows
	Drop
)

// NewTable describes a temporary table that is to be created.
type NewTable struct {
	Name        string
	Attributes  []*algebra.Attribute
	OnCommit    OnCommit
	IfNotExists bool
}

// Bind resolves the table's columns.
func (c CreateTable) Bind(env Env) (table *NewTable, err error) {
	defer catch(&err)
	b, node := newBinder(env), c.node
	b.quoting = c.statement.quoting()
	table = b.newTable(node.Relation, node.Oncommit, node.IfNotExists)
	if len(node.InhRelations) > 0 || node.Partspec != nil || node.OfTypename != nil {
		unsupported(algebra.Nowhere, "a temporary table that inherits, is partitioned or is of a type")
	}
	for _, element := range node.TableElts {
		switch e := element.Node.(type) {
		case *pg.Node_ColumnDef:
			table.add(b.columnDefinition(e.ColumnDef, table.Name))
		case *pg.Node_TableLikeClause:
			b.like(table, e.TableLikeClause)
		default:
			refuseConstraint(element.GetConstraint())
		}
	}
	return table, nil
}

func (b *binder) newTable(ref *pg.RangeVar, onCommit pg.OnCommitAction, ifNotExists bool) *NewTable {
	if ref.Schemaname != "" && !isTemporarySchema(ref.Schemaname) {
		b.checkSchema(ref.Schemaname, ref.Location)
		failAt(ref.Location, pgerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	}
	table := &NewTable{Name: ref.Relname, IfNotExists: ifNotExists}
	switch onCommit {
	case pg.OnCommitAction_ONCOMMIT_DELETE_ROWS:
		table.OnCommit = DeleteRows
	case pg.OnCommitAction_ONCOMMIT_DROP:
		table.OnCommit = Drop
	}
	return table
}

func (t *NewTable) add(a *algebra.Attribute) {
	switch {
	case len(t.Attributes) == maxAttributes:
		fail(pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxAttributes))
	case slices.ContainsFunc(t.Attributes, func(other *algebra.Attribute) bool { return other.Name == a.Name }):
		fail(pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, a.Name))
	case slices.Contains(systemColumns, a.Name):
		fail(pgerr.New(pgerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, a.Name))
	case a.Type.Category == value.PseudoCategory || a.Type == value.Unknown || isAnonymous(a.Type):
		fail(pgerr.New(pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, a.Name, a.Type))
	}
	t.Attributes = append(t.Attributes, a)
	a.Number = int16(len(t.Attributes))
}

var serialTypes = []string{"smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"}

func (b *binder) columnDefinition(def *pg.ColumnDef, table string) *algebra.Attribute {
	if _, name := splitName(def.TypeName.Names); slices.Contains(serialTypes, name) {
		unsupported(def.TypeName.Location, "a %s column in a temporary table", name)
	}
	a := &algebra.Attribute{Name: def.Colname}
	a.Type, a.Typmod = b.typeName(def.TypeName)
	if a.Type.Base != nil {
		a.Domain, a.Type, a.Typmod = a.Type, a.Type.Base, a.Type.BaseTypmod
		schema, _ := splitName(def.TypeName.Names)
		a.DomainSchema = cmp.Or(schema, a.Domain.Schema)
	}
	a.Collation = b.finish(algebra.NewNull(a.Type), algebra.Nowhere).Collation
	if clause := def.CollClause; clause != nil {
		a.Collation = b.collate(algebra.NewNull(a.Type), clause).Collation
	}
	nullabilityGiven := false
	for _, node := range def.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
			notNull := c.Contype == pg.ConstrType_CONSTR_NOTNULL
			if nullabilityGiven && notNull != a.NotNull {
				failAt(c.Location, pgerr.SyntaxError, `conflicting NULL/NOT NULL declarations for column "%s" of table "%s"`, a.Name, table)
			}
			a.NotNull, nullabilityGiven = notNull, true
		case pg.ConstrType_CONSTR_DEFAULT:
			if a.DefaultValue != nil {
				failAt(c.Location, pgerr.SyntaxError, `multiple default values specified for column "%s" of table "%s"`, a.Name, table)
			}
			b.setDefault(a, c.RawExpr)
		default:
			refuseConstraint(c)
		}
	}
	return a
}

func (b *binder) setDefault(a *algebra.Attribute, tree *pg.Node) {
	e := b.standalone(tree, "DEFAULT expression", "DEFAULT expressions")
	a.DefaultValue = b.assignTo(a, e, "default expression")
	a.Default = algebra.Format(b.known(e), b.Settings, nil)
}

// standalone binds an expression that may read no table and no parameter. The errors name its place in two forms.
func (b *binder) standalone(tree *pg.Node, place, places string) *algebra.Expr {
	e := b.expr(newScope(nil).in(places), tree)
	e.Walk(func(e *algebra.Expr) {
		switch {
		case e.Plan != nil:
			failAt(e.Location, pgerr.FeatureNotSupported, "cannot use subquery in %s", place)
		case e.Op == algebra.Param:
			failAt(e.Location, pgerr.UndefinedParameter, "there is no parameter $%d", e.Index+1)
		}
	})
	return e
}

var constraintNames = map[pg.ConstrType]string{
	pg.ConstrType_CONSTR_PRIMARY: "PRIMARY KEY", pg.ConstrType_CONSTR_FOREIGN: "FOREIGN KEY",
}

func refuseConstraint(c *pg.Constraint) {
	name := cmp.Or(constraintNames[c.Contype], strings.TrimPrefix(strings.TrimPrefix(c.Contype.String(), "CONSTR_"), "ATTR_"))
	fail(pgerr.Unsupported("%s in a temporary table", name).WithHint("NOT NULL and DEFAULT are supported.").At(c.Location))
}

// Bits of LIKE's INCLUDING options.
const (
	likeConstraints = 1 << 2
	likeDefaults    = 1 << 3
	likeGenerated   = 1 << 4
	likeIdentity    = 1 << 5
	likeIndexes     = 1 << 6
)

func (b *binder) like(table *NewTable, clause *pg.TableLikeClause) {
	model, err := b.namedTable(clause.Relation)
	check(err, clause.Relation.Location)
	refuseIf := func(has bool, option uint32, what string) {
		if has && clause.Options&option != 0 {
			fail(pgerr.Unsupported("copying %s to a temporary table", what).WithHint("Leave them out of INCLUDING."))
		}
	}
	isCheck := func(c *algebra.Constraint) bool { return c.Kind == "c" }
	constrains := func(i *algebra.Index) bool { return i.Unique || i.Exclusion }
	refuseIf(slices.ContainsFunc(model.Constraints, isCheck), likeConstraints, "constraints")
	refuseIf(model.PrimaryKey != nil || slices.ContainsFunc(model.Indexes, constrains), likeIndexes, "unique indexes")
	for _, from := range model.Attributes {
		refuseIf(from.Generated != 0, likeGenerated, "generated columns")
		refuseIf(from.Identity != 0, likeIdentity, "identity columns")
		refuseIf(from.Default != "" && from.DefaultValue == nil && from.Generated == 0, likeDefaults, "a source's defaults")
		a := &algebra.Attribute{
			Name: from.Name, Type: from.Type, Typmod: from.Typmod, NotNull: from.NotNull, Collation: from.Collation,
			Domain: from.Domain, DomainSchema: b.domainSchema(model, from), Caseless: from.Caseless || b.Catalog.IsCaseless(model),
		}
		if clause.Options&likeDefaults != 0 && from.DefaultValue != nil {
			a.Default, a.DefaultValue = from.Default, from.DefaultValue
		}
		table.add(a)
	}
}

// domainSchema returns where the domain of a table's column is defined, if it has one.
func (b *binder) domainSchema(table *algebra.Table, a *algebra.Attribute) string {
	if a.Domain == nil || a.DomainSchema != "" {
		return a.DomainSchema
	}
	return b.Catalog.SchemaOfType(a.Domain, []*algebra.Table{table})
}
