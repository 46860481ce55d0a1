package system

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func init() {
	contents["pg_namespace"] = writeNamespaces
	contents["pg_class"] = writeClasses
	contents["pg_attribute"] = writeAttributes
	contents["pg_attrdef"] = writeDefaults
	contents["pg_index"] = writeIndexes
	contents["pg_constraint"] = writeConstraints
	contents["pg_am"] = writeAccessMethods
}

func writeNamespaces(v *View, w *Writer) {
	for s := range each(v, schemas) {
		w.Row().OID("oid", s.oid).Text("nspname", s.name).OID("nspowner", v.RoleOID(v.schemaOwner(s.name))).
			Array("nspacl", Texts(v.schemaACL(s.name)))
	}
}

// rows returns pg_class's estimate, which is -1 where there is none.
func (c *class) rows() float64 {
	switch {
	case c.index != nil:
		return c.index.Rows
	case c.holdsRows() && (c.table.Analyzed || c.isTemporary()):
		return c.table.Rows
	}
	return -1
}

func (c *class) bytes() int64 {
	switch {
	case c.index != nil:
		return c.index.Bytes
	case c.holdsRows():
		return c.table.Bytes
	}
	return 0
}

func writeClasses(v *View, w *Writer) {
	// psql looks for a table's foreign keys only if it has triggers, as PostgreSQL's do.
	linked, checks := map[*class]bool{}, map[*class]int{}
	for c := range each(v, constraints) {
		switch c.Kind {
		case "f":
			linked[c.on], linked[c.referenced] = true, true
		case "c":
			checks[c.on]++
		}
	}
	for c := range each(v, classes) {
		w.Row().OID("oid", c.oid).Text("relname", c.name).OID("relnamespace", c.namespace).OID("reltype", c.rowType).
			OID("relowner", v.RoleOID(v.classOwner(c))).letter("relkind", c.kind).letter("relpersistence", "pt"[value.Truth(c.isTemporary())]).
			Int("relpages", c.bytes()/pageSize).float("reltuples", c.rows()).count("relnatts", len(c.attributes)).
			count("relchecks", checks[c]).Bool("relhasindex", len(c.indexes) > 0).Bool("relhasrules", c.kind == 'v' || c.kind == 'm').
			Bool("relhastriggers", linked[c]).Bool("relispopulated", c.isPopulated()).letter("relreplident", "nd"[value.Truth(c.holdsRows())])
		switch c.kind {
		case 'r', 'm':
			w.OID("relam", heapOID).OID("relfilenode", c.oid)
		case 'i':
			w.OID("relam", v.accessMethodOID(c.index.Method)).OID("relfilenode", c.oid)
		}
	}
}

// declared returns the type and the modifier that a column was declared with.
func declared(a *algebra.Attribute) (*value.Type, int32) {
	if a.Domain != nil {
		return a.Domain, value.NoTypmod
	}
	return a.Type, algebra.ShownTypmod(a.Type, a.Typmod)
}

func writeAttributes(v *View, w *Writer) {
	for c := range each(v, classes) {
		for _, a := range c.attributes {
			t, typmod := declared(a)
			storage := storageOf(a.Type)
			w.Row().OID("attrelid", c.oid).Text("attname", a.Name).OID("atttypid", t.OID).Int("atttypmod", int64(typmod)).
				Int("attnum", int64(a.Number)).Int("attlen", int64(t.Size)).Int("attcacheoff", -1).Bool("attndims", t.IsArray()).
				Bool("attbyval", storage.ByValue).letter("attalign", storage.Alignment).letter("attstorage", storage.Strategy).
				Bool("attnotnull", a.NotNull).Bool("atthasdef", a.Default != "").Bool("attislocal", true).
				letter("attidentity", a.Identity).letter("attgenerated", a.Generated).
				OID("attcollation", collationOID(v.Catalog, a.Collation))
		}
	}
}

