//go:build !serverless

package kernel

import (
	"maps"
	"slices"
)

// Signatures lists all that have a kernel, in order.
func Signatures() []string { return slices.Sorted(maps.Keys(registry)) }

// GeneratorSignatures lists all that have a generator, in order.
func GeneratorSignatures() []string { return slices.Sorted(maps.Keys(generators)) }
