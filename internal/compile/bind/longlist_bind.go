package bind

import (
	"bytes"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// longLists has a text's lists by the locations of their markers.
type longLists map[int32]*longList

// of returns the long list that some items of a tree are the examples and the marker of, or nil.
func (all longLists) of(items []*pg.Node) *longList {
	if len(all) == 0 || len(items) == 0 {
		return nil
	}
	last := items[len(items)-1]
	if row := last.GetList().GetItems(); len(row) == 1 {
		last = row[0]
	}
	if marker := last.GetParamRef(); marker != nil {
		return all[marker.Location]
	}
	return nil
}

// areAllInQueries reports whether each list has proved to be one that bindList will be called for.
func (all longLists) areAllInQueries(statements []*pg.RawStmt) bool {
	count := 0
	for _, raw := range statements {
		if !holdsOnlyQuery(raw.Stmt) {
			continue
		}
		eachNode(raw.ProtoReflect(), func(node protoreflect.ProtoMessage) {
			var items []*pg.Node
			switch n := node.(type) {
			case *pg.A_Expr:
				items = n.Rexpr.GetList().GetItems()
			case *pg.A_ArrayExpr:
				items = n.Elements
			case *pg.SelectStmt:
				items = n.ValuesLists
			}
			if all.of(items) != nil {
				count++
			}
		})
	}
	return count == len(all)
}

// holdsOnlyQuery is false for a definition, whose every literal may have to be rewritten.
func holdsOnlyQuery(tree *pg.Node) bool {
	switch n := tree.Node.(type) {
	case *pg.Node_ExplainStmt:
		return holdsOnlyQuery(n.ExplainStmt.Query)
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_CopyStmt, *pg.Node_DeclareCursorStmt, *pg.Node_PrepareStmt:
		return true
	case *pg.Node_CreateTableAsStmt:
		return !isDefinition(tree) && holdsOnlyQuery(n.CreateTableAsStmt.Query)
	}
	return false
}

// bindList binds something that has a list of items, which may be a long one. pack is then given what bind made of the examples, to
// put the whole list in. If it cannot, the items are parsed after all.
func bindList[T any](b *binder, items []*pg.Node, bind func([]*pg.Node) T, pack func(T, *longList) (T, bool)) T {
	list := b.lists.of(items)
	if list == nil {
		return bind(items)
	}
	packed, isPacked := pack(bind(items[:len(items)-1]), list)
	if isPacked {
		return packed
	}
	return bind(b.parseRows(list))
}

// parseRows parses a list's rows a few at a time, since the parser cannot be stopped.
func (b *binder) parseRows(list *longList) (nodes []*pg.Node) {
	const partBytes = 16 << 10
	b.charge(int64(countTokens(list.source[list.start:list.end])) * treeBytes)
	opening, closing := "VALUES (", ")"
	if list.isValues {
		opening, closing = "VALUES ", ""
	}
	start := -1
	list.each(func(row span, _ []cell) {
		if start < 0 {
			start = row.start
		}
		if row.end-start < partBytes && row.end < list.end {
			return
		}
		b.charge(0)
		x := &excerpt{source: list.source}
		x.add(opening, start)
		x.quote(span{start, row.end})
		x.add(closing, row.end)
		statements, err := x.parse()
		if err != nil {
			fail(err)
		}
		rows := statements[0].Stmt.GetSelectStmt().ValuesLists
		if !list.isValues {
			rows = rows[0].GetList().Items
		}
		nodes, start = append(nodes, rows...), -1
	})
	return nodes
}

// packIn makes an IN of examples, or a NOT IN, compare with all the list.
func (b *binder) packIn(e *algebra.Expr, list *longList) (*algebra.Expr, bool) {
	in, negated := e, e.Op == algebra.Not
	if negated {
		in = e.Args[0]
	}
	if in.Op != algebra.In || len(in.Args) != 1+len(list.examples) {
		return nil, false
	}
	array := b.listArray(list, in.Args[1:])
	if array == nil {
		return nil, false
	}
	in = in.WithArgs(in.Args[0], array)
	in.Op = algebra.AnyOf
	return negatedIf(negated, in), true
}

// packArray makes an ARRAY of examples a constant that has all the list.
func (b *binder) packArray(e *algebra.Expr, list *longList) (*algebra.Expr, bool) {
	array := b.listArray(list, e.Args)
	if array == nil || array.Type != e.Type {
		return nil, false
	}
	array.Typmod, array.Location = e.Typmod, e.Location
	return array, true
}

// listArray returns the items of an IN or an ARRAY as a constant, given its bound examples; or nil.
func (b *binder) listArray(list *longList, examples []*algebra.Expr) *algebra.Expr {
	arrays := b.listArrays(list, lists.Map(examples, func(e *algebra.Expr) []*algebra.Expr { return []*algebra.Expr{e} }))
	if arrays == nil {
		return nil
	}
	return arrays[0]
}

// packValues makes a Values of examples return all the list, by unnesting an array for each column.
func (b *binder) packValues(n algebra.Node, list *longList) (algebra.Node, bool) {
	values := n.(*algebra.Values)
	arrays := b.listArrays(list, values.Rows)
	expand := &algebra.Expand{Input: algebra.OneRow()}
	for i, array := range arrays {
		call := b.function("pg_catalog", "unnest", []*algebra.Expr{array}, algebra.Nowhere)
		expand.Calls = append(expand.Calls, algebra.Assignment{Column: values.Output[i], Expr: call})
	}
	return expand, arrays != nil
}

// listArrays returns a constant array for each column of a list, given its bound examples. It returns nil unless they are all constants.
func (b *binder) listArrays(list *longList, examples [][]*algebra.Expr) []*algebra.Expr {
	readers, arrays := make([][]*cellReader, len(list.columns)), make([]*algebra.Expr, len(list.columns))
	for i, column := range list.columns {
		first := examples[0][i]
		t := first.Type
		if t.Array == nil || t.IsArray() || t.IsRecord() || t.Base != nil {
			return nil
		}
		for _, example := range column {
			bound := examples[example.row][i]
			reader := newCellReader(example.cell, unread(bound))
			if reader == nil || bound.Type != t || bound.Collation != first.Collation {
				return nil
			}
			readers[i] = append(readers[i], reader)
		}
		if !t.ReadsInput() {
			t = value.Text
		}
		arrays[i] = algebra.NewConst(t.Array, value.Datum{Bytes: value.NewList(t)})
		arrays[i].Collation = first.Collation
	}
	list.each(func(_ span, cells []cell) {
		var grown int
		for i, c := range cells {
			v, err := readers[i][list.shapeOf(i, c)].read(list.source[c.literal.start:c.literal.end], b.Settings)
			check(err, int32(c.literal.start))
			array := &arrays[i].Value
			before := cap(array.Bytes)
			array.Bytes = value.AppendToList(array.Bytes, v, 0)
			grown += cap(array.Bytes) - before
		}
		if grown > 0 {
			b.charge(int64(grown))
		}
	})
	for i, array := range arrays {
		if t := examples[0][i].Type; !t.ReadsInput() { // A source will read the texts, many at a time.
			element := b.finish(algebra.NewExpr(algebra.ConvertIO, t, elementOf(array)), algebra.Nowhere)
			arrays[i] = algebra.NewExpr(algebra.MapArray, t.Array, array, element)
			arrays[i].Collation = array.Collation
		}
	}
	return arrays
}

// unread returns a literal that only a source can read as its text, and any other expression as it is.
func unread(e *algebra.Expr) *algebra.Expr {
	switch {
	case e.Type.ReadsInput():
	case e.IsNullConst():
		return located(algebra.NewNull(value.Text), e.Location)
	case e.Op == algebra.ConvertIO && e.Args[0].Op == algebra.Const && e.Args[0].Type == value.Unknown:
		return located(algebra.NewConst(value.Text, e.Args[0].Value), e.Args[0].Location)
	}
	return e
}

// cellReader reads the cells of one shape.
type cellReader struct {
	kind    literalKind
	written *value.Vector // the literal, in the type that it is read as
	widened *value.Vector // a number in the type that it is cast to, or nil
	text    []byte
}

// newCellReader returns nil unless an example was bound as its literal, with no casts but those that keep its text.
func newCellReader(example cell, bound *algebra.Expr) *cellReader {
	r := &cellReader{kind: example.kind}
	for bound.Op == algebra.Relabel && !bound.Explicit && bound.Typmod == value.NoTypmod &&
		bound.Type.Category == value.StringCategory && bound.Args[0].Type.Category == value.StringCategory {
		bound = bound.Args[0]
	}
	if widensNumber(bound) {
		r.widened, bound = value.NewVector(bound.Type, 1), bound.Args[0]
	}
	if bound.Op != algebra.Const || bound.Explicit || !bound.Type.ReadsInput() || example.kind != noLiteral && int(bound.Location) != example.literal.start {
		return nil
	}
	r.written = value.NewVector(bound.Type, 1)
	r.written.Set(0, bound.Value)
	return r
}

var numberTypes = []*value.Type{value.Int2, value.Int4, value.Int8, value.Numeric, value.Float4, value.Float8}

// widensNumber reports whether e is an implicit cast of an exact number, which gives what reading its text would.
func widensNumber(e *algebra.Expr) bool {
	if e.Op != algebra.Call || !e.Func.Cast || len(e.Args) != 1 {
		return false
	}
	from := e.Args[0].Type
	cast, _ := builtin.FindCast(from, e.Type)
	return cast.Function == e.Func && cast.Context == builtin.Implicit && from.Layout != value.FloatLayout &&
		slices.Contains(numberTypes, from) && slices.Contains(numberTypes, e.Type)
}

// read returns a vector with a cell's value, which is valid until the next call.
func (r *cellReader) read(literal string, settings *value.Settings) (*value.Vector, error) {
	if r.kind != noLiteral {
		r.text = append(r.text[:0], literal...)
		text := r.text
		if r.kind == stringLiteral {
			text = bytes.ReplaceAll(text[1:len(text)-1], []byte("''"), []byte("'"))
		}
		if err := r.written.Type.Codec.ParseText(r.written, 0, text, settings); err != nil {
			return nil, err
		}
	}
	if r.widened == nil {
		return r.written, nil
	}
	r.widened.Nulls[0] = r.written.Nulls[0]
	if r.widened.Nulls[0] {
		return r.widened, nil
	}
	r.text = r.written.AppendText(r.text[:0], 0, settings)
	return r.widened, r.widened.Type.Codec.ParseText(r.widened, 0, r.text, settings)
}
