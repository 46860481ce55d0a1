package bind

import "strings"

// The parser's own scanner takes a hundred bytes for each token, and so cannot be used to find out whether a text is too long for it.
// This lexer takes no memory. It divides a text where PostgreSQL does, except that it makes a token of each character of an operator.
// It does not look for mistakes, which the parser will find.

type tokenKind uint8

const (
	endToken       tokenKind = iota
	wordToken                // a keyword, or a name without quotes
	numberToken              // in plain decimal digits
	stringToken              // in one pair of plain quotes
	parameterToken           // $1
	symbolToken              // one character
	otherToken               // any other name or literal
)

// token is the bytes of a text from start, and before end.
type token struct {
	kind       tokenKind
	start, end int
}

type lexer struct {
	text string
	at   int
}

func (l *lexer) textOf(t token) string { return l.text[t.start:t.end] }

func (l *lexer) isSymbol(t token, symbol byte) bool {
	return t.kind == symbolToken && l.text[t.start] == symbol
}

func (l *lexer) isWord(t token, word string) bool {
	return t.kind == wordToken && t.end-t.start == len(word) && strings.EqualFold(l.textOf(t), word)
}

// peek returns the byte that is so far ahead, or 0 past the end.
func (l *lexer) peek(ahead int) byte {
	if l.at+ahead >= len(l.text) {
		return 0
	}
	return l.text[l.at+ahead]
}

func isDigit(c byte) bool    { return c >= '0' && c <= '9' }
func isSpace(c byte) bool    { return c == ' ' || c >= '\t' && c <= '\r' }
func isNewline(c byte) bool  { return c == '\n' || c == '\r' }
func startsWord(c byte) bool { return c >= 0x80 || c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isInTag(c byte) bool    { return startsWord(c) || isDigit(c) }
func isInWord(c byte) bool   { return isInTag(c) || c == '$' }

func (l *lexer) skipWhile(test func(byte) bool) {
	for l.at < len(l.text) && test(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) next() token {
	l.skipBlanks()
	for l.peek(0) == '/' && l.peek(1) == '*' {
		l.skipComment()
		l.skipBlanks()
	}
	start := l.at
	kind := l.skipToken()
	return token{kind, start, l.at}
}

// skipBlanks passes spaces, and comments that end with their lines.
func (l *lexer) skipBlanks() {
	l.skipWhile(isSpace)
	for l.peek(0) == '-' && l.peek(1) == '-' {
		l.skipWhile(func(c byte) bool { return !isNewline(c) })
		l.skipWhile(isSpace)
	}
}

// skipComment passes a comment in /* and */, which may hold others.
func (l *lexer) skipComment() {
	l.at += 2
	for depth := 1; depth > 0 && l.at < len(l.text); l.at++ {
		switch {
		case l.peek(0) == '/' && l.peek(1) == '*':
			depth++
			l.at++
		case l.peek(0) == '*' && l.peek(1) == '/':
			depth--
			l.at++
		}
	}
}

func (l *lexer) skipToken() tokenKind {
	switch c := l.peek(0); {
	case l.at == len(l.text):
		return endToken
	case isDigit(c) || c == '.' && isDigit(l.peek(1)):
		return l.skipNumber()
	case c == '\'':
		return l.skipString(false)
	case c|0x20 == 'e' && l.peek(1) == '\'':
		l.at++
		l.skipString(true)
		return otherToken
	case c == '"':
		l.skipQuoted('"', false)
		return otherToken
	case startsWord(c):
		l.skipWhile(isInWord)
		return wordToken
	case c == '$':
		return l.skipDollar()
	}
	l.at++
	return symbolToken
}

func (l *lexer) skipNumber() tokenKind {
	l.skipWhile(isDigit)
	if l.peek(0) == '.' && l.peek(1) != '.' {
		l.at++
		l.skipWhile(isDigit)
	}
	if l.peek(0)|0x20 == 'e' && (isDigit(l.peek(1)) || (l.peek(1) == '+' || l.peek(1) == '-') && isDigit(l.peek(2))) {
		l.at += 2
		l.skipWhile(isDigit)
	}
	if !startsWord(l.peek(0)) {
		return numberToken
	}
	l.skipWhile(isInTag) // It is in another base, has underscores, or is a mistake.
	return otherToken
}

// skipString passes a string, and those that continue it on later lines.
func (l *lexer) skipString(escapes bool) tokenKind {
	for kind := stringToken; ; kind = otherToken {
		if closed := l.skipQuoted('\'', escapes); !closed {
			return otherToken
		}
		end := l.at
		l.skipBlanks()
		if l.peek(0) != '\'' || !strings.ContainsAny(l.text[end:l.at], "\n\r") {
			l.at = end
			return kind
		}
	}
}

func (l *lexer) skipQuoted(quote byte, escapes bool) (closed bool) {
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && escapes, c == quote && l.peek(1) == quote:
			l.at++
		case c == quote:
			l.at++
			return true
		}
	}
	l.at = len(l.text)
	return false
}

// skipDollar passes a parameter, a string in dollar quotes, or a lone dollar sign.
func (l *lexer) skipDollar() tokenKind {
	start := l.at
	l.at++
	if isDigit(l.peek(0)) {
		l.skipWhile(isDigit)
		return parameterToken
	}
	l.skipWhile(isInTag)
	if l.peek(0) != '$' {
		l.at = start + 1
		return symbolToken
	}
	l.at++
	_, after, _ := strings.Cut(l.text[l.at:], l.text[start:l.at])
	l.at = len(l.text) - len(after)
	return otherToken
}
