package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// Define is a statement that changes the definitions which all sessions share: views, schemas, servers and their like.
type Define struct {
	tag       string
	statement *Statement
}

func (d Define) Tag() string { return d.tag }

// IsView reports whether the statement creates a view of either kind.
func (d Define) IsView() bool {
	return d.statement.tree.GetViewStmt() != nil || d.statement.tree.GetCreateTableAsStmt() != nil
}

// Creates reports whether the statement makes something that its author will expect to last.
func (d Define) Creates() bool {
	return d.statement.tree.GetCreateExtensionStmt() == nil &&
		(strings.HasPrefix(d.tag, "CREATE") || strings.HasPrefix(d.tag, "IMPORT"))
}

var droppedKinds = map[pg.ObjectType]definition.Kind{
	pg.ObjectType_OBJECT_VIEW:           definition.ViewKind,
	pg.ObjectType_OBJECT_MATVIEW:        definition.MaterializedKind,
	pg.ObjectType_OBJECT_FOREIGN_TABLE:  definition.ImportKind,
	pg.ObjectType_OBJECT_SCHEMA:         definition.SchemaKind,
	pg.ObjectType_OBJECT_FOREIGN_SERVER: definition.ServerKind,
}

// isDefinition reports whether a statement is a Define.
func isDefinition(tree *pg.Node) bool {
	switch n := tree.Node.(type) {
	case *pg.Node_ViewStmt, *pg.Node_CreateSchemaStmt, *pg.Node_CreateForeignServerStmt, *pg.Node_AlterForeignServerStmt,
		*pg.Node_CreateUserMappingStmt, *pg.Node_AlterUserMappingStmt, *pg.Node_DropUserMappingStmt,
		*pg.Node_ImportForeignSchemaStmt, *pg.Node_RefreshMatViewStmt:
		return true
	case *pg.Node_CreateTableAsStmt:
		return n.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW
	case *pg.Node_GrantStmt:
		hasGrants := n.GrantStmt.Objtype == pg.ObjectType_OBJECT_TABLE || n.GrantStmt.Objtype == pg.ObjectType_OBJECT_SCHEMA
		return hasGrants && n.GrantStmt.Targtype == pg.GrantTargetType_ACL_TARGET_OBJECT
	case *pg.Node_CreateExtensionStmt:
		return definition.IsWrapper(n.CreateExtensionStmt.Extname)
	case *pg.Node_DropStmt:
		return droppedKinds[n.DropStmt.RemoveType] != ""
	case *pg.Node_CommentStmt:
		return slices.Contains([]pg.ObjectType{pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_COLUMN}, n.CommentStmt.Objtype)
	}
	return false
}

// DefineEnv is what a Define's meaning depends on.
type DefineEnv struct {
	Env
	User    string
	IsAdmin bool
	// Fill is told of a materialized view that the change leaves empty, and whether its query is then to be run.
	Fill func(view *definition.Relation, withData bool) error
	// Describe reads what a source holds now, or would after some changes to its server.
	Describe func(source string, changes ...definition.Change) (*catalog.Description, error)
}

type definer struct {
	DefineEnv
	quoting *quoting
}

// Change resolves the statement's names, and returns what it does.
func (d Define) Change(env DefineEnv) (change definition.Change, err error) {
	defer catch(&err)
	definer := &definer{env, d.statement.quoting()}
	switch n := d.statement.tree.Node.(type) {
	case *pg.Node_ViewStmt:
		return definer.createView(n.ViewStmt, newViewText(d.statement, n.ViewStmt.View)), nil
	case *pg.Node_CreateTableAsStmt:
		return definer.createMaterialized(n.CreateTableAsStmt, newViewText(d.statement, n.CreateTableAsStmt.Into.Rel)), nil
	case *pg.Node_RefreshMatViewStmt:
		return definer.refresh(n.RefreshMatViewStmt), nil
	case *pg.Node_GrantStmt:
		if n.GrantStmt.Objtype == pg.ObjectType_OBJECT_SCHEMA {
			return definer.grantOnSchemas(n.GrantStmt), nil
		}
		return definer.grantOnViews(n.GrantStmt, d.tag), nil
	case *pg.Node_CreateSchemaStmt:
		return definer.createSchema(n.CreateSchemaStmt), nil
	case *pg.Node_DropStmt:
		return definer.drop(n.DropStmt), nil
	case *pg.Node_CommentStmt:
		return definer.comment(n.CommentStmt), nil
	case *pg.Node_CreateExtensionStmt: // It is built in.
		return func(*definition.Editor) error { return nil }, nil
	}
	return definer.serverStatement(d.statement.tree), nil
}

func (d *definer) role(spec *pg.RoleSpec) string {
	switch spec.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_CSTRING:
		return spec.Rolename
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return ""
	}
	return d.User
}

func isSystemSchema(name string) bool { return name == "pg_catalog" || name == "information_schema" }

