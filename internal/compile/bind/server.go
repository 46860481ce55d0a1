package bind

import (
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

func (d *definer) serverStatement(tree *pg.Node) definition.Change {
	switch n := tree.Node.(type) {
	case *pg.Node_CreateForeignServerStmt:
		return d.createServer(n.CreateForeignServerStmt)
	case *pg.Node_AlterForeignServerStmt:
		s := n.AlterForeignServerStmt
		d.checkAlterable(s.Servername)
		var version *string
		if s.HasVersion {
			version = &s.Version
		}
		return func(e *definition.Editor) error {
			return e.AlterServer(s.Servername, version, optionChanges(s.Options))
		}
	case *pg.Node_CreateUserMappingStmt:
		s := n.CreateUserMappingStmt
		user := d.mappedUser(s.Servername, s.User)
		return func(e *definition.Editor) error {
			return e.CreateMapping(s.Servername, user, optionChanges(s.Options), s.IfNotExists)
		}
	case *pg.Node_AlterUserMappingStmt:
		s := n.AlterUserMappingStmt
		user := d.mappedUser(s.Servername, s.User)
		return func(e *definition.Editor) error { return e.AlterMapping(s.Servername, user, optionChanges(s.Options)) }
	case *pg.Node_DropUserMappingStmt:
		s := n.DropUserMappingStmt
		user := d.mappedUser(s.Servername, s.User)
		return func(e *definition.Editor) error { return e.DropMapping(s.Servername, user, s.MissingOk) }
	}
	return d.importSchema(tree.GetImportForeignSchemaStmt())
}

func (d *definer) checkAlterable(server string) {
	if d.Catalog.IsConfigured(server) {
		fail(pgerr.New(pgerr.InsufficientPrivilege, `server "%s" cannot be changed in SQL`, server).
			WithDetail("It comes from pgsmj's configuration, and would be as before at the next start.").
			WithHint("Change its --source, and restart pgsmj."))
	}
}

func (d *definer) mappedUser(server string, user *pg.RoleSpec) string {
	d.checkAlterable(server)
	return d.role(user)
}

func (d *definer) createServer(s *pg.CreateForeignServerStmt) definition.Change {
	server := definition.Server{Name: s.Servername, Owner: d.User, Wrapper: s.Fdwname, Type: s.Servertype, Version: s.Version}
	taken := d.Catalog.IsConfigured(server.Name)
	return func(e *definition.Editor) error {
		if taken {
			return e.Refuse(definition.ServerExists(server.Name), s.IfNotExists)
		}
		return e.CreateServer(server, optionChanges(s.Options), s.IfNotExists)
	}
}

func optionChanges(nodes []*pg.Node) []definition.OptionChange {
	changes := make([]definition.OptionChange, len(nodes))
	for i, node := range nodes {
		option := node.GetDefElem()
		changes[i].Option = definition.Option{Name: option.Defname, Value: option.Arg.GetString_().GetSval()}
		switch option.Defaction {
		case pg.DefElemAction_DEFELEM_SET:
			changes[i].Action = definition.SetOption
		case pg.DefElemAction_DEFELEM_DROP:
			changes[i].Action = definition.DropOption
		}
	}
	return changes
}

func (d *definer) importSchema(s *pg.ImportForeignSchemaStmt) definition.Change {
	checkWritable(s.LocalSchema)
	check(definition.CheckImportOptions(optionChanges(s.Options)), algebra.Nowhere)
	remote, err := d.Describe(s.ServerName)
	if err != nil {
		fail(err)
	}
	if !slices.Contains(remote.Schemas, s.RemoteSchema) {
		fail(pgerr.New(pgerr.FDWSchemaNotFound,
			`schema "%s" is not present on foreign server "%s"`, s.RemoteSchema, s.ServerName))
	}
	listed := map[string]bool{}
	for _, node := range s.TableList {
		listed[node.GetRangeVar().Relname] = true
	}
	limited := s.ListType == pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO
	origin := &definition.Import{Server: s.ServerName, Schema: s.RemoteSchema}
	inSource := d.Catalog.IsSourceSchema(s.LocalSchema)
	var imports []*definition.Relation
	for _, table := range remote.Tables {
		// A partition's rows come with its parent's, so it is imported only if it is asked for.
		if table.RemoteSchema != s.RemoteSchema || listed[table.Name] != limited || table.IsPartition && !limited {
			continue
		}
		key := definition.Key{Schema: s.LocalSchema, Name: table.Name}
		if inSource && d.isSourceTable(key) {
			fail(definition.RelationExists(key.Name))
		}
		imports = append(imports, &definition.Relation{Key: key, Owner: d.User, Import: origin})
	}
	configured, schema := d.Catalog.IsConfigured(s.ServerName), definition.Schema{Name: s.LocalSchema, Owner: d.User}
	return func(e *definition.Editor) (err error) {
		if !configured && e.Servers[s.ServerName] == nil {
			return definition.NoServer(s.ServerName)
		}
		if !inSource && !e.HasSchema(schema.Name) {
			err = e.CreateSchema(schema, false)
		}
		for i := 0; i < len(imports) && err == nil; i++ {
			err = e.CreateRelation(imports[i])
		}
		return err
	}
}

var beforePassword = regexp.MustCompile(`(?is)\b(?:options|user\s+mapping)\b.*?password`)

// WithoutPassword cuts SQL short where a password may follow. It does not parse, since a mistyped statement has one too.
func WithoutPassword(sql string) string {
	if match := beforePassword.FindStringIndex(sql); match != nil {
		return sql[:match[1]]
	}
	return sql
}
