package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/internal/base/lists"
)

// CreateTable is CREATE TEMPORARY TABLE with a list of columns. With AS it is a query, whose Bound has a Write.
type CreateTable struct {
	node      *pg.CreateStmt
	statement *Statement
}

type DropTable struct {
	Tables   []catalog.Name
	IfExists bool
}

type Truncate struct{ Tables []catalog.Name }

type CreateIndex struct {
	Table   catalog.Name
	Columns []string
	// Plain says that it is not unique and computes nothing, so that only speed could show whether it exists.
	Plain bool
}

// Analyze is ANALYZE of the tables that it names.
type Analyze struct{ Tables []TableColumns }

// TableColumns is a table's name with some of its columns'.
type TableColumns struct {
	Table   catalog.Name
	Columns []string
}

// Lock is LOCK TABLE.
type Lock struct {
	Tables      []catalog.Name
	AccessShare bool
}

// SetConstraints is SET CONSTRAINTS ALL.
type SetConstraints struct{}

func (CreateTable) Tag() string { return "CREATE TABLE" }

func (DropTable) Tag() string { return "DROP TABLE" }

func (Truncate) Tag() string { return "TRUNCATE TABLE" }

func (CreateIndex) Tag() string { return "CREATE INDEX" }

func (Analyze) Tag() string { return "ANALYZE" }

func (Lock) Tag() string { return "LOCK TABLE" }

func (SetConstraints) Tag() string { return "SET CONSTRAINTS" }

// tableUtility returns nil unless the statement is one about tables that pgsmj may be able to carry out.
func (s *Statement) tableUtility() Utility {
	switch node := s.tree.Node.(type) {
	case *pg.Node_CreateStmt:
		if isTemporary(node.CreateStmt.Relation) {
			return CreateTable{node.CreateStmt, s}
		}
	case *pg.Node_DropStmt:
		if node.DropStmt.RemoveType == pg.ObjectType_OBJECT_TABLE {
			tables := lists.Map(node.DropStmt.Objects, func(object *pg.Node) catalog.Name { return dottedName(names(object.GetList().Items)) })
			return DropTable{Tables: tables, IfExists: node.DropStmt.MissingOk}
		}
	case *pg.Node_TruncateStmt:
		return Truncate{relationNames(node.TruncateStmt.Relations)}
	case *pg.Node_IndexStmt:
		index := node.IndexStmt
		create := CreateIndex{Table: relationName(index.Relation)}
		for _, term := range slices.Concat(index.IndexParams, index.IndexIncludingParams) {
			create.Columns = append(create.Columns, term.GetIndexElem().Name)
		}
		create.Plain = !index.Unique && index.WhereClause == nil && !slices.Contains(create.Columns, "")
		return create
	case *pg.Node_VacuumStmt:
		var analyze Analyze
		for _, item := range node.VacuumStmt.Rels {
			target := item.GetVacuumRelation()
			analyze.Tables = append(analyze.Tables, TableColumns{relationName(target.Relation), names(target.VaCols)})
		}
		if !node.VacuumStmt.IsVacuumcmd && analyze.Tables != nil {
			return analyze
		}
	case *pg.Node_LockStmt:
		const accessShareLock = 1
		return Lock{relationNames(node.LockStmt.Relations), node.LockStmt.Mode == accessShareLock}
	case *pg.Node_ConstraintsSetStmt:
		if len(node.ConstraintsSetStmt.Constraints) == 0 {
			return SetConstraints{}
		}
	}
	return nil
}

func relationName(ref *pg.RangeVar) catalog.Name {
	return catalog.Name{Catalog: ref.Catalogname, Schema: ref.Schemaname, Table: ref.Relname}
}

func relationNames(refs []*pg.Node) []catalog.Name {
	return lists.Map(refs, func(ref *pg.Node) catalog.Name { return relationName(ref.GetRangeVar()) })
}

func isTemporarySchema(name string) bool { return name == "pg_temp" || name == catalog.TemporarySchema }

// isTemporary reports whether ref names a table to be created as a temporary one.
func isTemporary(ref *pg.RangeVar) bool {
	return ref.GetRelpersistence() == "t" || isTemporarySchema(ref.GetSchemaname())
}
