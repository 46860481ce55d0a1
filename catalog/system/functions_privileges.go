package system

import (
	"slices"
	"strings"

	"pgsmj/pgerr"
	"pgsmj/value"
)

// privileges says what can be asked about one kind of object.
type privileges struct {
	held, withheld string // lists of names
	// exists looks up the object that the argument at i names or has the OID of, and says whether it may be used.
	exists func(c *Call, i int) (found, allowed bool, err error)
	parts  int // the arguments that name the object
}

// A session may read and use everything that its sources let it, and change nothing of theirs.
func init() {
	const writes = "INSERT UPDATE REFERENCES"
	for name, kind := range map[string]privileges{
		"has_table_privilege":                {"SELECT", writes + " DELETE TRUNCATE TRIGGER MAINTAIN RULE", tableExists, 1},
		"has_any_column_privilege":           {"SELECT", writes, tableExists, 1},
		"has_column_privilege":               {"SELECT", writes, columnExists, 2},
		"has_sequence_privilege":             {"", "USAGE SELECT UPDATE", tableExists, 1},
		"has_schema_privilege":               {"USAGE", "CREATE", schemaExists, 1},
		"has_database_privilege":             {"CONNECT TEMPORARY TEMP", "CREATE", anyExists, 1},
		"has_function_privilege":             {"EXECUTE", "", referenceExists(value.RegProcedure), 1},
		"has_type_privilege":                 {"USAGE", "", referenceExists(value.RegType), 1},
		"has_language_privilege":             {"USAGE", "", anyExists, 1},
		"has_server_privilege":               {"USAGE", "", anyExists, 1},
		"has_foreign_data_wrapper_privilege": {"USAGE", "", anyExists, 1},
		"has_tablespace_privilege":           {"", "CREATE", anyExists, 1},
		"has_parameter_privilege":            {"", "SET ALTER SYSTEM", anyExists, 1},
		"pg_has_role":                        {"USAGE MEMBER SET", "", roleExists, 1},
	} {
		define(kind.check, name)
	}
}

// check takes an optional user, the object, and a list of privileges of which any will do.
func (p privileges) check(c *Call) (value.Datum, error) {
	last, holds := len(c.Args)-1, false
	if last > p.parts && c.Types[0] == value.Name && c.text(0) != "public" {
		if err := c.checkRole(c.text(0)); err != nil {
			return null, err
		}
	}
	found, allowed, err := p.exists(c, last-p.parts)
	if err != nil {
		return null, err
	}
	for asked := range strings.SplitSeq(c.text(last), ",") {
		name, _, withOption := strings.Cut(strings.ToUpper(strings.TrimSpace(asked)), " WITH ")
		switch {
		case slices.Contains(strings.Fields(p.held), name):
			holds = holds || !withOption
		case name == "" || !strings.Contains(" "+p.withheld+" ", " "+name+" "):
			return null, pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(asked))
		}
	}
	return value.Datum{Int: value.Truth(holds && allowed), Null: !found}, nil
}

func anyExists(*Call, int) (found, allowed bool, err error) { return true, true, nil }

func tableExists(c *Call, i int) (found, allowed bool, err error) {
	table, err := c.class(i)
	if table == nil || table.table == nil {
		return table != nil, table != nil, err
	}
	user := c.User
	if i > 0 && c.Types[0] == value.Name {
		user = c.text(0)
	}
	return true, !table.table.Forbidden && (table.kind != 'm' || table.table.Stored.Admits(user)), err
}

func columnExists(c *Call, i int) (found, allowed bool, err error) {
	if found, allowed, err = tableExists(c, i); !found {
		return false, false, err
	}
	table, _ := c.class(i)
	column, err := c.column(table, i+1)
	return column != nil, allowed, err
}

func schemaExists(c *Call, i int) (found, allowed bool, err error) {
	if c.Types[i] != value.Text {
		return find(c.View, schemas, c.oid(i)) != nil, true, nil
	}
	if c.schemaNamed(c.text(i)) == nil {
		return false, false, missingSchema(c.text(i))
	}
	return true, true, nil
}

func referenceExists(kind *value.Type) func(*Call, int) (found, allowed bool, err error) {
	return func(c *Call, i int) (found, allowed bool, err error) {
		if c.Types[i] != value.Text {
			return c.Name(kind, c.oid(i)) != "", true, nil
		}
		_, err = c.Find(kind, c.text(i))
		return true, true, err
	}
}

func roleExists(c *Call, i int) (found, allowed bool, err error) {
	if c.Types[i] == value.Name {
		return true, c.text(i) == c.User, nil
	}
	return true, c.oid(i) == ownerOID, nil
}
