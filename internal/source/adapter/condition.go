package adapter

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// A condition is written together with its fidelity, which is the least of its parts'. One that is not Exact still saves work,
// as long as it loses no row, and pgsmj then tests it again. With name compared regardless of case:
//
//	id < 10                       id < 10        Exact
//	name = 'a' OR id < 10         the same       Coarse
//	lower(name) = 'a' AND id < 10 id < 10        Coarse
//	NOT (name = 'a')                             Blind: it would lose 'A'
//
// Where a condition is not negated, false serves as well as NULL, and that may let it use an index.
const (
	// These are well within SQLite's limit on depth, and MySQL's on a statement's size.
	maxDepth  = 30
	maxLength = 1 << 20
	maxItems  = maxLength / 8 // A longer list would seldom fit.
	oneDay    = int64(24 * time.Hour / time.Microsecond)
	// zoneSlack is more than any time zone's offset, even with a real zone's added to it.
	zoneSlack = 8 * oneDay
)

var (
	// Types of one family compare with each other in these databases as they do in PostgreSQL.
	families = map[*value.Type]*value.Type{
		value.Int2: value.Numeric, value.Int4: value.Numeric, value.Int8: value.Numeric, value.Float4: value.Float8,
		value.Varchar: value.Text, value.Date: value.Timestamp,
	}
)

func familyOf(t *value.Type) *value.Type { return cmp.Or(families[t], t) }

// fidelityOf judges a condition on a table's columns.
func fidelityOf(flavor Flavor, e *algebra.Expr) Fidelity {
	w := newWriter(flavor, nil)
	for c := range (algebra.ColumnSet{}).With(e) {
		w.Bound[c] = w.Attribute("", c)
	}
	_, fidelity := w.condition(e)
	return fidelity
}

func (w *writer) condition(e *algebra.Expr) (string, Fidelity) {
	sql, fidelity := w.test(e, 0, false)
	if len(sql) > maxLength {
		return "", Blind
	}
	return sql, fidelity
}

func (w *writer) test(e *algebra.Expr, depth int, negated bool) (string, Fidelity) {
	depth++
	if depth > maxDepth || e.Func != nil && (e.Func.Schema != "" || len(e.Args) < 2) ||
		e.InputCollation != nil && e.InputCollation.Nondeterministic {
		return "", Blind
	}
	switch e.Op {
	case algebra.And, algebra.Or:
		return w.junction(e, depth, negated)
	case algebra.Not:
		return not(w.test(e.Args[0], depth, true))
	case algebra.IsTrue:
		sql, fidelity := w.test(e.Args[0], depth, false)
		if fidelity == Faithful { // Negated, it would lose a misfit that reads as NULL.
			fidelity = Coarse
		}
		return "(" + sql + " IS TRUE)", fidelity
	case algebra.IsNull:
		if t, known := w.operand(e.Args[0]); known && !t.HidesNulls {
			return "(" + t.IsNull + ")", Exact
		}
	case algebra.ColumnRef:
		return w.compare(e, e, "=", negated, algebra.NewBool(true))
	case algebra.Call:
		switch name := e.Func.Name; {
		case name == "~~":
			return w.like(e)
		case name == "!~~":
			if sql, fidelity := w.like(e); fidelity == Exact {
				return not(sql, fidelity)
			}
		case e.Args[0].Op == algebra.Const:
			return w.compare(e, e.Args[1], algebra.Mirrored[name], negated, e.Args[0])
		case algebra.Mirrored[name] == "":
		case e.Args[1].Op == algebra.Const:
			return w.compare(e, e.Args[0], name, negated, e.Args[1])
		default:
			return w.compareColumns(e, negated)
		}
	case algebra.In:
		if e.Func.Name == "=" {
			return w.compare(e, e.Args[0], "IN", negated, e.Args[1:]...)
		}
	case algebra.AnyOf, algebra.AllOf:
		return w.quantified(e, negated)
	default:
	}
	return "", Blind
}

func not(sql string, fidelity Fidelity) (string, Fidelity) {
	if fidelity < Faithful {
		return "", Blind
	}
	return "(NOT " + sql + ")", fidelity
}

