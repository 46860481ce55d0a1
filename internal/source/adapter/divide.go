package adapter

import (
	"cmp"
	"slices"

	"pgsmj/internal/base/algebra"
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
		conditions[one.Late] = one.AnyOf()
		// A coarse test might find one row for two batches.
		if scan != nil && one.SuitsIndex(scan.Table) && isFaithfulInBatches(flavor, one) {
			sought = append(sought, one)
		}
	}
	if len(sought) == 0 {
		return []statement{written()}
	}
	list := slices.MinFunc(sought, func(a, b source.Restriction) int { return cmp.Compare(a.Fraction, b.Fraction) })
	var parts []statement
	for from := 0; from < list.Keys.Len(); from += batchKeys {
		conditions[list.Late] = list.Part(from, from+batchKeys).AnyOf()
		parts = append(parts, written())
	}
	return parts
}

func isFaithfulInBatches(flavor Flavor, list source.Restriction) bool {
	for from := 0; from < list.Keys.Len(); from += batchKeys {
		if fidelityOf(flavor, list.Part(from, from+batchKeys).AnyOf()) < Faithful {
			return false
		}
	}
	return true
}
