package system

import (
	"strconv"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// The sequences of serial and identity columns are described, since clients learn about those columns from them. They
// cannot be read.
func init() {
	contents["pg_sequence"] = writeSequences
	contents["pg_depend"] = writeOwnership
}

var sequenceAttributes = []*algebra.Attribute{
	{Name: "last_value", Number: 1, Type: value.Int8, Typmod: value.NoTypmod, NotNull: true},
	{Name: "log_cnt", Number: 2, Type: value.Int8, Typmod: value.NoTypmod, NotNull: true},
	{Name: "is_called", Number: 3, Type: value.Bool, Typmod: value.NoTypmod, NotNull: true},
}

func (d *directory) addSequences(of *class) {
	for _, a := range of.attributes {
		if a.Sequence != nil {
			own := d.part(of.object, "sequence", a.Sequence.Name)
			d.classes.add(own.oid, &class{object: own, kind: 'S', attributes: sequenceAttributes, table: of.table, owner: a})
		}
	}
}

func writeSequences(v *View, w *Writer) {
	for c := range each(v, classes) {
		if c.owner != nil {
			s := c.owner.Sequence
			w.Row().OID("seqrelid", c.oid).OID("seqtypid", s.Type).Int("seqstart", s.Start).Int("seqincrement", s.Increment).
				Int("seqmin", s.Min).Int("seqmax", s.Max).Int("seqcache", s.Cache).Bool("seqcycle", s.Cycle)
		}
	}
}

// writeOwnership writes the only dependencies that are shown: those of sequences on their columns.
func writeOwnership(v *View, w *Writer) {
	pgClass := builtin.Relation("pg_catalog", "pg_class").OID
	for c := range each(v, classes) {
		if c.owner != nil {
			w.Row().OID("classid", pgClass).OID("objid", c.oid).OID("refclassid", pgClass).OID("refobjid", c.table.OID).
				Int("refobjsubid", int64(c.owner.Number)).letter("deptype", "ai"[value.Truth(c.owner.Identity != 0)])
		}
	}
}

// writeIdentity adds to a row of information_schema.columns. A partition's identity column has no sequence of its own.
func writeIdentity(w *Writer, s *algebra.Sequence) {
	if s != nil {
		decimal := func(n int64) string { return strconv.FormatInt(n, 10) }
		w.Text("identity_start", decimal(s.Start)).Text("identity_increment", decimal(s.Increment)).
			Text("identity_minimum", decimal(s.Min)).Text("identity_maximum", decimal(s.Max)).yesNo("identity_cycle", s.Cycle)
	}
}
