package system

import (
	"slices"
	"strings"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// privileges says what can be asked about one kind of object.
type privileges struct {
	known string // a list of names
	find  finder
	parts int // the arguments that name the object
}

// finder looks up the object that the argument at i names or has the OID of, and lists the privileges that a role holds on it. An
// empty role is PUBLIC.
type finder func(c *Call, i int, role string) (found bool, held string, err error)

// A session may read and use everything that its sources let it, and change nothing of theirs.
func init() {
	const onColumns = "SELECT INSERT UPDATE REFERENCES"
	const onDatabase = "CONNECT TEMPORARY TEMP CREATE"
	for name, kind := range map[string]privileges{
		"has_table_privilege":                {onColumns + " DELETE TRUNCATE TRIGGER MAINTAIN RULE", onTable, 1},
		"has_any_column_privilege":           {onColumns, onTable, 1},
		"has_column_privilege":               {onColumns, onColumn, 2},
		"has_sequence_privilege":             {"USAGE SELECT UPDATE", onSequence, 1},
		"has_schema_privilege":               {"USAGE CREATE", onSchema, 1},
		"has_database_privilege":             {onDatabase, always(onDatabase), 1},
		"has_function_privilege":             {"EXECUTE", onReference(value.RegProcedure, "EXECUTE"), 1},
		"has_type_privilege":                 {"USAGE", onReference(value.RegType, "USAGE"), 1},
		"has_language_privilege":             {"USAGE", always("USAGE"), 1},
		"has_server_privilege":               {"USAGE", always("USAGE"), 1},
		"has_foreign_data_wrapper_privilege": {"USAGE", always("USAGE"), 1},
		"has_tablespace_privilege":           {"CREATE", always(""), 1},
		"has_parameter_privilege":            {"SET ALTER SYSTEM", always(""), 1},
		"pg_has_role":                        {onRoles, onRole, 1},
	} {
		define(kind.check, name)
	}
}

const onRoles = "USAGE MEMBER SET"

// check takes an optional role, the object, and a list of privileges of which any will do.
func (p privileges) check(c *Call) (value.Datum, error) {
	last, role, holds := len(c.Args)-1, c.User, false
	switch {
	case last == p.parts:
	case c.Types[0] != value.Name:
		role = c.roleWithOID(c.oid(0))
	case c.text(0) == "public":
		role = ""
	default:
		role = c.text(0)
		if err := c.checkRole(role); err != nil {
			return null, err
		}
	}
	found, held, err := p.find(c, last-p.parts, role)
	if err != nil {
		return null, err
	}
	for asked := range strings.SplitSeq(c.text(last), ",") {
		name, _, withOption := strings.Cut(strings.ToUpper(strings.TrimSpace(asked)), " WITH ")
		if name == "" || !strings.Contains(" "+p.known+" ", " "+name+" ") {
			return null, pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(asked))
		}
		holds = holds || !withOption && slices.Contains(strings.Fields(held), name)
	}
	return value.Datum{Int: value.Truth(holds), Null: !found}, nil
}

func always(held string) finder {
	return func(*Call, int, string) (bool, string, error) { return true, held, nil }
}

func heldIf(allowed bool, held string) string {
	if allowed {
		return held
	}
	return ""
}

func onTable(c *Call, i int, role string) (found bool, held string, err error) {
	table, err := c.class(i)
	switch {
	case table == nil || table.table == nil:
		return table != nil, "SELECT", err
	case table.kind == 'm':
		return true, heldIf(table.table.Stored.Admits(role), "SELECT"), nil
	case !table.table.IsOwn() && role != c.User && role != "" && !c.Catalog.Accounts().IsOpen():
		return false, "", pgerr.Unsupported("asking for another user's privileges at a source")
	}
	return true, heldIf(!table.table.Forbidden, "SELECT"), nil
}

func onColumn(c *Call, i int, role string) (found bool, held string, err error) {
	found, held, err = onTable(c, i, role)
	if !found {
		return false, "", err
	}
	table, _ := c.class(i)
	column, err := c.column(table, i+1)
	return column != nil, held, err
}

func onSequence(c *Call, i int, _ string) (found bool, held string, err error) {
	sequence, err := c.class(i)
	return sequence != nil, "", err
}

func onSchema(c *Call, i int, role string) (found bool, held string, err error) {
	var schema *object
	if c.Types[i] == value.Text {
		schema = c.schemaNamed(c.text(i))
	} else {
		schema = find(c.View, schemas, c.oid(i))
	}
	switch {
	case schema != nil:
		return true, "USAGE " + heldIf(c.mayCreateIn(schema.name, role), "CREATE"), nil
	case c.Types[i] == value.Text:
		return false, "", definition.NoSchema(c.text(i))
	}
	return false, "", nil
}

func onReference(kind *value.Type, held string) finder {
	return func(c *Call, i int, _ string) (bool, string, error) {
		if c.Types[i] != value.Text {
			return c.Name(kind, c.oid(i)) != "", held, nil
		}
		_, err := c.Find(kind, c.text(i))
		return true, held, err
	}
}

func onRole(c *Call, i int, role string) (found bool, held string, err error) {
	other := c.text(i)
	if c.Types[i] != value.Name {
		other = c.roleWithOID(c.oid(i))
	}
	return true, heldIf(other != "" && other == role || other == administrators && c.isAdmin(role), onRoles), nil
}
