package adapter

import (
	"cmp"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// batchKeys is how many keys one statement seeks in an index. MySQL gives up on the index for a list that is much longer.
const batchKeys = 5000

// divide returns statements that together read what a query does, less some rows that fail its restrictions.
func divide(flavor Flavor, query *source.Query, restrictions []source.Restriction) []statement {
	conditions := map[*algebra.Expr]*algebra.Expr{}
	written := func() statement {
		s, _ := newWriter(flavor, conditions).statement(query) // The plan has been written before, and a restriction that cannot be is left out.
		return s
	}
	scan := algebra.OnlyScan(query.Plan)
	var sought []source.Restriction
	for _, one := range restrictions {
		if one.Keys == nil {
			conditions[one.Late] = one.Condition
			continue
		} else if one.Keys.Len() == 0 && scan != nil {
			return nil
		}
		conditions[one.Late] = among(one, 0, one.Keys.Len())
		// A coarse test might find one row for two batches.
		if key := one.Condition.Args[0].Plain(); scan != nil && one.Fraction < source.IndexedFraction && key.Op == algebra.ColumnRef &&
			scan.Table.IndexOn(key.Column.Attribute) && isFaithfulInBatches(flavor, one) {
			sought = append(sought, one)
		}
	}
	if len(sought) == 0 {
		return []statement{written()}
	}
	list := slices.MinFunc(sought, func(a, b source.Restriction) int { return cmp.Compare(a.Fraction, b.Fraction) })
	var parts []statement
	for from := 0; from < list.Keys.Len(); from += batchKeys {
		conditions[list.Late] = among(list, from, from+batchKeys)
		parts = append(parts, written())
	}
	return parts
}

func isFaithfulInBatches(flavor Flavor, list source.Restriction) bool {
	for from := 0; from < list.Keys.Len(); from += batchKeys {
		if fidelityOf(flavor, among(list, from, from+batchKeys)) < Faithful {
			return false
		}
	}
	return true
}

// among returns the condition that a restriction's key is one of a stretch of its list.
func among(list source.Restriction, from, to int) *algebra.Expr {
	all := &value.Batch{Rows: list.Keys.Len(), Columns: []*value.Vector{list.Keys}}
	list.Keys = all.Slice(from, min(to, all.Rows)).Columns[0]
	return list.AnyOf()
}
