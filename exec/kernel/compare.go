package kernel

import "pgsmj/internal/base/value"

// comparisons gives each operator's result when its left argument is less than, equal to and greater than its right.
var comparisons = map[string][3]int64{
	"<": {1, 0, 0}, "<=": {1, 1, 0}, "=": {0, 1, 0}, "<>": {1, 0, 1}, ">=": {0, 1, 1}, ">": {0, 0, 1},
}

// registerComparisons adds the six comparison operators for each pair of types, such as "int2,int4". order returns a
// function that yields -1, 0 or 1. It is told when only equality matters, which spares text its collation.
func registerComparisons[A, B value.Element](order func(site *Site, equalityOnly bool) (func(A, B) int, error), pairs ...string) {
	for symbol, outcomes := range comparisons {
		factory := func(site *Site) (Kernel, error) {
			compare, err := order(site, outcomes[0] == outcomes[2])
			if err != nil {
				return nil, err
			}
			return func(args []*value.Vector, out *value.Vector, rows []int32) error {
				a, b := value.Values[A](args[0]), value.Values[B](args[1])
				for _, row := range rows {
					out.Ints[row] = outcomes[compare(a[row], b[row])+1]
				}
				return nil
			}, nil
		}
		for _, pair := range pairs {
			register(factory, symbol+"("+pair+")")
		}
	}
}

// registerIntComparisons is registerComparisons for types that order as their integers do. It makes no call for each row.
func registerIntComparisons(pairs ...string) {
	for symbol, outcomes := range comparisons {
		kernel := func(args []*value.Vector, out *value.Vector, rows []int32) error {
			a, b, results := args[0].Ints, args[1].Ints, out.Ints
			for _, row := range rows {
				results[row] = outcomes[value.Truth(a[row] >= b[row])+value.Truth(a[row] > b[row])]
			}
			return nil
		}
		for _, pair := range pairs {
			register(func(*Site) (Kernel, error) { return kernel, nil }, symbol+"("+pair+")")
		}
	}
}

// always adapts an order that depends on neither settings nor collation.
func always[A, B value.Element](compare func(A, B) int) func(*Site, bool) (func(A, B) int, error) {
	return func(*Site, bool) (func(A, B) int, error) { return compare, nil }
}
