package kernel

import (
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(matchElements(0, 1, true), "@>(anyarray,anyarray)")
	register(matchElements(1, 0, true), "<@(anyarray,anyarray)")
	register(matchElements(0, 1, false), "&&(anyarray,anyarray)")
	register(arrayPosition, "array_position(anycompatiblearray,anycompatible)",
		"array_position(anycompatiblearray,anycompatible,int4)")
	register(arrayPositions, "array_positions(anycompatiblearray,anycompatible)")
	register(arrayRemove, "array_remove(anycompatiblearray,anycompatible)")
	register(arrayReplace, "array_replace(anycompatiblearray,anycompatible,anycompatible)")
}

// arraySearch looks for values among one array's elements.
type arraySearch struct {
	elements *value.Vector
	dims     []value.Dimension
	compare  func(a *value.Vector, i int, b *value.Vector, j int) int
}

// newArraySearch prepares to search the site's first argument for values of the given types.
func newArraySearch(site *Site, sought ...*value.Type) (*arraySearch, error) {
	elements, err := newElements(site.Args[0])
	if err != nil || !elements.Type.Orderable() || requireAlike(elements.Type, sought...) != nil {
		return nil, ErrDelegate
	}
	collator, err := site.collatorFor(elements.Type, true)
	return &arraySearch{elements: elements, compare: value.NewComparer(elements.Type, collator)}, err
}

func (s *arraySearch) read(array []byte) {
	value.ReadElements(array, s.elements)
	s.dims = value.AppendDimensions(s.dims[:0], array)
}

// readList reads an array that may have at most one dimension, and returns its lower bound.
func (s *arraySearch) readList(array []byte, purpose string) (int32, error) {
	s.read(array)
	switch len(s.dims) {
	case 0:
		return 1, nil
	case 1:
		return s.dims[0].Lower, nil
	}
	return 0, pgerr.New(pgerr.FeatureNotSupported, "%s multidimensional arrays is not supported", purpose)
}

// matches reports whether an element is not distinct from a value.
func (s *arraySearch) matches(i int, v *value.Vector, row int) bool {
	if s.elements.Nulls[i] || v.Nulls[row] {
		return s.elements.Nulls[i] == v.Nulls[row]
	}
	return s.compare(s.elements, i, v, row) == 0
}

// index returns the first match at or after from, or -1.
func (s *arraySearch) index(from int, v *value.Vector, row int) int {
	for i := from; i < s.elements.Len(); i++ {
		if s.matches(i, v, row) {
			return i
		}
	}
	return -1
}

// matchElements tests whether all, or else any, of one argument's elements are in the other. NULL is in no array.
func matchElements(haystack, needles int, all bool) Factory {
	return func(site *Site) (Kernel, error) {
		search, err := newArraySearch(site)
		if err == nil {
			err = requireAlike(site.Args[0], site.Args[1])
		}
		if err != nil {
			return nil, err
		}
		sought, pace := value.NewVector(search.elements.Type, 0), pace{env: site.Env}
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			search.read(args[haystack].Bytes[row])
			value.ReadElements(args[needles].Bytes[row], sought)
			result := all
			for i := 0; i < sought.Len() && result == all; i++ {
				if err := pace.after(len(args[haystack].Bytes[row])); err != nil {
					return err
				}
				result = !sought.Nulls[i] && search.index(0, sought, i) >= 0
			}
			out.Ints[row] = value.Truth(result)
			return nil
		}), nil
	}
}

const searching = "searching for elements in"

func arrayPosition(site *Site) (Kernel, error) {
	search, err := newArraySearch(site, site.Args[1])
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		out.Nulls[row] = true
		if args[0].Nulls[row] {
			return nil
		}
		lower, err := search.readList(args[0].Bytes[row], searching)
		if err != nil {
			return err
		}
		start := int64(math.MinInt32)
		switch {
		case len(args) == 2:
		case !args[2].Nulls[row]:
			start = args[2].Ints[row]
		// PostgreSQL first looks for an easy way to say that there is no match.
		case search.elements.Len() > 0 && (!args[1].Nulls[row] || search.index(0, args[1], int(row)) >= 0):
			return pgerr.New(pgerr.NullValueNotAllowed, "initial position must not be null")
		}
		i := search.index(int(max(start-int64(lower), 0)), args[1], int(row))
		out.Ints[row], out.Nulls[row] = int64(lower)+int64(i), i < 0
		return nil
	}), err
}

// searchingArrays returns a kernel that builds an array from the first argument, unless that is NULL.
func searchingArrays(site *Site, fill func(*arrayBuilder, *arraySearch, []*value.Vector, int) error) (Kernel, error) {
	search, err := newArraySearch(site, site.Args[1:]...)
	if err != nil {
		return nil, err
	}
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
		if args[0].Nulls[row] {
			return false, nil
		}
		return true, fill(b, search, args, int(row))
	})
}

func arrayPositions(site *Site) (Kernel, error) {
	return searchingArrays(site, func(b *arrayBuilder, search *arraySearch, args []*value.Vector, row int) error {
		lower, err := search.readList(args[0].Bytes[row], searching)
		for i := range search.elements.Len() {
			if search.matches(i, args[1], row) {
				b.add(value.Datum{Int: int64(lower) + int64(i)})
			}
		}
		b.list(1)
		return err
	})
}

func arrayRemove(site *Site) (Kernel, error) {
	return searchingArrays(site, func(b *arrayBuilder, search *arraySearch, args []*value.Vector, row int) error {
		lower, err := search.readList(args[0].Bytes[row], "removing elements from")
		for i := range search.elements.Len() {
			if !search.matches(i, args[1], row) {
				b.add(search.elements.Datum(i))
			}
		}
		b.list(lower)
		return err
	})
}

func arrayReplace(site *Site) (Kernel, error) {
	return searchingArrays(site, func(b *arrayBuilder, search *arraySearch, args []*value.Vector, row int) error {
		search.read(args[0].Bytes[row])
		for i := range search.elements.Len() {
			if search.matches(i, args[1], row) {
				b.add(args[2].Datum(row))
			} else {
				b.add(search.elements.Datum(i))
			}
		}
		b.dims = append(b.dims, search.dims...)
		return nil
	})
}