// checkWritable refuses the schemas that no definition may go in.
func checkWritable(schema string) {
	switch {
	case isTemporarySchema(schema):
		unsupported(algebra.Nowhere, "temporary views and foreign tables")
	case isSystemSchema(schema):
		fail(pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", schema))
	}
}

func (d *definer) isSourceTable(key definition.Key) bool {
	table, err := d.Catalog.Relation(catalog.Name{Schema: key.Schema, Table: key.Name}, d.Path)
	return err == nil && d.Catalog.Definition(table) == nil
}

func (d *definer) createSchema(statement *pg.CreateSchemaStmt) definition.Change {
	schema := definition.Schema{Name: statement.Schemaname, Owner: d.role(statement.Authrole)}
	switch {
	case len(statement.SchemaElts) > 0:
		fail(pgerr.Unsupported("statements inside CREATE SCHEMA").WithHint("Run them after it."))
	case schema.Owner == "":
		fail(pgerr.New(pgerr.UndefinedObject, `role "public" does not exist`))
	case schema.Name == "":
		schema.Name = schema.Owner
	}
	d.checkUser(schema.Owner)
	sources := lists.Map(d.Catalog.Servers(), func(server catalog.Server) string { return server.Name })
	taken := d.Catalog.IsSourceSchema(schema.Name) || schema.Name == "information_schema"
	return func(e *definition.Editor) error {
		if taken {
			return e.Refuse(definition.SchemaExists(schema.Name), statement.IfNotExists)
		}
		if err := e.CheckSchemaClaim(schema, sources); err != nil {
			return err
		}
		return e.CreateSchema(schema, statement.IfNotExists)
	}
}

func dottedName(parts []string) catalog.Name {
	name, err := catalog.NameOf(parts)
	check(err, algebra.Nowhere)
	return name
}

func (d *definer) lacksSchema(name string) bool {
	return name != "" && !isTemporarySchema(name) && !isSystemSchema(name) && d.Catalog.FirstSchema([]string{name}) == ""
}

// ownRelation resolves the name of a view or an import. If there is no such relation, it returns the error for that.
func (d *definer) ownRelation(name catalog.Name, kind definition.Kind, lenient bool) (definition.Key, *pgerr.Error) {
	key := definition.Key{Schema: name.Schema, Name: name.Table}
	if name.Catalog == "" && d.Catalog.Defined().Relations[key] != nil { // even if a source has since taken the name
		return key, nil
	}
	table, err := d.Catalog.Relation(name, d.Path)
	inPublic := definition.Key{Schema: "public", Name: name.Table}
	switch {
	case err != nil && name.Schema == "" && d.Path.Schemas == nil && d.Catalog.Defined().Relations[inPublic] != nil:
		return inPublic, nil // It is another user's, and a source has or may have the name too.
	case err == nil && d.Catalog.Definition(table) != nil:
		return keyOf(table), nil
	case name.Catalog == "" && d.lacksSchema(name.Schema):
		return key, definition.NoSchema(name.Schema)
	// Under the default path a bare name reaches the sources too, but a script that drops and creates a view means public's.
	case pgerr.Is(err, pgerr.UndefinedTable), lenient && name.Schema == "" && d.Path.Schemas == nil:
		return key, kind.Missing(name.Table)
	case err != nil:
		fail(err)
	case table.IsView && kind == definition.ViewKind:
		fail(pgerr.New(pgerr.InsufficientPrivilege, "must be owner of view %s", table.Name).
			WithDetail("It was not made in pgsmj, which changes nothing in its sources."))
	}
	fail(definition.NotA(kind, table.Name))
	return key, nil
}

func (d *definer) drop(statement *pg.DropStmt) definition.Change {
	kind := droppedKinds[statement.RemoveType]
	var objects []definition.Object
	var missing []*pgerr.Error
	for _, node := range statement.Objects {
		key := definition.Key{Name: node.GetString_().GetSval()}
		var absent *pgerr.Error
		switch kind {
		case definition.ServerKind:
			d.checkAlterable(key.Name)
		case definition.SchemaKind:
			d.checkDroppable(key.Name)
		default:
			name := dottedName(names(node.GetList().Items))
			name.Unquoted = kind == definition.ImportKind && !d.quoting.quotes(name.Table)
			key, absent = d.ownRelation(name, kind, statement.MissingOk)
		}
		if absent != nil {
			missing = append(missing, absent)
		} else {
			objects = append(objects, definition.Object{Kind: kind, Key: key})
		}
	}
	return func(e *definition.Editor) error {
		for _, absent := range missing {
			if err := e.Refuse(absent, statement.MissingOk); err != nil {
				return err
			}
		}
		return e.Drop(objects, statement.MissingOk, statement.Behavior == pg.DropBehavior_DROP_CASCADE)
	}
}

func (d *definer) checkDroppable(schema string) {
	switch {
	case schema == "public" || isSystemSchema(schema):
		fail(pgerr.New(pgerr.DependentObjectsStillExist,
			"cannot drop schema %s because it is required by the database system", schema))
	case d.Catalog.IsSourceSchema(schema) && !d.Catalog.Defined().HasSchema(schema):
		fail(pgerr.New(pgerr.InsufficientPrivilege, "must be owner of schema %s", schema).
			WithDetail("It was not made in pgsmj, which changes nothing in its sources."))
	}
}

func (d *definer) comment(statement *pg.CommentStmt) definition.Change {
	parts, column := names(statement.Object.GetList().Items), ""
	if statement.Objtype == pg.ObjectType_OBJECT_COLUMN {
		if len(parts) < 2 {
			fail(pgerr.New(pgerr.SyntaxError, "column name must be qualified"))
		}
		parts, column = parts[:len(parts)-1], parts[len(parts)-1]
	}
	name := dottedName(parts)
	kind := cmp.Or(droppedKinds[statement.Objtype], definition.ViewKind)
	key, absent := d.ownRelation(name, kind, false)
	switch {
	case absent != nil && absent.Code == pgerr.InvalidSchemaName:
		fail(absent)
	case absent != nil:
		fail(pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name))
	case column == "" && d.Catalog.Defined().Relations[key].Object().Kind != kind:
		fail(definition.NotA(kind, key.Name))
	}
	return func(e *definition.Editor) error { return e.Comment(key, column, statement.Comment) }
}
