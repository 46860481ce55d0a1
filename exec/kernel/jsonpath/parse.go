package jsonpath

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"pgsmj/exec/kernel/regex"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
	"pgsmj/internal/base/value/numeric"
)

// maxParts bounds a path's operations and steps, and so the depth of any walk over it.
const maxParts = 5000

// delegatedMethods are those that the package knows of, but does not have.
var delegatedMethods = []string{"datetime", "date", "time", "time_tz", "timestamp", "timestamp_tz", "decimal"}

type parser struct {
	lexer
	collation           *collate.Collation
	parts               int
	filters, subscripts int // how many are open
}

// Parse reads a path. Its regular expressions follow a collation, which in PostgreSQL is the database's default.
func Parse(text string, collation *collate.Collation) (*Path, error) {
	p := parser{lexer: lexer{rest: text}, collation: collation}
	p.advance()
	if p.kind == endToken && p.err == nil {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := &Path{strict: p.accept("strict")}
	if !path.strict {
		p.accept("lax")
	}
	path.root = p.infix(orPriority)
	if p.kind != endToken {
		p.unexpected()
	}
	return path, p.err
}

func (p *parser) count() {
	p.parts++
	if p.parts > maxParts {
		p.fail(ErrUnsupported)
	}
}

// value checks that e is not a condition.
func (p *parser) value(e *expr) *expr {
	if e.isCondition() {
		p.unexpected()
	}
	return e
}

func (p *parser) condition(e *expr) *expr {
	if !e.isCondition() {
		p.unexpected()
	}
	return e
}

// infix reads an expression whose operators have at least a priority.
func (p *parser) infix(least int) *expr {
	e := p.signed()
	for {
		op := operation(strings.Replace(p.text, "<>", "!=", 1))
		priority, isInfix := infixPriorities[op]
		switch {
		case least <= comparisonPriority && p.accept("starts"):
			e = p.startsWith(p.value(e))
		case least <= comparisonPriority && p.accept("like_regex"):
			e = p.likeRegex(p.value(e))
		case p.kind != symbolToken || !isInfix || priority < least:
			return e
		case priority <= andPriority:
			p.advance()
			e = &expr{op: op, left: p.condition(e), right: p.condition(p.infix(priority + 1)), isPredicate: true}
		default:
			p.advance()
			e = &expr{op: op, left: p.value(e), right: p.value(p.infix(priority + 1)), isPredicate: priority == comparisonPriority}
		}
	}
}

func (p *parser) startsWith(whole *expr) *expr {
	p.expect("with")
	if p.kind != stringToken && p.kind != variableToken {
		p.unexpected()
	}
	return &expr{op: startsWith, left: whole, right: p.primary(), isPredicate: true}
}

func (p *parser) likeRegex(subject *expr) *expr {
	const known = "ismxq"
	e := &expr{op: likeRegex, left: subject, text: []byte(p.consume(stringToken)), isPredicate: true}
	written := ""
	if p.accept("flag") {
		written = p.consume(stringToken)
	}
	for _, flag := range known {
		if strings.ContainsRune(written, flag) {
			e.flags += string(flag)
		}
	}
	if strings.Trim(written, known) != "" {
		p.fail(pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath").
			WithDetail(`Unrecognized flag character "%.1s" in LIKE_REGEX predicate.`, strings.TrimLeft(written, known)))
	}
	if strings.HasSuffix(e.flags, "x") {
		p.fail(pgerr.New(pgerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	}
	var err error
	e.pattern, err = regex.Compile(string(e.text), regexFlags(e.flags), p.collation)
	if errors.Is(err, regex.ErrUnsupported) {
		p.fail(ErrUnsupported)
	} else if err != nil {
		p.fail(err)
	}
	return e
}

// regexFlags turns XQuery's flags into PostgreSQL's.
func regexFlags(flags string) string {
	rest, ignoresCase := strings.CutPrefix(flags, "i")
	mode := map[string]string{"": "p", "m": "n", "s": "s", "sm": "w"}[rest]
	if strings.HasSuffix(rest, "q") {
		mode = "q"
	}
	if ignoresCase {
		return mode + "i"
	}
	return mode
}

// signed reads an operand. A number takes its sign in at once.
func (p *parser) signed() *expr {
	p.count()
	if !p.at("+") && !p.at("-") {
		return p.operand()
	}
	op := operation(p.consume(symbolToken))
	e := p.value(p.signed())
	if p.err != nil || e.op != literal || len(e.steps) > 0 || json.KindOf(e.text) != json.Number {
		return &expr{op: op, left: e}
	}
	if op == "-" {
		e.text = json.NumberOf(e.text).Neg().AppendText(nil)
	}
	return e
}

func (p *parser) operand() *expr {
	switch {
	case p.accept("!"):
		if p.at("exists") {
			return &expr{op: not, left: p.operand(), isPredicate: true}
		}
		return &expr{op: not, left: p.condition(p.enclosed()), isPredicate: true}
	case p.accept("exists"):
		return &expr{op: exists, left: p.value(p.enclosed()), isPredicate: true}
	case !p.at("("):
		return p.withSteps(p.primary())
	}
	e := p.enclosed()
	if p.accept("is") {
		p.expect("unknown")
		return &expr{op: isUnknown, left: p.condition(e), isPredicate: true}
	}
	return p.withSteps(e)
}

func (p *parser) enclosed() *expr {
	p.expect("(")
	defer p.expect(")")
	return p.infix(orPriority)
}

func (p *parser) primary() *expr {
	e := &expr{op: literal, text: []byte(p.text)}
	switch {
	case p.kind == stringToken:
		e.text = json.AppendString(nil, e.text)
	case p.kind == numberToken:
		n, err := numeric.Parse(e.text)
		if err != nil {
			p.fail(err)
		}
		e.text = n.AppendText(nil)
	case p.kind == variableToken:
		e.op = variable
	case p.kind == wordToken && slices.Contains([]string{"null", "true", "false"}, p.text):
	case p.at("$"):
		e.op = document
	case p.at("@") && p.filters == 0:
		p.reject("@ is not allowed in root expressions")
	case p.at("@"):
		e.op = current
	case p.at("last") && p.subscripts == 0:
		p.reject("LAST is allowed only in array subscripts")
	case p.at("last"):
		e.op = last
	default:
		p.unexpected()
	}
	p.advance()
	return e
}

func (p *parser) withSteps(e *expr) *expr {
	for ; ; p.count() {
		switch {
		case p.accept("."):
			e.steps = append(e.steps, p.dotted())
		case p.accept("["):
			e.steps = append(e.steps, p.bracketed())
		case p.accept("?"):
			p.filters++
			e.steps = append(e.steps, step{kind: filterStep, condition: p.condition(p.enclosed())})
			p.filters--
		default:
			return e
		}
	}
}

// dotted reads what follows a dot.
func (p *parser) dotted() step {
	switch {
	case p.accept("*"):
		return step{kind: allMembersStep}
	case p.accept("**"):
		return step{kind: descendantsStep, levels: p.levels()}
	case p.kind == stringToken:
		return step{kind: memberStep, name: []byte(p.consume(stringToken))}
	}
	name := p.consume(wordToken)
	if !p.at("(") {
		return step{kind: memberStep, name: []byte(name)}
	}
	name = strings.ToLower(name)
	if slices.Contains(delegatedMethods, name) {
		p.fail(ErrUnsupported)
	} else if !isMethod(name) {
		p.unexpected()
	}
	p.expect("(")
	p.expect(")")
	return step{kind: methodStep, name: []byte(name)}
}

func (p *parser) levels() levels {
	if !p.accept("{") {
		return levels{0, lastLevel}
	}
	defer p.expect("}")
	from := p.level()
	if p.accept("to") {
		return levels{from, p.level()}
	}
	return levels{from, from}
}

func (p *parser) level() int {
	if p.accept("last") {
		return lastLevel
	}
	level, err := strconv.ParseInt(p.consume(numberToken), 10, 32)
	if err != nil {
		p.fail(ErrUnsupported)
	}
	return int(level)
}

// bracketed reads what follows an opening bracket.
func (p *parser) bracketed() step {
	defer p.expect("]")
	if p.accept("*") {
		return step{kind: allElementsStep}
	}
	s := step{kind: subscriptsStep}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		indexes := subscript{from: p.value(p.infix(orPriority))}
		if p.accept("to") {
			indexes.to = p.value(p.infix(orPriority))
		}
		s.subscripts = append(s.subscripts, indexes)
	}
	p.subscripts--
	return s
}
