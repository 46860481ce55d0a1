package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// grantees returns the users that a GRANT or a REVOKE names, with an empty name for PUBLIC. One who is no longer a user can still
// have a privilege revoked.
func (d *definer) grantees(statement *pg.GrantStmt) (users []string) {
	for _, grantee := range statement.Grantees {
		user := d.role(grantee.GetRoleSpec())
		if statement.IsGrant && user != "" {
			d.checkUser(user)
		}
		users = append(users, user)
	}
	return users
}

func (d *definer) checkUser(name string) {
	if accounts := d.Catalog.Accounts(); !accounts.IsOpen() && !accounts.HasUser(name) {
		fail(pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name))
	}
}

func (d *definer) grantOnViews(statement *pg.GrantStmt, tag string) definition.Change {
	views := lists.Map(statement.Objects, func(object *pg.Node) *definition.Relation {
		return d.ownMaterialized(object.GetRangeVar(), func(*algebra.Table) error {
			return pgerr.From(RefuseWrite(tag)).WithHint("Only schemas and materialized views have grants here. The sources' own govern the rest.")
		})
	})
	if statement.GrantOption || slices.ContainsFunc(statement.Privileges, func(p *pg.Node) bool {
		return p.GetAccessPriv().PrivName != "select" || len(p.GetAccessPriv().Cols) > 0
	}) {
		unsupported(algebra.Nowhere, "a privilege other than SELECT on a whole materialized view")
	}
	users := d.grantees(statement)
	return func(e *definition.Editor) error {
		for _, view := range views {
			for _, user := range users {
				if err := e.Grant(view, user, statement.IsGrant); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// grantOnSchemas gives or takes CREATE. Every user has USAGE on every schema, for good.
func (d *definer) grantOnSchemas(statement *pg.GrantStmt) definition.Change {
	var schemas []definition.Namespace
	for _, name := range names(statement.Objects) {
		checkWritable(name)
		schemas = append(schemas, d.Catalog.Namespace(name))
	}
	users, changesCreate := d.grantees(statement), namesCreate(statement)
	keepsUsage := !statement.IsGrant && len(statement.Privileges) == 0 && slices.Contains(users, "")
	return func(e *definition.Editor) error {
		for _, schema := range schemas {
			if err := e.CheckGrantor(schema); err != nil {
				return err
			}
			for _, user := range users {
				if changesCreate {
					e.GrantCreate(schema.Name, user, statement.IsGrant)
				}
			}
			if keepsUsage {
				e.Notify(`every user keeps USAGE on schema "%s"`, schema.Name)
			}
		}
		return nil
	}
}

// namesCreate checks the privileges of a statement on schemas, and reports whether CREATE is among them.
func namesCreate(statement *pg.GrantStmt) bool {
	if statement.GrantOption {
		unsupported(algebra.Nowhere, "a grant option")
	}
	found := len(statement.Privileges) == 0 // ALL
	for _, node := range statement.Privileges {
		switch privilege := node.GetAccessPriv(); {
		case len(privilege.Cols) > 0:
			fail(pgerr.New(pgerr.InvalidGrantOperation, "column privileges are only valid for relations"))
		case privilege.PrivName == "create":
			found = true
		case privilege.PrivName != "usage":
			fail(pgerr.New(pgerr.InvalidGrantOperation, "invalid privilege type %s for schema", strings.ToUpper(privilege.PrivName)))
		case !statement.IsGrant:
			fail(pgerr.Unsupported("revoking USAGE on a schema").WithHint("The sources' own grants govern who reads their tables."))
		}
	}
	return found
}
