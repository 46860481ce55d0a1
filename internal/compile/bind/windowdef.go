package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// windows is a query's windows: first those of its WINDOW clause, and then those written in its calls.
type windows struct {
	clause   []*pg.Node
	list     []*window // one of the clause is nil until it is needed
	defining bool      // a definition is being bound
}

// window is a bound definition.
type window struct {
	partition, order []*algebra.Expr
	directions       []algebra.Direction
	frame            algebra.Frame
	hasFrame         bool // it is written out
	offsets          []*algebra.Expr
}

// The parser's bits for a frame clause.
const (
	frameWritten = 1 << iota
	frameRange
	frameRows
	frameGroups
	_ // BETWEEN
	_ // the four for UNBOUNDED
	_
	_
	_
	frameStartCurrent
	frameEndCurrent
	frameStartPreceding
	frameEndPreceding
	frameStartFollowing
	frameEndFollowing
	frameExcludeCurrent
	frameExcludeGroup
	frameExcludeTies
)

func newWindows(clause []*pg.Node) *windows {
	return &windows{clause: clause, list: make([]*window, len(clause))}
}

// named returns the place of a window among the first few of the clause, or -1.
func (w *windows) named(name string, among int) int {
	return slices.IndexFunc(w.clause[:among], func(node *pg.Node) bool { return node.GetWindowDef().Name == name })
}

// window returns the place of the window in an OVER clause.
func (b *binder) window(s *scope, over *pg.WindowDef) int {
	all := s.level.windows
	if over.Name != "" {
		return b.namedWindow(s, over.Name, len(all.clause), over.Location)
	}
	w := b.defineWindow(s, over, len(all.clause))
	at := slices.IndexFunc(all.list, w.equal)
	if at < 0 {
		at = len(all.list)
		all.list = append(all.list, w)
	}
	return at
}

func (w *window) equal(other *window) bool {
	same := func(a, b []*algebra.Expr) bool { return slices.EqualFunc(a, b, (*algebra.Expr).Equal) }
	return other != nil && w.frame == other.frame && slices.Equal(w.directions, other.directions) &&
		same(w.partition, other.partition) && same(w.order, other.order) && same(w.offsets, other.offsets)
}

func (b *binder) namedWindow(s *scope, name string, among int, location int32) int {
	all := s.level.windows
	at := all.named(name, among)
	if at < 0 {
		failAt(location, pgerr.UndefinedObject, `window "%s" does not exist`, name)
	}
	if all.list[at] == nil {
		all.list[at] = b.defineWindow(s, all.clause[at].GetWindowDef(), at)
	}
	return at
}

// checkUnusedWindows finds the errors in the definitions that no call refers to, and their aggregates.
func (b *binder) checkUnusedWindows(s *scope) {
	all := s.level.windows
	for i, node := range all.clause {
		definition := node.GetWindowDef()
		if b.namedWindow(s, definition.Name, len(all.clause), definition.Location) != i {
			failAt(definition.Location, pgerr.WindowingError, `window "%s" is already defined`, definition.Name)
		}
	}
}

// defineWindow binds a definition, which may extend one of the first few of the clause.
func (b *binder) defineWindow(s *scope, definition *pg.WindowDef, among int) *window {
	all, w := s.level.windows, &window{hasFrame: definition.FrameOptions&frameWritten != 0}
	var base *window
	if definition.Refname != "" {
		base = all.list[b.namedWindow(s, definition.Refname, among, definition.Location)]
	}
	all.defining = true
	for _, node := range definition.OrderClause {
		if key := b.windowKey(s, node.GetSortBy().Node, "an ordering"); !slices.ContainsFunc(w.order, key.Equal) {
			w.order = append(w.order, key)
			w.directions = append(w.directions, direction(node.GetSortBy()))
		}
	}
	for _, node := range definition.PartitionClause {
		w.partition = append(w.partition, b.windowKey(s, node, "an equality"))
	}
	if base != nil {
		w.extend(base, definition)
	}
	b.defineFrame(s, w, definition)
	all.defining = false
	return w
}

func (b *binder) windowKey(s *scope, node *pg.Node, operator string) *algebra.Expr {
	key := b.known(b.expr(s, node))
	if set := key.Find(returnsSet); set != nil {
		fail(pgerr.Unsupported("a set-returning function in a window definition").
			WithHint("Move it into a LATERAL FROM item.").At(set.Location))
	}
	b.requireOrder(key, operator, start(key))
	return key
}

