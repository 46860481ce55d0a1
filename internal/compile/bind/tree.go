package bind

import (
	"hash/maphash"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// eachNode visits every node of a parse tree, parents first.
func eachNode(tree protoreflect.Message, visit func(protoreflect.ProtoMessage)) {
	visit(tree.Interface())
	tree.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		for _, child := range children(field, v) {
			eachNode(child, visit)
		}
		return true
	})
}

// mentions reports whether a parse tree has a table of the given name anywhere in it.
func mentions(tree protoreflect.Message, name string) (found bool) {
	eachNode(tree, func(node protoreflect.ProtoMessage) {
		ref, isTable := node.(*pg.RangeVar)
		found = found || isTable && ref.Schemaname == "" && ref.Relname == name
	})
	return found
}

// fingerprint is the same for trees that sameTree holds for.
func fingerprint(tree protoreflect.Message) (sum uint64) {
	tree.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		for i, child := range children(field, v) {
			sum += fingerprint(child) * uint64(2*i+3)
		}
		if field.Message() == nil && field.Name() != "location" {
			sum += maphash.String(treeSeed, v.String())
		}
		return true
	})
	return sum
}

var treeSeed = maphash.MakeSeed()

// sameTree reports whether two parse trees differ only in where they were written.
func sameTree(a, b protoreflect.Message) bool {
	return agreesWith(a, b, true) && agreesWith(b, a, false)
}

// agreesWith reports whether b has every field that a has and, if asked to compare, the same value in it.
func agreesWith(a, b protoreflect.Message, compare bool) bool {
	same := true
	a.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Name() == "location":
		case !b.Has(field) || !compare:
			same = b.Has(field)
		case field.Message() == nil:
			same = v.Equal(b.Get(field))
		default:
			same = slices.EqualFunc(children(field, v), children(field, b.Get(field)), sameTree)
		}
		return same
	})
	return same
}

func children(field protoreflect.FieldDescriptor, v protoreflect.Value) (nodes []protoreflect.Message) {
	switch {
	case field.Message() == nil:
	case field.IsList():
		for i := range v.List().Len() {
			nodes = append(nodes, v.List().Get(i).Message())
		}
	default:
		nodes = append(nodes, v.Message())
	}
	return nodes
}
