package definition

// A view names its inputs, and is read with the rights of somebody other than their owners. Two records keep those owners from
// choosing what it reads: each Input has its owner, and a materialized view has the digests of the views below it.

import (
	"fmt"
	"maps"
	"slices"
)

// Digest identifies a view's name and query.
func (r *Relation) Digest() string {
	return checksum(fmt.Appendf(nil, "%q %q %q", r.Schema, r.Name, r.View.SQL))
}

// DigestsBelow returns the digests of the plain views that reading a view expands, at any depth, in order.
func (s *Set) DigestsBelow(view *View) []string {
	digests := map[string]bool{}
	for pending := slices.Clone(view.Inputs); len(pending) > 0; pending = pending[1:] {
		r := s.Relations[pending[0].Key]
		if r != nil && r.Object().Kind == ViewKind && !digests[r.Digest()] {
			digests[r.Digest()] = true
			pending = append(pending, r.View.Inputs...)
		}
	}
	return slices.Sorted(maps.Keys(digests))
}

// recordInputs makes both records for a file from before version 3, which has neither. It takes the inputs as they now are.
func (s *Set) recordInputs() {
	for _, r := range s.Relations {
		if r.View == nil {
			continue
		}
		for i, input := range r.View.Inputs {
			if read := s.Relations[input.Key]; read != nil && read.View != nil {
				r.View.Inputs[i].Owner = read.Owner
			}
		}
		if r.Stored != nil {
			r.Stored.Digests = s.DigestsBelow(r.View)
		}
	}
}