func (w *writer) junction(e *algebra.Expr, depth int, negated bool) (string, Fidelity) {
	var parts []string
	least := Exact
	for _, arg := range e.Args {
		sql, fidelity := w.test(arg, depth, negated)
		if fidelity == Blind && e.Op == algebra.And {
			least = min(least, Coarse)
		} else {
			parts, least = append(parts, sql), min(least, fidelity)
		}
	}
	if len(parts) == 0 {
		return "", Blind
	}
	return "(" + connect(parts, map[algebra.Op]string{algebra.And: " AND ", algebra.Or: " OR "}[e.Op]) + ")", least
}

// connect joins conditions. Many are halved, since a parser makes a list of them into a tree as deep as it is long.
func connect(parts []string, word string) string {
	if half := len(parts) / 2; half > 4 {
		return "(" + connect(parts[:half], word) + ")" + word + "(" + connect(parts[half:], word) + ")"
	}
	return strings.Join(parts, word)
}

// operand returns the column that e is, but for casts that change no value.
func (w *writer) operand(e *algebra.Expr) (term, bool) {
	for len(e.Args) == 1 && familyOf(e.Type) == familyOf(e.Args[0].Type) && (e.Op == algebra.Relabel || widens(e)) {
		e = e.Args[0]
	}
	t := w.Value(e)
	return t, t.Type != nil
}

func widens(e *algebra.Expr) bool {
	from := e.Args[0].Type
	return e.Op == algebra.Call && e.Func.Cast && from.Category == value.NumericCategory && from != value.Numeric &&
		(e.Type == value.Numeric || e.Type.Size > from.Size)
}

func isInequality(operator string) bool {
	return operator != "=" && operator != "IN" && operator != "<>"
}

// compare writes the test e, which compares subject with some constants.
func (w *writer) compare(e, subject *algebra.Expr, operator string, negated bool, constants ...*algebra.Expr) (string, Fidelity) {
	if subject.Op == algebra.Call && subject.Func.NativeName() == "date" && operator != "" {
		if moment, known := w.operand(subject.Args[0]); known && moment.Fidelity == Exact {
			return w.compareDays(moment, operator, negated, constants)
		}
	}
	t, known := w.operand(subject)
	switch {
	case !known || operator == "" || t.Type.Collatable && e.InputCollation == nil:
		return "", Blind
	case t.Position != "":
		return t.compareLabels(e, operator, constants)
	}
	return w.compareTerm(t, operator, negated, constants...)
}

func (w *writer) compareTerm(t term, operator string, negated bool, constants ...*algebra.Expr) (string, Fidelity) {
	// A long list is not worth sending twice.
	comparesBytes := t.Bytes != "" && !isInequality(operator) && len(constants) <= batchKeys
	if comparesBytes && (operator == "<>" || t.Bytes == t.Operand) {
		t.Column, comparesBytes = Column{Type: t.Type, Operand: t.Bytes, Fidelity: Exact}, false
	}
	equates := operator == "=" || operator == "IN"
	if t.Fidelity == Blind || !equates && t.Fidelity == Coarse || t.Type.Collatable && isInequality(operator) {
		return "", Blind
	}
	literals := make([]string, len(constants))
	for i, constant := range constants {
		switch {
		case constant.Op != algebra.Const:
		case constant.Value.Null:
			literals[i] = "NULL"
		case familyOf(constant.Type) == familyOf(t.Type):
			literals[i] = w.Literal(constant.Type, constant.Value)
			if t.WideOperand != "" && !isASCII(constant.Value.Bytes) {
				t.Operand, t.Collate = t.WideOperand, nil
			}
		case isInequality(operator):
			literals[i], t.Fidelity = w.inAnyZone(t.Type, constant, operator[0] == '<'), Coarse
		}
	}
	if slices.Contains(literals, "") {
		return "", Blind
	}
	if t.Respell != nil {
		operator, literals = withRespellings(t, operator, literals, constants)
	}
	var also string
	switch {
	case comparesBytes: // The column's own comparison has the index.
		also, t.Fidelity = " AND "+comparison(t.Bytes, operator, literals), Exact
	case negated:
	case t.Stored == "":
		also = w.localBounds(t, operator, constants)
	case operator[0] == '<':
		t.Operand, also = t.Stored, " AND NOT "+t.IsNull
	default:
		t.Operand = t.Stored
	}
	if t.Collate != nil {
		literals[0] = t.Collate(literals[0])
	}
	return "(" + comparison(t.Operand, operator, literals) + also + ")", t.Fidelity
}

// withRespellings turns =, IN or <> into a test of a list that has each constant in both its spellings.
func withRespellings(t term, operator string, literals []string, constants []*algebra.Expr) (string, []string) {
	for _, constant := range constants {
		if !constant.Value.Null {
			literals = append(literals, t.Respell(constant.Value))
		}
	}
	if operator == "<>" {
		return "NOT IN", literals
	}
	return "IN", literals
}