func (w *window) extend(base *window, definition *pg.WindowDef) {
	name, location := definition.Refname, definition.Location
	switch {
	case len(w.partition) > 0:
		failAt(location, pgerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, name)
	case len(w.order) > 0 && len(base.order) > 0:
		failAt(location, pgerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, name)
	case base.hasFrame:
		err := pgerr.New(pgerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, name).At(location)
		if definition.Name == "" && len(w.order) == 0 && !w.hasFrame {
			err = err.WithHint("Omit the parentheses in this OVER clause.")
		}
		fail(err)
	}
	w.partition = base.partition
	if len(w.order) == 0 {
		w.order, w.directions = base.order, base.directions
	}
}

// chosen returns the value for the one of some bits that is set, or else the zero value.
func chosen[T any](options int32, values map[int32]T) (none T) {
	for bit, choice := range values {
		if options&bit != 0 {
			return choice
		}
	}
	return none
}

func (b *binder) defineFrame(s *scope, w *window, definition *pg.WindowDef) {
	options := definition.FrameOptions
	w.frame = algebra.Frame{
		Unit: chosen(options, map[int32]algebra.FrameUnit{
			frameRange: algebra.Range, frameRows: algebra.Rows, frameGroups: algebra.Groups,
		}),
		Start: chosen(options, map[int32]algebra.Bound{
			frameStartCurrent: algebra.CurrentRow, frameStartPreceding: algebra.Preceding, frameStartFollowing: algebra.Following,
		}),
		End: chosen(options, map[int32]algebra.Bound{
			frameEndCurrent: algebra.CurrentRow, frameEndPreceding: algebra.Preceding, frameEndFollowing: algebra.Following,
		}),
		Exclude: chosen(options, map[int32]algebra.Exclusion{
			frameExcludeCurrent: algebra.ExcludeCurrentRow, frameExcludeGroup: algebra.ExcludeGroup, frameExcludeTies: algebra.ExcludeTies,
		}),
	}
	switch {
	case w.frame.Unit == algebra.Range && w.frame.Offsets() > 0 && len(w.order) != 1:
		failAt(definition.Location, pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	case w.frame.Unit == algebra.Groups && len(w.order) == 0:
		failAt(definition.Location, pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	for _, node := range []*pg.Node{definition.StartOffset, definition.EndOffset} {
		if node != nil {
			w.offsets = append(w.offsets, b.frameOffset(s, w, node))
		}
	}
}

func (b *binder) frameOffset(s *scope, w *window, node *pg.Node) *algebra.Expr {
	unit := [...]string{algebra.Range: "RANGE", algebra.Rows: "ROWS", algebra.Groups: "GROUPS"}[w.frame.Unit]
	offset := b.expr(s.in("window "+unit), node)
	if w.frame.Unit == algebra.Range {
		offset = b.coerce(offset, b.rangeOffsetType(w.order[0].Type, offset), builtin.Implicit)
	} else {
		offset = b.argumentOf(unit, offset, value.Int8)
	}
	offset.ReplaceDeep(func(e *algebra.Expr, _ bool) *algebra.Expr {
		if e.Op == algebra.ColumnRef && b.levels[e.Column] == s.level {
			failAt(e.Location, pgerr.InvalidColumnReference, "argument of %s must not contain variables", unit)
		}
		return nil
	})
	return offset
}

// rangeOffsetType returns the type in which an offset measures a sort key, from the key's in_range functions.
func (b *binder) rangeOffsetType(key *value.Type, offset *algebra.Expr) *value.Type {
	const refusal = "RANGE with offset PRECEDING/FOLLOWING "
	key = key.Underlying()
	if key == value.Varchar {
		key = value.Text // whose order it borrows
	}
	functions := lists.Filter(builtin.Functions("in_range"), func(f *algebra.Function) bool { return f.Args[0] == key })
	types := lists.Map(functions, func(f *algebra.Function) *value.Type { return f.Args[2] })
	if len(types) == 0 {
		failAt(start(offset), pgerr.FeatureNotSupported, refusal+"is not supported for column type %s", key)
	}
	types = slices.DeleteFunc(types, func(t *value.Type) bool { return !b.coercible(offset.Type, t, builtin.Implicit) })
	preferred := offset.Type
	if preferred == value.Unknown {
		preferred = key
	}
	switch {
	case slices.Contains(types, preferred):
		return preferred
	case len(types) == 0:
		fail(pgerr.New(pgerr.FeatureNotSupported, refusal+"is not supported for column type %s and offset type %s", key, offset.Type).
			WithHint("Cast the offset value to an appropriate type.").At(start(offset)))
	case len(types) > 1:
		fail(pgerr.New(pgerr.FeatureNotSupported, refusal+"has multiple interpretations for column type %s and offset type %s", key, offset.Type).
			WithHint("Cast the offset value to the exact intended type.").At(start(offset)))
	}
	return types[0]
}
