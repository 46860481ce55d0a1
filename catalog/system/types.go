package system

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func init() {
	contents["pg_type"] = writeTypes
	contents["pg_enum"] = writeEnums
	contents["pg_range"] = writeRanges
	contents["pg_collation"] = writeCollations
}

// storageOf describes a source's type as it would a built-in one of its kind. A client picks its decoder by that.
func storageOf(t *value.Type) builtin.Storage {
	like := func(name string, kind byte) builtin.Storage {
		storage := builtin.StorageOf(builtin.TypeNamed(name))
		storage.Kind = kind
		return storage
	}
	switch {
	case t.OID < value.FirstUserOID:
		return builtin.StorageOf(builtin.TypeWithOID(t.OID))
	case t.Base != nil:
		storage := storageOf(t.Base)
		storage.Kind, storage.Input, storage.Receive = 'd', functionOID("domain_in"), functionOID("domain_recv")
		storage.ModifierIn, storage.ModifierOut = 0, 0
		return storage
	case t.Category == value.ArrayCategory:
		return like("_text", 'b')
	case t.Category == value.CompositeCategory:
		return like("record", 'c')
	case t.Category == value.RangeCategory:
		return like("int4range", 'r')
	case t.Category == value.EnumCategory:
		return builtin.Storage{
			Kind: 'e', ByValue: true, Alignment: 'i', Strategy: 'p', Input: functionOID("enum_in"), Output: functionOID("enum_out"),
			Receive: functionOID("enum_recv"), Send: functionOID("enum_send"),
		}
	}
	return like("text", 'b')
}

func functionOID(name string) value.OID { return builtin.Functions(name)[0].OID }

// Stand-ins for the row type of a table, and for its array.
var (
	anyRow      = &value.Type{OID: value.FirstUserOID, Size: -1, Category: value.CompositeCategory}
	anyRowArray = &value.Type{OID: value.FirstUserOID, Size: -1, Category: value.ArrayCategory}
)

func writeTypes(v *View, w *Writer) {
	for entry := range each(v, types) {
		t := entry.Type
		if t == nil {
			t = anyRow
			if entry.element != 0 {
				t = anyRowArray
			}
		}
		storage, delimiter := storageOf(t), t.Delimiter
		if delimiter == 0 {
			delimiter = ','
		}
		w.Row().OID("oid", entry.oid).Text("typname", entry.name).OID("typnamespace", entry.namespace).OID("typowner", ownerOID).
			Int("typlen", int64(t.Size)).Bool("typbyval", storage.ByValue).letter("typtype", storage.Kind).
			letter("typcategory", byte(t.Category)).Bool("typispreferred", t.Preferred).Bool("typisdefined", true).
			letter("typdelim", delimiter).OID("typelem", entry.element).OID("typarray", entry.array).
			OID("typinput", storage.Input).OID("typoutput", storage.Output).OID("typreceive", storage.Receive).
			OID("typsend", storage.Send).OID("typmodin", storage.ModifierIn).OID("typmodout", storage.ModifierOut).
			OID("typsubscript", storage.Subscript).letter("typalign", storage.Alignment).letter("typstorage", storage.Strategy).
			Int("typtypmod", int64(value.NoTypmod)).OID("typcollation", collationOID(v.Catalog, v.collationOf(t)))
		if entry.class != nil {
			w.OID("typrelid", entry.class.oid)
		}
		if t.Base != nil {
			w.OID("typbasetype", t.Base.OID).Int("typtypmod", int64(t.BaseTypmod))
		}
		if d := entry.domain; d != nil {
			w.Bool("typnotnull", d.NotNull).TextOrNull("typdefault", v.localize(d.source, d.Default))
		}
	}
}

// collationOf returns the collation that a type's values have unless told otherwise.
func (v *View) collationOf(t *value.Type) *collate.Collation {
	switch {
	case !t.Collatable:
		return nil
	case t == value.Name || t.Element == value.Name:
		return collate.C
	}
	return v.Catalog.DefaultCollation
}

func writeEnums(v *View, w *Writer) {
	for entry := range each(v, types) {
		if entry.Type == nil {
			continue
		}
		oids := lists.Map(entry.Labels, func(label string) value.OID { return v.Catalog.OID(fmt.Sprint("label ", entry.oid, " ", label)) })
		slices.Sort(oids) // Some clients order labels by their OIDs.
		for i, label := range entry.Labels {
			w.Row().OID("oid", oids[i]).OID("enumtypid", entry.oid).float("enumsortorder", float64(i+1)).Text("enumlabel", label)
		}
	}
}

func writeRanges(v *View, w *Writer) {
	for entry := range each(v, types) {
		if entry.Type == nil || entry.Element == nil || storageOf(entry.Type).Kind != 'r' {
			continue
		}
		w.Row().OID("rngtypid", entry.oid).OID("rngsubtype", entry.Element.OID)
		if multirange := builtin.TypeNamed(strings.Replace(entry.name, "range", "multirange", 1)); multirange != nil {
			w.OID("rngmultitypid", multirange.OID)
		}
	}
}

func writeCollations(v *View, w *Writer) {
	for c := range each(v, collations) {
		w.Row().OID("oid", collationOID(v.Catalog, c)).Text("collname", c.Name).OID("collnamespace", schemaOID(v.Catalog, collationSchema(c))).
			OID("collowner", ownerOID).Bool("collisdeterministic", !c.Nondeterministic).Int("collencoding", -1).
			letter("collprovider", byte(c.Provider))
		switch {
		case c.IsDefault():
			w.letter("collprovider", 'd')
		case c.Provider == collate.Libc:
			w.Text("collcollate", c.Locale).Text("collctype", c.Ctype)
		default:
			w.Text("colllocale", c.Locale).Text("colliculocale", c.Locale).TextOrNull("collicurules", c.Rules)
		}
	}
}

// collationSchema puts the sources' own collations in public, since a name means one collation whatever qualifies it.
func collationSchema(c *collate.Collation) string {
	if c.Schema == "pg_catalog" {
		return c.Schema
	}
	return "public"
}
