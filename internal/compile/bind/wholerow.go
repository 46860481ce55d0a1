package bind

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
)

// paddedInput is an input of an outer join, in place of whose rows the join may put NULLs.
type paddedInput struct {
	slot *algebra.Node // in the join
	scan *algebra.Scan // if the input is just a table
	// marker is true in the input's own rows. It is added when a whole-row reference first needs it.
	marker *algebra.Column
}

func newPaddedInput(slot *algebra.Node) *paddedInput {
	scan, _ := (*slot).(*algebra.Scan)
	return &paddedInput{slot: slot, scan: scan}
}

// notePadding records which of a join's inputs it pads. A join is noted after those inside it.
func (b *binder) notePadding(join *algebra.Join) {
	if join.Kind == algebra.FullJoin {
		b.padded = append(b.padded, newPaddedInput(&join.Left))
	}
	if join.Kind != algebra.InnerJoin {
		b.padded = append(b.padded, newPaddedInput(&join.Right))
	}
}

// wholeRow returns a relation's row as one value. Where an outer join padded it, that is NULL, not a row of NULLs.
func (b *binder) wholeRow(r *relation, location int32) *algebra.Expr {
	if r.isScalar {
		return located(r.fields[0].expr, location)
	}
	fields := r.starred()
	if r.whole != nil {
		fields = r.whole
	}
	row := recordOf(locatedFields(fields, location), location)
	present := b.presence(row)
	if present == nil {
		return row
	}
	return located(algebra.NewExpr(algebra.Case, row.Type, present, row, algebra.NewNull(row.Type)), location)
}

// presence returns a condition that holds where row is not padding, or nil if it never is.
func (b *binder) presence(row *algebra.Expr) *algebra.Expr {
	first := row.Find(func(e *algebra.Expr) bool { return e.Op == algebra.ColumnRef })
	input := lists.Find(b.padded, func(p *paddedInput) bool { return algebra.SetOf((*p.slot).Columns()...).Covers(row) })
	if first == nil || input == nil {
		return nil
	}
	// A key column serves as well, and costs nothing.
	if scan := input.scan; scan != nil && scan.Table.KeyHolds() {
		for _, e := range row.Args {
			if e.Op == algebra.ColumnRef && slices.Contains(scan.Table.PrimaryKey, e.Column.Attribute) && e.Column.Attribute.NotNull {
				return negatedIf(true, predicate(algebra.IsNull, row.Location, e))
			}
		}
	}
	if input.marker == nil {
		marker := assign("present", algebra.NewBool(true))
		marker.Column.Qualifier, b.levels[marker.Column] = first.Column.Qualifier, b.levels[first.Column]
		input.marker = marker.Column
		*input.slot = &algebra.Project{Input: *input.slot, Assignments: []algebra.Assignment{marker}}
	}
	return predicate(algebra.IsTrue, row.Location, located(input.marker.Ref(), row.Location))
}
