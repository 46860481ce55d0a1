package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// onlySchema is the schema that a MySQL or SQLite source has its tables in.
const onlySchema = "public"

func (d *definer) importSchema(s *pg.ImportForeignSchemaStmt) definition.Change {
	checkWritable(s.LocalSchema)
	server := lists.Find(d.Catalog.Servers(), func(server catalog.Server) bool { return server.Name == s.ServerName })
	check(definition.CheckImportOptions(server.Wrapper, optionChanges(s.Options)), algebra.Nowhere)
	remoteSchema, changes := importedSchema(server, s.RemoteSchema)
	remote, err := d.Describe(s.ServerName, changes...)
	if err != nil {
		fail(err)
	}
	if !slices.Contains(remote.Schemas, remoteSchema) {
		fail(pgerr.New(pgerr.FDWSchemaNotFound, `schema "%s" is not present on foreign server "%s"`, s.RemoteSchema, s.ServerName))
	}
	origin := &definition.Import{Server: s.ServerName, Schema: remoteSchema}
	inSource := d.Catalog.IsSourceSchema(s.LocalSchema)
	if !inSource {
		changes = append(changes, ensureSchema(definition.Schema{Name: s.LocalSchema, Owner: d.User}))
	}
	for _, table := range d.importedTables(s, lists.Filter(remote.Tables, func(t *algebra.Table) bool { return t.RemoteSchema == remoteSchema })) {
		r := &definition.Relation{Key: definition.Key{Schema: s.LocalSchema, Name: table.Name}, Owner: d.User, Import: origin}
		if inSource && d.isSourceTable(r.Key) {
			fail(definition.RelationExists(r.Name))
		}
		changes = append(changes, func(e *definition.Editor) error { return e.CreateRelation(r) })
	}
	configured := d.Catalog.IsConfigured(s.ServerName)
	return func(e *definition.Editor) error {
		if !configured && e.Servers[s.ServerName] == nil {
			return definition.NoServer(s.ServerName)
		}
		for _, change := range changes {
			if err := change(e); err != nil {
				return err
			}
		}
		return nil
	}
}

func ensureSchema(schema definition.Schema) definition.Change {
	return func(e *definition.Editor) error {
		if e.HasSchema(schema.Name) {
			return nil
		}
		return e.CreateSchema(schema, false)
	}
}

// importedSchema returns the schema of a source that an import's name stands for. To sqlite_fdw any name is the file. To mysql_fdw
// it is a database, which a server that has none yet is changed to read.
func importedSchema(server catalog.Server, name string) (string, []definition.Change) {
	if server.Wrapper == definition.SQLiteWrapper {
		return onlySchema, nil
	}
	if server.Wrapper != definition.MySQLWrapper {
		return name, nil
	}
	const prefix = definition.DatabaseOption + "="
	database := strings.TrimPrefix(lists.Find(server.Options, func(o string) bool { return strings.HasPrefix(o, prefix) }), prefix)
	if database == "" {
		return onlySchema, []definition.Change{func(e *definition.Editor) error { return e.ChooseDatabase(server.Name, name) }}
	}
	if name != database && name != onlySchema {
		fail(definition.OtherDatabase(server.Name, database, name))
	}
	return onlySchema, nil
}

// importedName returns how a server's tables spell a name.
func (d *definer) importedName(server string, ref *pg.RangeVar, tables []*algebra.Table) string {
	if !d.Catalog.IsCaselessSource(server) || !d.quoting.isBare(ref.Location, qualifiers(ref)) {
		return ref.Relname
	}
	spellings := lists.Map(tables, func(t *algebra.Table) string { return t.Name })
	spellings = lists.Filter(spellings, func(name string) bool { return strings.EqualFold(name, ref.Relname) })
	switch {
	case len(spellings) == 0 || slices.Contains(spellings, ref.Relname):
		return ref.Relname
	case len(spellings) > 1:
		failAt(ref.Location, pgerr.AmbiguousAlias, `table name "%s" is ambiguous: it could be %s`, ref.Relname, quoteNames(spellings, " or "))
	}
	return spellings[0]
}

// importedTables applies LIMIT TO or EXCEPT to a schema's tables.
func (d *definer) importedTables(s *pg.ImportForeignSchemaStmt, tables []*algebra.Table) []*algebra.Table {
	listed := map[string]bool{}
	for _, node := range s.TableList {
		listed[d.importedName(s.ServerName, node.GetRangeVar(), tables)] = true
	}
	limited := s.ListType == pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO
	// A partition's rows come with its parent's, so it is imported only if it is asked for.
	return lists.Filter(tables, func(t *algebra.Table) bool { return listed[t.Name] == limited && (limited || !t.IsPartition) })
}
