// Package lists has the operations on slices that the standard package slices lacks.
package lists

import "slices"

// Map returns a new slice with f's result for each item. It calls f in the items' order.
func Map[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// Filter returns a new slice with the items that pass a test.
func Filter[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}

// Find returns the first item that passes a test, or else the zero value.
func Find[T any](items []T, test func(T) bool) (none T) {
	if at := slices.IndexFunc(items, test); at >= 0 {
		return items[at]
	}
	return none
}
