package bind

import (
	"math"
	"slices"
	"strconv"

	"pgsmj/internal/base/algebra"
)

// A parse tree takes about a kilobyte for each item of a list, and a generated IN, ARRAY or VALUES may have a million. But its items
// have only a few shapes: they differ in one literal, and are otherwise alike. So the parser is given an example of each shape, and
// a marker in place of the rest:
//
//	id IN (1, 2, 3, 4, '5'::int8, 6, NULL, '7'::int8, …)      id IN (1,2,'5'::int8,NULL,$1000000000)
//
// The examples are bound as usual, which settles types and collations. The binder then reads all the literals from the text into one
// array, each as its example was read: see longlist_bind.go. A marker is no valid parameter, so it cannot be taken for an item.

const (
	firstMarker = 1_000_000_000
	// A list is parsed whole if a column has more than maxShapes, or a cell more than maxCellTokens.
	maxShapes     = 32
	maxCellTokens = 16
)

// span is the bytes of a text from start, and before end.
type span struct{ start, end int }

// longList is a list whose items are left in the text. A row is one item of an IN or an ARRAY, or one row of a VALUES.
type longList struct {
	span     // of all its rows
	source   string
	isValues bool
	rows     int
	examples []span      // the rows that the parser is given
	columns  [][]example // the first cell of each shape in each column
}

type literalKind uint8

const (
	noLiteral literalKind = iota
	int4Literal
	int8Literal
	numericLiteral
	stringLiteral
)

// shape is a cell's text apart from its first literal.
type shape struct {
	kind          literalKind
	before, after string
}

type cell struct {
	shape
	literal span
}

type example struct {
	cell
	row int // among the list's examples
}

// survey is what the lexer finds in a text.
type survey struct {
	lists  []*longList
	tokens int // that the parser is to be given
}

func surveyOf(sql string) (s survey) {
	l, afterDot := &lexer{text: sql}, false
	for t := l.next(); t.kind != endToken; t = l.next() {
		s.tokens++
		if t.kind == wordToken && !afterDot { // where even a reserved word is a name
			if list := listAfter(*l, t); list != nil {
				s.lists, l.at = append(s.lists, list), list.end
				s.tokens += list.exampleTokens()
			}
		}
		afterDot = l.isSymbol(t, '.')
	}
	return s
}

func countTokens(sql string) (count int) {
	for l := (&lexer{text: sql}); l.next().kind != endToken; {
		count++
	}
	return count
}

func (list *longList) exampleTokens() (count int) {
	for _, row := range list.examples {
		count += countTokens(list.source[row.start:row.end]) + 1
	}
	return count
}

// listAfter returns the long list that a keyword begins, or nil.
func listAfter(l lexer, keyword token) *longList {
	reader := rowReader{lexer: l, isValues: l.isWord(keyword, "values")}
	switch {
	case l.isWord(keyword, "in"):
		reader.accept('(')
	case l.isWord(keyword, "array"):
		reader.accept('[')
	case !reader.isValues:
		return nil
	}
	list := &longList{source: l.text, isValues: reader.isValues}
	for more := true; more; more = reader.skipComma() {
		row := reader.row()
		if reader.failed || !list.add(row, reader.cells) {
			return nil
		}
	}
	if list.rows < algebra.LongList {
		return nil
	}
	return list
}

// add notes a row, and reports false if the list cannot have it.
func (list *longList) add(row span, cells []cell) bool {
	if list.rows == 0 {
		list.start, list.columns = row.start, make([][]example, len(cells))
	}
	list.rows, list.end = list.rows+1, row.end
	if len(cells) != len(list.columns) {
		return false
	}
	isExample := list.rows <= 2 // An IN of one item has other rules.
	for i, c := range cells {
		if list.shapeOf(i, c) >= 0 {
			continue
		}
		if len(list.columns[i]) == maxShapes {
			return false
		}
		list.columns[i], isExample = append(list.columns[i], example{c, len(list.examples)}), true
	}
	if isExample {
		list.examples = append(list.examples, row)
	}
	return true
}

// shapeOf returns which of a column's examples a cell is like, or -1.
func (list *longList) shapeOf(column int, c cell) int {
	return slices.IndexFunc(list.columns[column], func(e example) bool { return e.shape == c.shape })
}

// each visits the rows. cells is valid only during the call.
func (list *longList) each(visit func(row span, cells []cell)) {
	reader := rowReader{lexer: lexer{text: list.source, at: list.start}, isValues: list.isValues}
	for range list.rows {
		row := reader.row()
		visit(row, reader.cells)
		reader.skipComma()
	}
}

// rowReader reads the rows of a list.
type rowReader struct {
	lexer
	isValues bool
	cells    []cell // of the last row
	failed   bool   // the text is not such a list
}

func (r *rowReader) accept(symbol byte) token {
	t := r.next()
	r.failed = r.failed || !r.isSymbol(t, symbol)
	return t
}

// skipComma reports whether the next token is a comma, and passes it if so.
func (r *rowReader) skipComma() bool {
	before := r.at
	if t := r.next(); r.isSymbol(t, ',') {
		return true
	}
	r.at = before
	return false
}

func (r *rowReader) row() span {
	r.cells = r.cells[:0]
	if !r.isValues {
		return r.cell()
	}
	start := r.accept('(').start
	for more := true; more && !r.failed; more = r.skipComma() {
		r.cell()
		r.failed = r.failed || len(r.cells) > maxTargets
	}
	return span{start, r.accept(')').end}
}

// cell adds what stands before the next comma or closing bracket to the row.
func (r *rowReader) cell() span {
	var c cell
	t := r.next()
	whole := span{t.start, t.start}
	r.failed = r.failed || r.isSymbol(t, '[') // No marker can stand among the rows of ARRAY[[1], [2]].
	for count, depth := 0, 0; depth > 0 || !r.isSymbol(t, ',') && !r.isSymbol(t, ')') && !r.isSymbol(t, ']'); count++ {
		if count == maxCellTokens || t.kind == endToken || r.beginsQuery(t) {
			r.failed = true
			break
		}
		switch {
		case r.isSymbol(t, '(') || r.isSymbol(t, '['):
			depth++
		case r.isSymbol(t, ')') || r.isSymbol(t, ']'):
			depth--
		case c.kind != noLiteral:
		case t.kind == stringToken:
			c.kind, c.literal = stringLiteral, span{t.start, t.end}
		case t.kind == numberToken:
			c.literal = span{t.start, t.end}
			if r.text[whole.start:t.start] == "-" { // The parser takes that for a part of the number.
				c.literal.start--
			}
			c.kind = numberKind(r.text[c.literal.start:t.end])
		}
		whole.end, t = t.end, r.next()
	}
	r.at, r.failed = t.start, r.failed || whole.start == whole.end
	if c.kind == noLiteral {
		c.literal = span{whole.end, whole.end}
	}
	c.before, c.after = r.text[whole.start:c.literal.start], r.text[c.literal.end:whole.end]
	r.cells = append(r.cells, c)
	return whole
}

// beginsQuery reports whether the commas after a token may belong to a subquery.
func (r *rowReader) beginsQuery(t token) bool {
	return t.kind == wordToken && (r.isWord(t, "select") || r.isWord(t, "values") || r.isWord(t, "table"))
}

func numberKind(text string) literalKind {
	for i := range len(text) {
		if !isDigit(text[i]) && text[i] != '-' {
			return numericLiteral
		}
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return numericLiteral
	case n < math.MinInt32 || n > math.MaxInt32:
		return int8Literal
	}
	return int4Literal
}
