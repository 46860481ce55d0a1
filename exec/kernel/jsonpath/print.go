package jsonpath

import (
	"fmt"
	"strconv"

	"pgsmj/internal/base/value/json"
)

// AppendText appends the path as PostgreSQL prints it. But an operation that has steps always keeps its parentheses, since a path is
// held as this text, and without them it would read back as another.
func (p *Path) AppendText(dst []byte) []byte {
	if p.strict {
		dst = append(dst, "strict "...)
	}
	return p.root.append(dst, true)
}

func (e *expr) priority() int {
	switch {
	case e.right != nil:
		return infixPriorities[e.op]
	case e.op == "+" || e.op == "-":
		return signPriority
	}
	return primaryPriority
}

// append writes e, in parentheses if it has an operator and they are asked for.
func (e *expr) append(dst []byte, enclose bool) []byte {
	isNumber := e.op == literal && json.KindOf(e.text) == json.Number
	hasOperator := e.priority() < primaryPriority || e.op == likeRegex
	if enclose && hasOperator || len(e.steps) > 0 && (isNumber || e.left != nil) {
		dst = append(e.appendOperation(append(dst, '(')), ')')
	} else {
		dst = e.appendOperation(dst)
	}
	for _, s := range e.steps {
		dst = s.append(dst)
	}
	return dst
}

func (e *expr) appendOperand(dst []byte, operand *expr) []byte {
	return operand.append(dst, operand.priority() <= e.priority())
}

func (e *expr) appendOperation(dst []byte) []byte {
	switch {
	case e.op == literal:
		return append(dst, e.text...)
	case e.op == variable:
		return json.AppendString(append(dst, '$'), e.text)
	case e.op == not:
		return append(e.left.append(append(dst, "!("...), false), ')')
	case e.op == exists:
		return append(e.left.append(append(dst, "exists ("...), false), ')')
	case e.op == isUnknown:
		return append(e.left.append(append(dst, '('), false), ") is unknown"...)
	case e.op == likeRegex:
		dst = json.AppendString(append(e.appendOperand(dst, e.left), " like_regex "...), e.text)
		if e.flags != "" {
			dst = fmt.Appendf(dst, ` flag "%s"`, e.flags)
		}
		return dst
	case e.right != nil:
		return e.appendOperand(fmt.Appendf(e.appendOperand(dst, e.left), " %s ", e.op), e.right)
	case e.left != nil:
		return e.appendOperand(append(dst, e.op...), e.left)
	}
	return append(dst, e.op...)
}

func (s step) append(dst []byte) []byte {
	switch s.kind {
	case memberStep:
		return json.AppendString(append(dst, '.'), s.name)
	case allMembersStep:
		return append(dst, ".*"...)
	case allElementsStep:
		return append(dst, "[*]"...)
	case descendantsStep:
		return append(append(dst, ".**"...), s.levels.String()...)
	case filterStep:
		return append(s.condition.append(append(dst, "?("...), false), ')')
	case methodStep:
		return fmt.Appendf(dst, ".%s()", s.name)
	}
	before := byte('[')
	for _, indexes := range s.subscripts {
		dst, before = indexes.from.append(append(dst, before), false), ','
		if indexes.to != nil {
			dst = indexes.to.append(append(dst, " to "...), false)
		}
	}
	return append(dst, ']')
}

func (l levels) String() string {
	name := func(level int) string {
		if level == lastLevel {
			return "last"
		}
		return strconv.Itoa(level)
	}
	switch {
	case l == levels{0, lastLevel}:
		return ""
	case l.from == l.to:
		return "{" + name(l.from) + "}"
	}
	return "{" + name(l.from) + " to " + name(l.to) + "}"
}