func comparison(operand, operator string, literals []string) string {
	if operator == "IN" || operator == "NOT IN" {
		return operand + " " + operator + " (" + strings.Join(literals, ", ") + ")"
	}
	return operand + " " + operator + " " + literals[0]
}

// localBounds writes what a comparison implies of a column's LocalTime. Adding that changes no result, and lets an index be used.
func (w *writer) localBounds(t term, operator string, constants []*algebra.Expr) (sql string) {
	if t.LocalTime == "" || operator == "<>" {
		return ""
	}
	var moments []int64
	for _, constant := range constants {
		if constant.Value.Null {
			return ""
		}
		if constant.Type != value.TimestampTZ { // The comparison is already inAnyZone.
			return " AND " + t.LocalTime + " " + operator + " " + w.inAnyZone(t.Type, constant, operator[0] == '<')
		}
		moments = append(moments, constant.Value.Int)
	}
	if operator[0] != '<' {
		sql += " AND " + t.LocalTime + " > " + w.Literal(value.Timestamp, value.Datum{Int: slices.Min(moments) - oneDay})
	}
	if operator[0] != '>' {
		sql += " AND " + t.LocalTime + " < " + w.Literal(value.Timestamp, value.Datum{Int: slices.Max(moments) + oneDay})
	}
	return sql
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c > unicode.MaxASCII })
}

// inAnyZone writes a bound for a column, given one that only a time zone would make comparable with it. It is loose enough for
// them all. For any other constant it returns "".
func (w *writer) inAnyZone(column *value.Type, bound *algebra.Expr, isUpper bool) string {
	moment, err := bound.Value.Int, error(nil)
	if bound.Type == value.Date {
		moment, err = datetime.DateAndTime(moment, 0)
	}
	pair := []*value.Type{familyOf(column), familyOf(bound.Type)}
	if err != nil || !slices.Contains(pair, value.Timestamp) || !slices.Contains(pair, value.TimestampTZ) || !datetime.IsFiniteTimestamp(moment) {
		return ""
	} else if isUpper {
		return w.Literal(pair[0], value.Datum{Int: moment + zoneSlack})
	}
	return w.Literal(pair[0], value.Datum{Int: moment - zoneSlack})
}

// quantified writes = ANY and <> ALL of a constant array.
func (w *writer) quantified(e *algebra.Expr, negated bool) (string, Fidelity) {
	if e.Args[1].ArrayLength() > maxItems {
		return "", Blind
	}
	elements, excludes := e.Args[1].Elements(), e.Op == algebra.AllOf
	if elements == nil || e.Func.Name != map[bool]string{false: "=", true: "<>"}[excludes] {
		return "", Blind
	}
	constants := make([]*algebra.Expr, elements.Len())
	for i := range constants {
		constants[i] = algebra.NewConst(elements.Type, elements.Datum(i))
	}
	sql, fidelity := "(1 = 0)", Coarse
	if len(constants) > 0 {
		sql, fidelity = w.compare(e, e.Args[0], "IN", negated || excludes, constants...)
	}
	if excludes {
		return not(sql, fidelity)
	}
	return sql, fidelity
}

// maxPattern is within SQLite's limit.
const maxPattern = 1000

func (w *writer) like(e *algebra.Expr) (string, Fidelity) {
	t, known := w.operand(e.Args[0])
	pattern := e.Args[1]
	if !known || familyOf(t.Type) != value.Text || t.Fidelity == Blind || pattern.Op != algebra.Const || pattern.Value.Null ||
		len(pattern.Value.Bytes) > maxPattern || !escapesOnlyWildcards(string(pattern.Value.Bytes)) {
		return "", Blind
	}
	sql := "(" + w.Like(cmp.Or(t.WideOperand, t.Operand), w.Literal(value.Text, pattern.Value)) + ")"
	if t.Bytes != "" && e.InputCollation != nil {
		return sql, Exact
	}
	return sql, Coarse
}

var escapedWildcards = strings.NewReplacer(`\\`, "", `\%`, "", `\_`, "")

// escapesOnlyWildcards reports whether a pattern's escapes are the ones that all databases agree on.
func escapesOnlyWildcards(pattern string) bool {
	return !strings.Contains(escapedWildcards.Replace(pattern), `\`)
}
