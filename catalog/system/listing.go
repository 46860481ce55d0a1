package system

import (
	"cmp"
	"iter"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// listing keeps objects in order, and finds them by OID.
type listing[T any] struct {
	all   []*T
	byOID map[value.OID]*T
}

func (l *listing[T]) add(oid value.OID, item *T) *T {
	if l.byOID == nil {
		l.byOID = map[value.OID]*T{}
	}
	l.all = append(l.all, item)
	l.byOID[oid] = item
	return item
}

// kind selects one kind of object from a view's shared directory, and from its temporary one.
type kind[T any] func(*View) [2]*listing[T]

// each yields the objects of one kind.
func each[T any](v *View, of kind[T]) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, l := range of(v) {
			for _, item := range l.all {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// find returns the object of one kind that has an OID, or nil.
func find[T any](v *View, of kind[T], oid value.OID) *T {
	both := of(v)
	return cmp.Or(both[0].byOID[oid], both[1].byOID[oid])
}

// findClass returns the class that has an OID, whether or not it is listed, or nil.
func findClass(directories [2]*directory, oid value.OID) *class {
	return cmp.Or(directories[0].classes.byOID[oid], directories[1].classes.byOID[oid], directories[0].unlisted.byOID[oid])
}

// kindIn returns a kind that some directories have.
func kindIn[T any](directories func(*View) [2]*directory, of func(*directory) *listing[T]) kind[T] {
	return func(v *View) [2]*listing[T] {
		both := directories(v)
		return [2]*listing[T]{of(both[0]), of(both[1])}
	}
}

// The kinds of object that need every table to be described in full.
var (
	classes     = kindIn((*View).detailed, func(d *directory) *listing[class] { return &d.classes })
	constraints = kindIn((*View).detailed, func(d *directory) *listing[constraint] { return &d.constraints })
	comments    = kindIn((*View).detailed, func(d *directory) *listing[comment] { return &d.comments })
)

// The kinds that do not. outlines is classes for those who need only the names and kinds of tables and views.
var (
	outlines     = kindIn((*View).directories, func(d *directory) *listing[class] { return &d.classes })
	schemas      = kindIn((*View).directories, func(d *directory) *listing[object] { return &d.schemas })
	domainChecks = kindIn((*View).directories, func(d *directory) *listing[domainCheck] { return &d.domainChecks })
	types        = kindIn((*View).directories, func(d *directory) *listing[typeEntry] { return &d.types })
	functions    = kindIn((*View).directories, func(d *directory) *listing[algebra.Function] { return &d.functions })
	operators    = kindIn((*View).directories, func(d *directory) *listing[algebra.Function] { return &d.operators })
	collations   = kindIn((*View).directories, func(d *directory) *listing[collate.Collation] { return &d.collations })
)
