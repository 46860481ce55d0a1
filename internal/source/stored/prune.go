package stored

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// test reports whether a block may hold a row that meets some condition.
type test func(span) bool

// pruner makes tests of the conditions on a run's first key column. For any other condition it returns nil.
type pruner struct{ key *algebra.Attribute }

// Prunes reports whether a condition can rule out blocks of a materialized view.
func Prunes(table *algebra.Table, e *algebra.Expr) bool {
	key := table.Stored.Run.Key
	return len(key) > 0 && pruner{table.Attributes[key[0]]}.condition(e) != nil
}

func (p pruner) all(conditions []*algebra.Expr, restrictions []source.Restriction) (tests []test) {
	for _, e := range conditions {
		tests = append(tests, p.condition(e))
	}
	for _, one := range restrictions {
		if one.Keys == nil {
			tests = append(tests, p.condition(one.Condition))
		} else {
			tests = append(tests, p.compare(one.Condition, one.Condition.Args[0], "=", one.Keys))
		}
	}
	return slices.DeleteFunc(tests, func(t test) bool { return t == nil })
}

func (p pruner) condition(e *algebra.Expr) test {
	switch e.Op {
	case algebra.And:
		if tests := p.all(e.Args, nil); len(tests) > 0 {
			return func(s span) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(s) }) }
		}
	case algebra.Or:
		if tests := p.all(e.Args, nil); len(tests) == len(e.Args) {
			return func(s span) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(s) }) }
		}
	case algebra.IsNull:
		if p.isKey(e.Args[0]) {
			null := value.NewVector(p.key.Type, 1)
			null.Nulls[0] = true
			return among(newKeys().of(null))
		}
	case algebra.Call, algebra.In:
		if e.Func.Kind != algebra.Operator || len(e.Args) < 2 {
			return nil
		} else if e.Op == algebra.Call && e.Args[0].Op == algebra.Const {
			return p.compare(e, e.Args[1], algebra.Mirrored[e.Func.NativeName()], constants(e.Args[:1]))
		}
		return p.compare(e, e.Args[0], e.Func.NativeName(), constants(e.Args[1:]))
	case algebra.AnyOf:
		if elements := e.Args[1].Elements(); elements != nil {
			return p.compare(e, e.Args[0], e.Func.NativeName(), elements)
		}
	default:
	}
	return nil
}

// constants returns the values of some expressions, or nil unless they are constants of one type.
func constants(exprs []*algebra.Expr) *value.Vector {
	v := value.NewVector(exprs[0].Type, len(exprs))
	for i, e := range exprs {
		if e.Op != algebra.Const || e.Type != v.Type {
			return nil
		}
		v.Set(i, e.Value)
	}
	return v
}

func (p pruner) isKey(e *algebra.Expr) bool {
	e = e.Unwidened()
	return e.Op == algebra.ColumnRef && e.Column.Attribute == p.key
}

// compare returns the test for e, which compares subject with any of some values.
func (p pruner) compare(e, subject *algebra.Expr, operator string, values *value.Vector) test {
	if values == nil || !p.isKey(subject) || !p.key.Type.Comparable(values.Type) {
		return nil
	}
	if c := e.InputCollation; p.key.Type.Collatable && (c == nil || c.Nondeterministic || operator != "=" && !c.Bytewise()) {
		return nil
	}
	encoded := newKeys().of(values)
	switch {
	case operator == "=":
		return among(encoded)
	case len(encoded) != 1:
	case operator == "<" || operator == "<=":
		return func(s span) bool { return bytes.Compare(s.low, bound(encoded[0])) <= 0 }
	case operator == ">" || operator == ">=":
		return func(s span) bool { return bytes.Compare(s.high, bound(encoded[0])) >= 0 }
	}
	return nil
}

func among(keys [][]byte) test {
	for i, key := range keys {
		keys[i] = bound(key)
	}
	slices.SortFunc(keys, bytes.Compare)
	return func(s span) bool {
		at, _ := slices.BinarySearchFunc(keys, s.low, bytes.Compare)
		return at < len(keys) && bytes.Compare(keys[at], s.high) <= 0
	}
}
