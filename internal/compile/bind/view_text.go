package bind

// A view is stored as its author's own text, with those tokens replaced that another session might read differently:
//
//	SELECT *          FROM orders     WHERE feel = 'ok'::mood     AND placed < '1/2/2024'
//	SELECT orders.id… FROM crm.orders WHERE feel = 'ok'::crm.mood AND placed < '2024-01-02 00:00:00+00'
//
// Printing the parse tree back would lose the layout and comments, and a printer that dropped a parenthesis would change the
// view's meaning unseen.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// viewText is a view's query, and the edits to make in it. Offsets count in the statement's whole source.
type viewText struct {
	source string
	tokens []*pg.ScanToken    // of the query, less comments
	edits  map[int32]textEdit // by where they start
	// materialized keeps the query at the top, where its ORDER BY counts.
	materialized bool
}

type textEdit struct {
	end  int32
	text string
}

func newViewText(s *Statement, name *pg.RangeVar) *viewText {
	scan, err := pg.Scan(s.Source[name.Location:s.end])
	check(err, algebra.Nowhere)
	tokens := slices.DeleteFunc(scan.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	})
	for _, t := range tokens {
		t.Start, t.End = t.Start+name.Location, t.End+name.Location
		if t.Token == pg.Token_PARAM {
			failAt(t.Start, pgerr.UndefinedParameter, "there is no parameter %s", s.Source[t.Start:t.End])
		}
	}
	tokens = tokens[2*qualifiers(name)+1:]
	as := slices.IndexFunc(tokens, func(t *pg.ScanToken) bool { return t.Token == pg.Token_AS })
	return &viewText{source: s.Source, tokens: tokens[as+1:], edits: map[int32]textEdit{}}
}

// materialize drops the WITH DATA or WITH NO DATA that may follow a materialized view's query.
func (t *viewText) materialize() {
	t.materialized = true
	for _, clause := range [][]pg.Token{{pg.Token_WITH, pg.Token_DATA_P}, {pg.Token_WITH, pg.Token_NO, pg.Token_DATA_P}} {
		at := max(0, len(t.tokens)-len(clause))
		if slices.EqualFunc(t.tokens[at:], clause, func(have *pg.ScanToken, want pg.Token) bool { return have.Token == want }) {
			t.tokens = t.tokens[:at]
		}
	}
}

// qualifiers counts the parts of a name before its last.
func qualifiers(ref *pg.RangeVar) int {
	return min(len(ref.Catalogname), 1) + min(len(ref.Schemaname), 1)
}

// token returns the token that is some places after the one at a location, or nil.
func (t *viewText) token(location int32, after int) *pg.ScanToken {
	at, found := slices.BinarySearchFunc(t.tokens, location, func(token *pg.ScanToken, location int32) int {
		return cmp.Compare(token.Start, location)
	})
	if !found || at+after >= len(t.tokens) {
		return nil
	}
	return t.tokens[at+after]
}

// qualify replaces the first parts of a dotted name, unless the name has been edited already.
func (t *viewText) qualify(location int32, replaced int, qualifier ...string) {
	if _, edited := t.edits[location]; edited {
		return
	}
	if rest := t.token(location, 2*replaced); rest != nil {
		t.edits[location] = textEdit{rest.Start, strings.TrimPrefix(quoteNames(qualifier, ".")+".", ".")}
	}
}

func quoteNames(names []string, separator string) string {
	return strings.Join(lists.Map(names, algebra.QuoteName), separator)
}

// finish returns the edited query. It names its columns itself, since pg_get_viewdef shows nothing else.
func (t *viewText) finish(statement *pg.ViewStmt, own, wanted []string) string {
	var text strings.Builder
	done := t.tokens[0].Start
	for _, start := range slices.Sorted(maps.Keys(t.edits)) {
		text.WriteString(t.source[done:start])
		if start > done && t.token(start, 0).Token != pg.Token_SCONST && isNameByte(t.source[start-1]) {
			text.WriteByte(' ') // as after the SELECT of SELECT*FROM t
		}
		text.WriteString(t.edits[start].text)
		done = t.edits[start].end
	}
	text.WriteString(t.source[done:t.tokens[len(t.tokens)-1].End])

	name, list := algebra.QuoteName(statement.View.Relname), quoteNames(wanted, ", ")
	switch with := statement.Query.GetSelectStmt().WithClause; {
	case with != nil && with.Location == algebra.Nowhere: // The parser has rewritten a RECURSIVE VIEW, in this way.
		return "WITH RECURSIVE " + name + " (" + list + ") AS (\n" + text.String() + "\n) SELECT " + list + " FROM " + name
	case !slices.Equal(own, wanted) && !t.materialized:
		return "SELECT " + list + " FROM (\n" + text.String() + "\n) " + name + " (" + list + ")"
	}
	return text.String()
}

func isNameByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '"' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// noteStar spells out a star in a view's select list. It leaves one that stands for a column with no name to reach it by.
func (b *binder) noteStar(s *scope, target *pg.ResTarget, fields []field) {
	draft, ref := b.views.draft, target.Val.GetColumnRef()
	if draft == nil || draft.text == nil || ref == nil || target.Name != "" || len(fields) == 0 {
		return
	}
	references := lists.Map(fields, func(f field) string { return b.referenceTo(s, f) })
	if slices.Contains(references, "") {
		return
	}
	if star := draft.text.token(ref.Location, 2*(len(ref.Fields)-1)); star != nil {
		list := strings.Join(references, ", ")
		if int(star.End) < len(draft.text.source) && isNameByte(draft.text.source[star.End]) {
			list += " "
		}
		draft.text.edits[ref.Location] = textEdit{star.End, list}
	}
}

// referenceTo returns a name that means a field in s, or "".
func (b *binder) referenceTo(s *scope, f field) string {
	var candidates [][]string
	for _, r := range s.relations {
		if r.name == "" || !slices.ContainsFunc(r.fields, func(own field) bool { return own.name == f.name }) {
			continue
		}
		candidates = append(candidates, []string{r.name, f.name})
		if r.table != nil {
			candidates = append(candidates, []string{r.table.Schema, r.name, f.name})
		}
	}
	for _, parts := range append(candidates, []string{f.name}) {
		ref := &pg.ColumnRef{Fields: lists.Map(parts, pg.MakeStrNode), Location: algebra.Nowhere}
		var meant *algebra.Expr
		if attempt(func() { meant = b.columnRef(s, ref) }) == nil && meant.Equal(f.expr) {
			return quoteNames(parts, ".")
		}
	}
	return ""
}

// settleText makes the edits that concern neither tables nor stars.
func (b *binder) settleText(tree *pg.Node, root algebra.Node) {
	text, called := b.views.draft.text, map[int32][]*algebra.Function{}
	eachExpr(root, func(e *algebra.Expr) {
		if e.Func != nil && (e.Func.OID >= value.FirstUserOID || builtin.IsBundled(e.Func)) {
			called[e.Location] = append(called[e.Location], e.Func)
		}
		if literal := text.token(e.Location, 0); literal.GetToken() == pg.Token_SCONST && e.Op == algebra.Const && !e.Value.Null {
			if plain := b.plainText(e); plain != "" {
				text.edits[e.Location] = textEdit{literal.End, "'" + strings.ReplaceAll(plain, "'", "''") + "'"}
			}
		}
	})
	tables := algebra.Tables(root)
	eachNode(tree.ProtoReflect(), func(node protoreflect.ProtoMessage) {
		switch n := node.(type) {
		case *pg.FuncCall:
			for _, f := range called[n.Location] {
				schema := b.Catalog.SchemaOf(f, tables)
				if len(n.Funcname) == 1 && f.Name == lastName(n.Funcname) && schema != "" {
					text.qualify(n.Location, 0, schema)
				}
			}
			b.dropDatabase(names(n.Funcname), n.Location)
		case *pg.TypeName:
			if t, _ := b.Catalog.Type(splitName(n.Names)); t != nil && t.OID >= value.FirstUserOID && len(n.Names) == 1 {
				text.qualify(n.Location, 0, b.Catalog.SchemaOfType(t, tables))
			}
			b.dropDatabase(names(n.Names), n.Location)
		case *pg.ColumnRef:
			if parts := names(n.Fields); len(parts) == 4 &&
				!b.resolvesAlone(catalog.Name{Catalog: parts[0], Schema: parts[1], Table: parts[2], Unquoted: b.quoting.isBare(n.Location, 2)}) {
				b.dropDatabase(parts[:3], n.Location)
			}
		}
	})
}

// dropDatabase shortens a name that starts with the session's database, which the next session may call something else.
func (b *binder) dropDatabase(parts []string, location int32) {
	if len(parts) == 3 && parts[0] == b.Path.Database {
		b.views.draft.text.qualify(location, 1)
	}
}

// isTemporal reports whether reading a type depends on DateStyle, IntervalStyle, TimeZone or the clock.
func isTemporal(t *value.Type) bool {
	return t.Holds(func(t *value.Type) bool {
		return t.Category == value.DatetimeCategory || t.Category == value.TimespanCategory ||
			t.Category == value.RangeCategory && isTemporal(t.Element)
	})
}

// plainText writes a constant so that it reads the same under any settings. It returns "" for one that always does.
func (b *binder) plainText(e *algebra.Expr) string {
	if isTemporal(e.Type) {
		v := value.NewVector(e.Type, 1)
		v.Set(0, e.Value)
		return string(v.AppendText(nil, 0, &value.Settings{ExtraFloatDigits: 1}))
	}
	if e.Type == value.RegClass {
		if table := lists.Find(b.Catalog.Tables(), func(t *algebra.Table) bool { return int64(t.OID) == e.Value.Int }); table != nil {
			return quoteNames([]string{table.Schema, table.Name}, ".")
		}
	}
	return ""
}
