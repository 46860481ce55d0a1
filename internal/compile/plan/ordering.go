package plan

import (
	"maps"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value/collate"
)

// The planner tracks the order that rows are in, to spare sorts. In
//
//	SELECT a.k, count(*) FROM a JOIN b ON b.k = a.k JOIN c ON c.k = b.k GROUP BY 1
//
// the first merge returns its rows by one key, whose expressions are both a.k and b.k. The second merge finds b.k among them, and
// sorts only c. The group finds a.k, and needs no hash table.

// ordering says that a step's streams are partitioned and sorted as a merge join's inputs are: by these keys, ascending,
// with NULLs last and with text in the order of its bytes; or else by their hash.
type ordering []orderKey

// orderKey is one key of an ordering. Each of its expressions has the key's value in every row.
type orderKey struct {
	exprs    []*algebra.Expr
	collator *collate.Collator
	hashed   bool               // of all the keys, if rows are in the order of their hash
	ranges   *rangePartitioning // of the first key, unless the streams are divided by a hash of them all
}

func (o ordering) ranges() *rangePartitioning {
	if len(o) == 0 {
		return nil
	}
	return o[0].ranges
}

func (o ordering) isHashed() bool { return len(o) > 0 && o[0].hashed }

// upTo returns the ordering by its first keys, where that holds too: rows that agree on them must be in one stream.
func (o ordering) upTo(keys int) ordering {
	if o.ranges() == nil {
		return o
	}
	return o[:min(len(o), keys)]
}

func (k orderKey) serves(key joinKey, side int) bool {
	return k.collator == key.collator && slices.ContainsFunc(k.exprs, func(e *algebra.Expr) bool { return sameKey(e, key.sides[side]) })
}

// arrange returns the keys in the sequence in which one side is already ordered by them, or nil if it is not.
func (o ordering) arrange(keys []joinKey, side int) []joinKey {
	o = o.upTo(len(keys))
	if len(o) != len(keys) {
		return nil
	}
	keys = slices.Clone(keys)
	for i, have := range o {
		at := slices.IndexFunc(keys[i:], func(key joinKey) bool { return have.serves(key, side) })
		if at < 0 {
			return nil
		}
		keys[i], keys[i+at] = keys[i+at], keys[i]
	}
	return keys
}

// serves reports whether one side is already ordered by the keys, in their sequence.
func (o ordering) serves(keys []joinKey, side int) bool {
	return slices.EqualFunc(o.upTo(len(keys)), keys, func(have orderKey, key joinKey) bool { return have.serves(key, side) })
}

// sameKey reports whether two expressions always have the same key.
func sameKey(a, b *algebra.Expr) bool {
	a, b = a.Unwidened(), b.Unwidened()
	if a.Op == algebra.Coalesce && b.Op == algebra.Coalesce {
		return slices.EqualFunc(a.Args, b.Args, sameKey)
	}
	return a.Equal(b)
}

// joinedOrder returns the order of a merge join's output, given its inputs'. Padding breaks the order of the padded side's
// key, so after a full join only the first of the two keys that is not NULL is in order.
func joinedOrder(kind algebra.JoinKind, keys []joinKey, left, right ordering) ordering {
	order := slices.Clone(left[:len(keys)])
	for i, key := range keys {
		switch a, b := key.sides[0], key.sides[1]; kind {
		case algebra.InnerJoin:
			order[i].exprs = slices.Concat(left[i].exprs, right[i].exprs)
		case algebra.FullJoin:
			order[i].exprs = []*algebra.Expr{
				algebra.NewExpr(algebra.Coalesce, a.Type, a, b), algebra.NewExpr(algebra.Coalesce, a.Type, b, a),
			}
		}
	}
	return order
}

// follows reports whether an expression has the key's value in every row, and compares under the given collator.
func (p *planner) follows(k orderKey, e *algebra.Expr, collator *collate.Collator) bool {
	for ; e != nil && k.collator == collator; e = p.definitions[e.Column] {
		if slices.ContainsFunc(k.exprs, func(have *algebra.Expr) bool { return sameKey(have, e) }) {
			return true
		}
	}
	return false
}

// groups reports whether the rows that agree on some columns are together, and in one stream.
func (p *planner) groups(order ordering, columns []*algebra.Column) bool {
	follows := func(k orderKey, c *algebra.Column) bool {
		return p.follows(k, c.Ref(), equalityCollator(c.Type, c.Collation))
	}
	order = order.upTo(len(columns))
	return len(order) > 0 &&
		all(order, func(k orderKey) bool {
			return slices.ContainsFunc(columns, func(c *algebra.Column) bool { return follows(k, c) })
		}) &&
		all(columns, func(c *algebra.Column) bool {
			return slices.ContainsFunc(order, func(k orderKey) bool { return follows(k, c) })
		})
}

// wantOrder notes that the rows of n will be sorted by a column, so that the joins below whose key it is keep their keys' order.
func (p *planner) wantOrder(n algebra.Node, column *algebra.Column) {
	p.orderWanted[column] = true
	want := func(exprs ...*algebra.Expr) { maps.Copy(p.orderWanted, algebra.ReadBy(exprs...)) }
	follow := func(assignments []algebra.Assignment) {
		for _, a := range neededOf(assignments, p.orderWanted) {
			if e := a.Expr.Unwidened(); e.Op == algebra.ColumnRef || e.Op == algebra.Coalesce {
				want(e)
			}
		}
	}
	algebra.WalkNodes(n, func(n algebra.Node) {
		switch n := n.(type) {
		case *algebra.Project:
			follow(n.Assignments)
		case *algebra.Group:
			follow(n.Keys)
		case *algebra.Join:
			if keys, _ := joinKeys(n); p.isOrderWanted(keys) {
				want(keys[0].sides[:]...)
			}
		}
	})
}

func (p *planner) isOrderWanted(keys []joinKey) bool {
	return len(keys) > 0 && slices.ContainsFunc(keys[0].sides[:], p.orderWanted.Touches)
}
