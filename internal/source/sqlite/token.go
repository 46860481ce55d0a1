package sqlite

import (
	"regexp"
	"slices"
	"strings"
)

type tokenKind uint8

const (
	noToken     tokenKind = iota
	wordToken             // a keyword or a bare name
	quotedToken           // a name in quotes
	stringToken
	blobToken
	numberToken
	symbolToken
	parenthesized
	caseToken // all from CASE to END
)

// token is a piece of SQL that SQLite has accepted. What nests is one token, so a clause or an operator can be found by a plain search.
type token struct {
	kind  tokenKind
	text  string // without quotes
	inner tokens
}

type tokens []token

// tokenForm has a named group for each kind of token. What matches no group is a space or a comment.
var tokenForm = regexp.MustCompile(`^(?:\s+|--.*|(?s:/\*.*?(?:\*/|$))` +
	`|(?P<blob>[xX]'[^']*')` +
	`|(?P<word>[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)` +
	`|(?P<quoted>(?:"[^"]*")+|(?:\x60[^\x60]*\x60)+|\[[^\]]*\])` +
	`|(?P<string>(?:'[^']*')+)` +
	`|(?P<number>\.?\d(?:[eE][-+]|[\w.])*)` +
	`|(?P<symbol>->>|->|\|\||<<|>>|[<>=!]=|<>|.))`)

var tokenKinds = map[string]tokenKind{
	"blob": blobToken, "word": wordToken, "quoted": quotedToken, "string": stringToken, "number": numberToken, "symbol": symbolToken,
}

// scanToken returns the first token, or no token for a space, and the rest of the text.
func scanToken(sql string) (t token, rest string) {
	parts := tokenForm.FindStringSubmatch(sql)
	for i, name := range tokenForm.SubexpNames() {
		if name != "" && parts[i] != "" {
			t = token{kind: tokenKinds[name], text: parts[i]}
		}
	}
	if t.kind == quotedToken || t.kind == stringToken {
		quote := t.text[len(t.text)-1:]
		t.text = strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
	}
	return t, sql[len(parts[0]):]
}

func tokenize(sql string) tokens {
	open := tokens{{}} // the whole, and then each token that has begun and not ended
	for sql != "" {
		var t token
		t, sql = scanToken(sql)
		last := len(open) - 1
		switch innermost := open[last]; {
		case t.kind == noToken:
		case t.is("("):
			open = append(open, token{kind: parenthesized})
		case t.is("CASE"):
			open = append(open, token{kind: caseToken})
		case t.is(")") && last > 0, t.is("END") && innermost.kind == caseToken && innermost.inner.last().endsOperand():
			open = open[:last]
			open[last-1].inner = append(open[last-1].inner, innermost)
		default:
			open[last].inner = append(open[last].inner, t)
		}
	}
	return open[0].inner
}

// is reports whether t is one of some keywords or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, t.text) })
}

func (t token) isName() bool {
	return t.kind == wordToken || t.kind == quotedToken || t.kind == stringToken
}

// endsOperand reports whether an expression could end with t. A name that follows it is then an alias.
func (t token) endsOperand() bool {
	return t.kind != noToken && t.kind != symbolToken &&
		!t.is("AND", "OR", "NOT", "IS", "IN", "FROM", "BETWEEN", "LIKE", "GLOB", "REGEXP", "ESCAPE", "COLLATE", "OVER", "WHEN", "THEN", "ELSE")
}

// at returns no token for a place that is out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) last() token { return ts.at(len(ts) - 1) }

// from returns the tokens from a place on, which may be past the end.
func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

// index returns the place of the first of some keywords or symbols, or else the length.
func (ts tokens) index(texts ...string) int {
	for i, t := range ts {
		isOperator := t.is("FROM") && ts.at(i-1).is("DISTINCT")
		if t.is(texts...) && !isOperator {
			return i
		}
	}
	return len(ts)
}

func (ts tokens) has(texts ...string) bool { return ts.index(texts...) < len(ts) }

// cut returns what is before and after the first of some keywords or symbols.
func (ts tokens) cut(texts ...string) (before, after tokens) {
	at := ts.index(texts...)
	return ts[:at], ts.from(at + 1)
}

// split returns the stretches between some keywords or symbols, less the empty ones.
func (ts tokens) split(texts ...string) (parts []tokens) {
	for len(ts) > 0 {
		var part tokens
		part, ts = ts.cut(texts...)
		if len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}