func writeDefaults(v *View, w *Writer) {
	for c := range each(v, classes) {
		for _, a := range c.attributes {
			if a.Default == "" {
				continue
			}
			w.Row().OID("adrelid", c.oid).Int("adnum", int64(a.Number)).Text("adbin", a.Default)
			if w.wants("oid") {
				w.OID("oid", v.Catalog.OID(fmt.Sprint("default ", c.oid, " ", a.Name)))
			}
		}
	}
}

func writeIndexes(v *View, w *Writer) {
	for c := range each(v, classes) {
		index := c.index
		if index == nil {
			continue
		}
		var collations []value.OID
		var expressions []string
		for i, a := range c.attributes[:index.Keys] {
			collations = append(collations, collationOID(v.Catalog, a.Collation))
			if index.Columns[i] == 0 {
				expressions = append(expressions, index.Terms[i])
			}
		}
		w.Row().OID("indexrelid", c.oid).OID("indrelid", c.table.OID).count("indnatts", len(index.Columns)).
			count("indnkeyatts", index.Keys).Bool("indisunique", index.Unique).Bool("indisprimary", index.Primary).
			Bool("indnullsnotdistinct", strings.Contains(index.Definition, ") NULLS NOT DISTINCT")).
			Bool("indisexclusion", index.Exclusion).Bool("indimmediate", !index.Deferrable).Bool("indisclustered", index.Clustered).
			Bool("indisvalid", index.Valid).Bool("indisready", true).Bool("indislive", true).
			Array("indkey", Numbers(index.Columns)).Array("indoption", Numbers(index.Options)).
			Array("indcollation", Numbers(collations)).Array("indclass", make([]value.Datum, index.Keys)).
			TextOrNull("indexprs", strings.Join(expressions, ", ")).TextOrNull("indpred", index.Predicate)
	}
}

func writeConstraints(v *View, w *Writer) {
	for c := range each(v, constraints) {
		w.Row().OID("oid", c.oid).Text("conname", c.name).OID("connamespace", c.namespace).letter("contype", c.Kind[0]).
			Bool("condeferrable", c.Deferrable).Bool("condeferred", c.Deferred).Bool("convalidated", c.Valid).
			OID("conrelid", c.on.oid).OID("conindid", c.indexOID()).Array("conkey", Numbers(c.Columns)).
			letter("confupdtype", cmp.Or(c.OnUpdate, " ")[0]).letter("confdeltype", cmp.Or(c.OnDelete, " ")[0]).
			letter("confmatchtype", cmp.Or(c.Match, " ")[0]).
			Bool("conislocal", true).Bool("connoinherit", c.Kind != "c").Bool("conenforced", true).TextOrNull("conbin", c.check())
		if c.referenced != nil {
			w.OID("confrelid", c.referenced.oid).Array("confkey", Numbers(c.ReferencedColumns))
		}
	}
	writeDomainChecks(v, w)
}

// check returns the condition of a CHECK constraint, and otherwise "".
func (c *constraint) check() string {
	condition, is := strings.CutPrefix(c.Definition, "CHECK (")
	if !is {
		return ""
	}
	return condition[:strings.LastIndexByte(condition, ')')]
}

// builtinMethods are PostgreSQL's index access methods, by OID.
var builtinMethods = map[string]value.OID{"btree": 403, "hash": 405, "gist": 783, "gin": 2742, "brin": 3580, "spgist": 4000}

func (v *View) accessMethodOID(name string) value.OID {
	return namedOID(v.Catalog, builtinMethods, "method", name)
}

func writeAccessMethods(v *View, w *Writer) {
	w.Row().OID("oid", heapOID).Text("amname", "heap").letter("amtype", 't')
	names := slices.Collect(maps.Keys(builtinMethods))
	for c := range each(v, classes) {
		if c.index != nil && !slices.Contains(names, c.index.Method) {
			names = append(names, c.index.Method)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		w.Row().OID("oid", v.accessMethodOID(name)).Text("amname", name).letter("amtype", 'i')
	}
}
