package kernel

import (
	"bytes"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(appending(appendSimilarAsRegex), "similar_to_escape(text)", "similar_to_escape(text,text)")
	register(similarSubstring, "substring(text,text,text)")
}

// similarSubstring is substring with the regular expression that a pattern of SIMILAR TO stands for.
func similarSubstring(site *Site) (Kernel, error) {
	rewrite, patterns := appendingKernel(site, appendSimilarAsRegex), value.NewVector(value.Text, 0)
	extract, err := regexFunction(2, regexpSubstring)(site)
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		patterns.Resize(out.Len())
		if err := rewrite(args[1:], patterns, rows); err != nil {
			return err
		}
		return extract([]*value.Vector{args[0], patterns}, out, rows)
	}, err
}

// similarMarkers replace the two marks around the part that substring returns.
var similarMarkers = [...]string{"){1,1}?(", "){1,1}(?:"}

// appendSimilarAsRegex rewrites a pattern of SIMILAR TO as a regular expression.
func appendSimilarAsRegex(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	pattern, escape, marks := args[0].Bytes[row], []byte(`\`), 0
	if len(args) > 1 {
		escape = args[1].Bytes[row]
	}
	if inCharacters.length(escape) > 1 {
		return nil, errLongEscape
	}
	dst = append(dst, "^(?:"...)
	var brackets similarBrackets
	for escaped := false; len(pattern) > 0; {
		next := inCharacters.first(pattern)
		switch c := next[0]; {
		case escaped && (c != '"' || brackets.depth > 0):
			dst, escaped, brackets.read = append(append(dst, '\\'), next...), false, pastStart
		case escaped && marks == len(similarMarkers):
			return nil, pgerr.New(pgerr.InvalidUseOfEscapeCharacter,
				"SQL regular expression may not contain more than two escape-double-quote separators")
		case escaped:
			dst, escaped, marks = append(dst, similarMarkers[marks]...), false, marks+1
		case bytes.Equal(next, escape):
			escaped = true
		case c != '\\' && (brackets.depth > 0 || c == '['):
			brackets.pass(c)
			dst = append(dst, next...)
		case c == '%':
			dst = append(dst, ".*"...)
		case c == '_':
			dst = append(dst, '.')
		case c == '(':
			dst = append(dst, "(?:"...)
		case strings.IndexByte(`\.^$`, c) >= 0:
			dst, brackets.read = append(dst, '\\', c), pastStart
		default:
			dst = append(dst, next...)
		}
		pattern = pattern[len(next):]
	}
	return append(dst, ")$"...), nil
}

// similarBrackets follows a bracket expression, within which nothing is rewritten.
type similarBrackets struct {
	depth int // a class such as [:alpha:] is one deeper
	read  int // how much of the opening "[^" has been read, or pastStart
}

// pastStart is where a closing bracket is no longer taken for a member.
const pastStart = 3

func (b *similarBrackets) pass(c byte) {
	switch {
	case b.depth == 0:
		b.depth, b.read = 1, 1
	case c == ']' && b.read >= pastStart:
		b.depth--
	case c == '[':
		b.depth, b.read = b.depth+1, pastStart
	case c == '^':
		b.read++
	default:
		b.read = pastStart
	}
}
