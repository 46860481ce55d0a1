package system

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// These are the views of information_schema.
func init() {
	contents["information_schema_catalog_name"] = func(v *View, w *Writer) { w.Row().Text("catalog_name", v.Path.Database) }
	contents["schemata"] = func(v *View, w *Writer) {
		for s := range each(v, schemas) {
			w.Row().Text("catalog_name", v.Path.Database).Text("schema_name", s.name).Text("schema_owner", v.schemaOwner(s.name))
		}
	}
	contents["character_sets"] = func(v *View, w *Writer) {
		w.Row().Text("character_set_name", "UTF8").Text("character_repertoire", "UCS").Text("form_of_use", "UTF8").
			Text("default_collate_catalog", v.Path.Database)
	}
	contents["tables"] = writeStandardTables
	contents["views"] = writeStandardViews
	contents["columns"] = writeStandardColumns
	contents["routines"] = writeRoutines
	contents["table_privileges"], contents["role_table_grants"] = writeGrants, writeGrants
	contents["table_constraints"] = writeTableConstraints
	contents["key_column_usage"] = writeKeyColumns
	contents["constraint_column_usage"] = writeConstraintColumns
	contents["referential_constraints"] = writeReferences
	contents["check_constraints"] = writeChecks
}

// relations returns the tables and plain views. The standard has no materialized ones.
func (v *View) relations(of kind[class]) []*class {
	return lists.Filter(slices.Collect(each(v, of)), func(c *class) bool { return c.isRelation() && c.kind != 'm' })
}

// The three columns that name an object.
var (
	tableColumns      = [3]string{"table_catalog", "table_schema", "table_name"}
	constraintColumns = [3]string{"constraint_catalog", "constraint_schema", "constraint_name"}
)

func (v *View) writeName(w *Writer, columns [3]string, schema, name string) *Writer {
	return w.Text(columns[0], v.Path.Database).Text(columns[1], schema).Text(columns[2], name)
}

func (v *View) tableRow(w *Writer, c *class) *Writer {
	return v.writeName(w.Row(), tableColumns, c.schema, c.name)
}

func writeStandardTables(v *View, w *Writer) {
	listed := classes
	if v.Catalog.OutlinesSuffice() {
		listed = outlines
	}
	for _, c := range v.relations(listed) {
		kind := "BASE TABLE"
		if c.kind == 'v' {
			kind = "VIEW"
		} else if c.isTemporary() {
			kind = "LOCAL TEMPORARY"
		}
		v.tableRow(w, c).Text("table_type", kind).yesNo("is_insertable_into", c.isTemporary()).yesNo("is_typed", false)
	}
}

func writeStandardViews(v *View, w *Writer) {
	for _, c := range v.relations(classes) {
		if c.kind == 'v' {
			v.tableRow(w, c).Text("check_option", "NONE").yesNo("is_updatable", false).yesNo("is_insertable_into", false).
				yesNo("is_trigger_updatable", false).yesNo("is_trigger_deletable", false).yesNo("is_trigger_insertable_into", false)
			v.writeDefinition(w, "view_definition", c)
		}
	}
}

func writeGrants(v *View, w *Writer) {
	for _, c := range v.relations(classes) {
		if !c.table.Forbidden {
			v.tableRow(w, c).Text("grantor", v.User).Text("grantee", v.User).Text("privilege_type", "SELECT").
				yesNo("is_grantable", false).yesNo("with_hierarchy", true)
		}
	}
}

func writeStandardColumns(v *View, w *Writer) {
	for _, c := range v.relations(classes) {
		for _, a := range c.attributes {
			v.tableRow(w, c).Text("column_name", a.Name).Int("ordinal_position", int64(a.Number)).yesNo("is_nullable", !a.NotNull).
				Text("dtd_identifier", strconv.Itoa(int(a.Number))).yesNo("is_self_referencing", false).
				yesNo("is_identity", a.Identity != 0).yesNo("identity_cycle", false).yesNo("is_updatable", false)
			v.writeColumnType(w, a)
			if a.Identity != 0 {
				w.Text("identity_generation", map[byte]string{'a': "ALWAYS", 'd': "BY DEFAULT"}[a.Identity])
				writeIdentity(w, a.Sequence)
			}
			if a.Generated != 0 {
				w.Text("is_generated", "ALWAYS").TextOrNull("generation_expression", v.localize(c.table.Source, a.Default))
			} else {
				w.Text("is_generated", "NEVER").TextOrNull("column_default", v.localize(c.table.Source, a.Default))
			}
		}
	}
}

func standardType(t *value.Type) string {
	switch {
	case t.Category == value.ArrayCategory:
		return "ARRAY"
	case t.OID >= value.FirstUserOID:
		return "USER-DEFINED"
	}
	return t.SQLName
}

