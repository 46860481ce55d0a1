package bind

import "strings"

// quoting tells which of a statement's names are in double quotes, which the parse tree does not.
type quoting struct {
	source string
	span                   // of the statement
	quoted map[string]bool // made at first need
}

func (s *Statement) quoting() *quoting {
	return &quoting{source: s.Source, span: span{s.end - int(s.textSize), s.end}}
}

// isBare reports whether a dotted name has no quotes around the part that follows so many dots. A name that the parser or the binder
// made up has no location, and counts as quoted.
func (q *quoting) isBare(location int32, dots int) bool {
	if location < 0 {
		return false
	}
	l := &lexer{text: q.source, at: int(location)}
	part := l.next()
	for ; dots > 0 && part.kind != endToken; part = l.next() {
		if l.isSymbol(part, '.') {
			dots--
		}
	}
	isUnicodePrefix := l.isWord(part, "u") && strings.HasPrefix(q.source[part.end:], `&"`)
	return part.kind == wordToken && !isUnicodePrefix
}

// quotes reports whether the statement has a name in quotes anywhere but after AS. It is for names that have no location.
func (q *quoting) quotes(name string) bool {
	if q.quoted == nil {
		q.quoted = map[string]bool{}
		l := &lexer{text: q.source[:q.end], at: q.start}
		for before, t := (token{}), l.next(); t.kind != endToken; before, t = t, l.next() {
			if q.source[t.start] == '"' && !l.isWord(before, "as") {
				q.quoted[l.textOf(t)] = true
			}
		}
	}
	return q.quoted[`"`+strings.ReplaceAll(name, `"`, `""`)+`"`]
}
