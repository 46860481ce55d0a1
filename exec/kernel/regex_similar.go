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
	for escaped := false; len(pattern) > 0; {
		next := inCharacters.first(pattern)
		switch c := next[0]; {
		case escaped && c == '"' && marks == len(similarMarkers):
			return nil, pgerr.New(pgerr.InvalidUseOfEscapeCharacter,
				"SQL regular expression may not contain more than two escape-double-quote separators")
		case escaped && c == '"':
			dst, escaped, marks = append(dst, similarMarkers[marks]...), false, marks+1
		case escaped:
			dst, escaped = append(append(dst, '\\'), next...), false
		case bytes.Equal(next, escape):
			escaped = true
		case c == '[':
			next = similarBracket(pattern)
			if next == nil || len(escape) > 0 && bytes.Contains(next, escape) {
				return nil, ErrDelegate
			}
			dst = append(dst, next...)
		case c == '%':
			dst = append(dst, ".*"...)
		case c == '_':
			dst = append(dst, '.')
		case c == '(':
			dst = append(dst, "(?:"...)
		case strings.IndexByte(`\.^$`, c) >= 0:
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, next...)
		}
		pattern = pattern[len(next):]
	}
	return append(dst, ")$"...), nil
}

// similarBracket returns the bracket expression that starts pattern, if every release of PostgreSQL copies it as it is.
// Older ones take the first closing bracket for its end, even that of a class.
func similarBracket(pattern []byte) []byte {
	depth, closedOnce := 0, false
	for i, c := range pattern {
		switch {
		case c == '\\' || closedOnce && strings.IndexByte("%_(.^$", c) >= 0:
			return nil
		case c == '[':
			depth++
		case c == ']' && (pattern[i-1] == '[' || pattern[i-1] == '^'):
			return nil
		case c == ']':
			depth, closedOnce = depth-1, true
			if depth == 0 {
				return pattern[:i+1]
			}
		}
	}
	return nil
}
