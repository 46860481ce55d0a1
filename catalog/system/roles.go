package system

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// The role that owns public in PostgreSQL. Where there are users it stands for the administrators, and owns the sources' schemas too.
const (
	administrators              = "pg_database_owner"
	administratorsOID value.OID = 6171
)

const hiddenPassword = "********"

func init() {
	contents["pg_roles"] = func(v *View, w *Writer) {
		for _, name := range v.roles() {
			w.Row().OID("oid", v.RoleOID(name)).Text("rolname", name).Bool("rolsuper", false).Bool("rolinherit", true).
				Bool("rolcreaterole", false).Bool("rolcreatedb", false).Bool("rolcanlogin", v.canLogIn(name)).Bool("rolreplication", false).
				Int("rolconnlimit", -1).Text("rolpassword", hiddenPassword).Bool("rolbypassrls", false)
		}
	}
	contents["pg_user"] = func(v *View, w *Writer) {
		for _, name := range v.roles() {
			if v.canLogIn(name) {
				w.Row().Text("usename", name).OID("usesysid", v.RoleOID(name)).Bool("usecreatedb", false).Bool("usesuper", false).
					Bool("userepl", false).Bool("usebypassrls", false).Text("passwd", hiddenPassword)
			}
		}
	}
	define(func(c *Call) (value.Datum, error) {
		return text(cmp.Or(c.roleWithOID(c.oid(0)), fmt.Sprintf("unknown (OID=%d)", c.oid(0)))), nil
	}, "pg_get_userbyid")
}

// roles returns the session's user, all the others, and anyone else who owns or has been granted something, in order.
func (v *View) roles() []string {
	if known := v.knownRoles.Load(); known != nil {
		return *known
	}
	accounts, defined := v.Catalog.Accounts(), v.Catalog.Defined()
	names := append([]string{v.User}, accounts.Users...)
	if !accounts.IsOpen() {
		names = append(names, administrators)
	}
	for _, schema := range defined.Schemas {
		names = append(names, schema.Owner)
	}
	for _, r := range defined.Relations {
		names = append(names, r.Owner)
	}
	for _, creators := range defined.Creators {
		names = append(names, creators...)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	v.knownRoles.Store(&names)
	return names
}

func (v *View) canLogIn(name string) bool {
	return v.Catalog.Accounts().IsOpen() || v.Catalog.Accounts().HasUser(name)
}

// RoleOID returns the OID of a user.
func (v *View) RoleOID(name string) value.OID {
	switch name {
	case v.User:
		return ownerOID
	case administrators:
		return administratorsOID
	}
	return v.Catalog.OID("role " + name)
}

// roleWithOID returns a role's name, or "".
func (v *View) roleWithOID(oid value.OID) string {
	if oid == ownerOID {
		return v.User
	}
	return lists.Find(v.roles(), func(name string) bool { return v.RoleOID(name) == oid })
}

func (v *View) checkRole(name string) error {
	if !slices.Contains(v.roles(), name) {
		return pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
	}
	return nil
}

// isAdmin reports whether a role has the administrators' privileges.
func (v *View) isAdmin(role string) bool {
	return role == administrators || v.Catalog.Accounts().IsAdmin(role)
}

func (v *View) schemaOwner(name string) string {
	owner := v.Catalog.Defined().OwnerOf(v.Catalog.Namespace(name))
	switch {
	case owner != "":
		return owner
	case name == catalog.TemporarySchema || v.Catalog.Accounts().IsOpen():
		return v.User
	}
	return administrators
}

// classOwner returns the owner of a view or an import. All else appears to be the session's user's.
func (v *View) classOwner(c *class) string {
	if c.isRelation() {
		if r := v.Catalog.Definition(c.table); r != nil {
			return r.Owner
		}
	}
	return v.User
}

// mayCreateIn reports whether a role can create in a schema. An empty role is PUBLIC.
func (v *View) mayCreateIn(schema, role string) bool {
	if schema == catalog.TemporarySchema {
		return role == v.User
	}
	namespace, defined := v.Catalog.Namespace(schema), v.Catalog.Defined()
	if !namespace.InSource && !defined.HasSchema(schema) {
		return false
	}
	return v.isAdmin(role) || defined.MayCreate(namespace, role, v.Catalog.Accounts())
}

// schemaACL returns the items of nspacl. With no users and no grants there are none.
func (v *View) schemaACL(name string) []string {
	defined := v.Catalog.Defined()
	creators := defined.Creators[name]
	takesViews := v.Catalog.IsSourceSchema(name) || defined.HasSchema(name)
	if !takesViews || len(creators) == 0 && v.Catalog.Accounts().IsOpen() {
		return nil
	}
	owner := v.schemaOwner(name)
	item := func(grantee, privileges string) string {
		return aclName(grantee) + "=" + privileges + "/" + aclName(owner)
	}
	items := []string{item(owner, "UC"), item("", "U")}
	for _, creator := range creators {
		switch creator {
		case owner:
		case "":
			items[1] = item("", "UC")
		default:
			items = append(items, item(creator, "C"))
		}
	}
	return items
}

var plainACLName = regexp.MustCompile(`^\w*$`)

func aclName(name string) string {
	if plainACLName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
