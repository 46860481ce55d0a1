package bind

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/definition"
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

var beforePassword = regexp.MustCompile(`(?is)\b(?:options|user\s+mapping)\b.*?password`)

// WithoutPassword cuts SQL short where a password may follow. It does not parse, since a mistyped statement has one too.
func WithoutPassword(sql string) string {
	if match := beforePassword.FindStringIndex(sql); match != nil {
		return sql[:match[1]]
	}
	return sql
}