func (v *View) writeColumnType(w *Writer, a *algebra.Attribute) {
	v.writeName(w, [3]string{"udt_catalog", "udt_schema", "udt_name"}, a.Type.Schema, a.Type.Name).
		Text("data_type", standardType(a.Type))
	for column, size := range sizes(a.Type, a.Typmod) {
		w.Int(column, int64(size))
	}
	if fields := intervalModifier(a.Typmod); a.Type == value.Interval && strings.HasPrefix(fields, " ") {
		w.Text("interval_type", strings.ToUpper(fields[1:]))
	}
	if a.Domain != nil {
		v.writeName(w, [3]string{"domain_catalog", "domain_schema", "domain_name"}, a.Domain.Schema, a.Domain.Name)
	}
	if c := a.Collation; c != nil && !c.IsDefault() && !c.IsEnum() {
		v.writeName(w, [3]string{"collation_catalog", "collation_schema", "collation_name"}, collationSchema(c), c.Name)
	}
}

var constraintKinds = map[string]string{"c": "CHECK", "f": "FOREIGN KEY", "p": "PRIMARY KEY", "u": "UNIQUE"}

// eachNotNull visits the NOT NULL columns, which the standard counts as CHECK constraints, with PostgreSQL's names for those.
func (v *View) eachNotNull(visit func(c *class, a *algebra.Attribute, name string)) {
	for _, c := range v.relations(classes) {
		for _, a := range c.attributes {
			if a.NotNull && !c.table.IsSystem() {
				visit(c, a, fmt.Sprintf("%d_%d_%d_not_null", c.namespace, c.oid, a.Number))
			}
		}
	}
}

func writeTableConstraints(v *View, w *Writer) {
	write := func(on *class, name string, c *algebra.Constraint) {
		v.writeName(v.tableRow(w, on), constraintColumns, on.schema, name).Text("constraint_type", constraintKinds[c.Kind]).
			yesNo("is_deferrable", c.Deferrable).yesNo("initially_deferred", c.Deferred).yesNo("enforced", true)
		if c.Kind == "u" {
			w.yesNo("nulls_distinct", !strings.HasPrefix(c.Definition, "UNIQUE NULLS NOT"))
		}
	}
	for c := range each(v, constraints) {
		if constraintKinds[c.Kind] != "" {
			write(c.on, c.name, c.Constraint)
		}
	}
	v.eachNotNull(func(c *class, _ *algebra.Attribute, name string) { write(c, name, &algebra.Constraint{Kind: "c"}) })
}

func writeChecks(v *View, w *Writer) {
	for c := range each(v, constraints) {
		if c.Kind == "c" {
			v.writeName(w.Row(), constraintColumns, c.schema, c.name).Text("check_clause", v.localize(c.on.table.Source, c.check()))
		}
	}
	v.eachNotNull(func(c *class, a *algebra.Attribute, name string) {
		v.writeName(w.Row(), constraintColumns, c.schema, name).Text("check_clause", a.Name+" IS NOT NULL")
	})
}

func writeKeyColumns(v *View, w *Writer) {
	for c := range each(v, constraints) {
		if c.Kind == "c" || c.Kind == "x" {
			continue
		}
		index := find(v, classes, c.indexOID())
		for i, number := range c.Columns {
			v.writeName(v.tableRow(w, c.on), constraintColumns, c.schema, c.name).Text("column_name", c.on.attribute(number).Name).
				count("ordinal_position", i+1)
			if c.Kind == "f" && index != nil {
				w.count("position_in_unique_constraint", 1+slices.Index(index.index.Columns, c.ReferencedColumns[i]))
			}
		}
	}
}

func writeConstraintColumns(v *View, w *Writer) {
	for c := range each(v, constraints) {
		table, columns := c.on, c.Columns
		if c.Kind == "f" {
			table, columns = c.referenced, c.ReferencedColumns
		}
		for _, number := range columns {
			if a := table.attribute(number); a != nil && c.Kind != "x" {
				v.writeName(v.tableRow(w, table), constraintColumns, c.schema, c.name).Text("column_name", a.Name)
			}
		}
	}
}

func writeReferences(v *View, w *Writer) {
	actions := map[string]string{"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
	for c := range each(v, constraints) {
		if c.Kind != "f" {
			continue
		}
		v.writeName(w.Row(), constraintColumns, c.schema, c.name).Text("update_rule", actions[c.OnUpdate]).
			Text("delete_rule", actions[c.OnDelete]).Text("match_option", map[string]string{"f": "FULL", "s": "NONE"}[c.Match])
		for _, key := range c.referenced.table.Constraints {
			if key.Kind != "f" && key.Index == c.Index {
				v.writeName(w, [3]string{"unique_constraint_catalog", "unique_constraint_schema", "unique_constraint_name"},
					c.referenced.schema, key.Name)
			}
		}
	}
}
