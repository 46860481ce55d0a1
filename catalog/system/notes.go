package system

import (
	"maps"
	"slices"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func init() { contents["pg_description"] = writeDescriptions }

// comment is a row of pg_description, for an object other than a column.
type comment struct {
	oid               value.OID
	catalogName, text string
}

// domain is a domain as the first source that has it defines it.
type domain struct {
	*catalog.Domain
	source string
}

// domainCheck is a row of pg_constraint that belongs to no table.
type domainCheck struct {
	object
	*algebra.Constraint
	on *typeEntry
}

func (d *directory) addComment(catalogName string, oid value.OID, text string) {
	if text != "" && d.comments.byOID[oid] == nil {
		d.comments.add(oid, &comment{oid, catalogName, text})
	}
}

// addNotes adds a source's notes, where no earlier source has any on the same object.
func (d *directory) addNotes(source string, notes *catalog.Notes) {
	for _, remote := range slices.Sorted(maps.Keys(notes.SchemaComments)) {
		if oid := schemaOID(d.catalog, catalog.SchemaName(source, remote)); d.schemas.byOID[oid] != nil {
			d.addComment("pg_namespace", oid, notes.SchemaComments[remote])
		}
	}
	for _, f := range d.functions.all {
		d.addComment("pg_proc", f.OID, notes.Comments[f.OID])
	}
	for _, t := range d.types.all {
		d.addComment("pg_type", t.oid, notes.Comments[t.oid])
		if described := notes.Domains[t.oid]; described != nil && t.domain == nil {
			t.domain = &domain{described, source}
			for _, check := range described.Checks {
				own := d.part(t.object, "constraint", check.Name)
				d.domainChecks.add(own.oid, &domainCheck{own, check, t})
			}
		}
	}
}

func writeDescriptions(v *View, w *Writer) {
	write := func(catalogName string, oid value.OID, column int16, text string) {
		w.Row().OID("objoid", oid).OID("classoid", builtin.Relation("pg_catalog", catalogName).OID).
			Int("objsubid", int64(column)).Text("description", text)
	}
	for c := range each(v, comments) {
		write(c.catalogName, c.oid, 0, c.text)
	}
	for c := range each(v, classes) {
		for _, a := range c.attributes {
			if a.Comment != "" {
				write("pg_class", c.oid, a.Number, a.Comment)
			}
		}
	}
}

func objectComment(c *Call, found *comment) value.Datum {
	if len(c.Args) > 1 && c.text(1) != found.catalogName {
		return null
	}
	return text(found.text)
}

func writeDomainChecks(v *View, w *Writer) {
	for c := range each(v, domainChecks) {
		w.Row().OID("oid", c.oid).Text("conname", c.name).OID("connamespace", c.namespace).letter("contype", 'c').
			Bool("convalidated", c.Valid).OID("contypid", c.on.oid).letter("confupdtype", ' ').letter("confdeltype", ' ').
			letter("confmatchtype", ' ').Bool("conislocal", true).Bool("conenforced", true)
	}
}
