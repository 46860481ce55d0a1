package bind

// The parser's library writes its tree out by recursion in C, with no check, so a deep tree kills the process. The
// depth is therefore bounded beforehand, from the tokens.
//
// Only two things deepen a tree without limit: brackets, and chains of operators. Commas, AND, OR and the arms of a
// CASE build flat lists, and so end a chain. The exceptions are joins and set operations, whose chains run through
// those separators. So the depth of what stands between two brackets is at most
//
//	its joins and set operations + the maximum over its items of (the item's operators + its deepest bracket)
//
// plus a level for its ANDs and one for its ORs, if it has any. For "select a + b + f(c * d), e union select 1"
// that is 1 + max(2 + (bracketDepth + 1), 0).

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/pgerr"
)

const (
	// maxDepth is near what PostgreSQL's default max_stack_depth allows. A level is two protobuf messages, of which
	// 10,000 may nest, and about 360 bytes of a C stack that is 2 MB at the least.
	maxDepth = 4500
	// bracketDepth is about what a subquery adds with no operator at all: the link, the SELECT and its target.
	bracketDepth = 3
	// shallowLength is a length of text too short to reach maxDepth: no two bytes add more than a pair of brackets.
	shallowLength = 2 * maxDepth / bracketDepth
)

var errTooDeep = pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
	WithDetail("A statement may nest about %d operators, joins or set operations, or %d brackets.", maxDepth, maxDepth/bracketDepth).
	WithHint("Nest expressions, joins and set operations less deeply.")

func checkDepth(sql string) error {
	if len(sql) < shallowLength {
		return nil
	}
	scan, err := pg.Scan(sql)
	if err != nil {
		return nil //nolint:nilerr // parsing fails too, at this token or an earlier one, and so writes no tree
	}
	gauge := depthGauge{open: make([]bracketed, 1)}
	afterDot := false
	for _, scanned := range scan.Tokens {
		token := scanned.Token
		if token == pg.Token_SQL_COMMENT || token == pg.Token_C_COMMENT {
			continue
		}
		if !afterDot { // where even a reserved word is a name
			gauge.add(token)
		}
		afterDot = token == pg.Token_ASCII_46
		if gauge.innermost().depth() > maxDepth || len(gauge.open) > maxDepth/bracketDepth {
			return errTooDeep
		}
	}
	for len(gauge.open) > 1 {
		gauge.leave()
	}
	if gauge.innermost().depth() > maxDepth {
		return errTooDeep
	}
	return nil
}

// bracketed measures what has been seen so far of a statement, or between brackets, or between CASE and END.
type bracketed struct {
	isCase    bool
	earlier   int  // the depth of the deepest statement before the current one
	joins     int  // and set operations
	finished  int  // the depth of the deepest item before the current one
	operators int  // in the current item
	nested    int  // the depth of the current item's deepest bracket
	and, or   int  // 1 once there is one
	inBetween bool // the next AND belongs to a BETWEEN
}

func (b *bracketed) depth() int {
	return max(b.earlier, b.joins+b.and+b.or+max(b.finished, b.operators+b.nested))
}

func (b *bracketed) endItem() {
	b.finished = max(b.finished, b.operators+b.nested)
	b.operators, b.nested, b.inBetween = 0, 0, false
}

type depthGauge struct {
	open []bracketed // outermost first; never empty
}

func (g *depthGauge) innermost() *bracketed { return &g.open[len(g.open)-1] }

func (g *depthGauge) leave() {
	if len(g.open) == 1 {
		return
	}
	depth := g.innermost().depth() + bracketDepth
	g.open = g.open[:len(g.open)-1]
	g.innermost().nested = max(g.innermost().nested, depth)
}

// leaveCases is for tokens that cannot stand inside a CASE: one still open was a column's label, as in "select 1 case".
func (g *depthGauge) leaveCases() {
	for g.innermost().isCase {
		g.leave()
	}
}

func (g *depthGauge) add(token pg.Token) {
	current := g.innermost()
	switch token {
	case pg.Token_ASCII_40, pg.Token_ASCII_91: // ( [
		g.open = append(g.open, bracketed{})
	case pg.Token_ASCII_41, pg.Token_ASCII_93: // ) ]
		g.leaveCases()
		g.leave()
	case pg.Token_CASE:
		g.open = append(g.open, bracketed{isCase: true})
	case pg.Token_END_P:
		if current.isCase {
			g.leave()
		}
	case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
		g.leaveCases()
		g.innermost().endItem()
		g.innermost().joins++
	case pg.Token_ASCII_59: // ;
		g.leaveCases()
		*g.innermost() = bracketed{earlier: g.innermost().depth()}
	case pg.Token_ASCII_44, pg.Token_WHEN, pg.Token_THEN, pg.Token_ELSE: // ,
		current.endItem()
	case pg.Token_OR:
		current.endItem()
		current.or = 1
	case pg.Token_BETWEEN:
		current.operators++
		current.inBetween = true
	case pg.Token_AND:
		if !current.inBetween {
			current.endItem()
			current.and = 1
		}
		current.inBetween = false
	case pg.Token_ASCII_37, pg.Token_ASCII_42, pg.Token_ASCII_43, pg.Token_ASCII_45, pg.Token_ASCII_47, // % * + - /
		pg.Token_ASCII_60, pg.Token_ASCII_61, pg.Token_ASCII_62, pg.Token_ASCII_94, // < = > ^
		pg.Token_LESS_EQUALS, pg.Token_GREATER_EQUALS, pg.Token_NOT_EQUALS, pg.Token_Op, pg.Token_OPERATOR,
		pg.Token_TYPECAST, pg.Token_COLLATE, pg.Token_AT, pg.Token_NOT, pg.Token_IS, pg.Token_ISNULL, pg.Token_NOTNULL,
		pg.Token_IN_P, pg.Token_LIKE, pg.Token_ILIKE, pg.Token_SIMILAR:
		current.operators++
	}
}
