package json

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/numeric"
)

// maxDepth is about what PostgreSQL's default stack has room for.
const maxDepth = 10_000

var errTooDeep = pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
	WithDetail("A JSON value may be nested at most %d levels deep.", maxDepth)

// Validate fails unless text is one JSON value.
func Validate(text []byte) error {
	p := parser{lexer: lexer{rest: text}}
	return p.document()
}

// CheckEscapes fails if a json value has an escape that stands for no text: \u0000, or half a surrogate pair.
// PostgreSQL stores such a value, but the functions that look inside refuse it, wherever the escape is.
func CheckEscapes(text []byte) error {
	if !bytes.Contains(text, []byte(`\u`)) {
		return nil
	}
	p := parser{lexer: lexer{rest: text, decodable: true}}
	return p.document()
}

// Normalizer turns JSON into canonical text. It keeps its buffers between calls. The zero value is ready to use.
type Normalizer struct{ parser parser }

// Append appends the canonical form of text.
func (n *Normalizer) Append(dst, text []byte) ([]byte, error) {
	p := &n.parser
	*p = parser{lexer: lexer{rest: text, decodable: true}, writing: true, out: dst, members: p.members[:0], room: p.room}
	err := p.document()
	dst, p.out, p.lexer = p.out, nil, lexer{}
	return dst, err
}

// parser descends recursively, one token ahead like PostgreSQL's, so that of two faults the same is reported.
// It writes an object's members as they come, and rearranges them at the closing brace only if they are out of order.
type parser struct {
	lexer
	writing bool
	out     []byte
	members []member // of all the objects that are open
	room    []byte
}

// member locates `"key": value` in the output.
type member struct{ start, keyEnd, end int }

func (p *parser) write(text string) {
	if p.writing {
		p.out = append(p.out, text...)
	}
}

func (p *parser) document() error {
	if err := p.advance(); err != nil {
		return err
	}
	if err := p.value(0); err != nil {
		return err
	}
	if len(p.token) > 0 {
		return p.unexpected("end of input")
	}
	return nil
}

func (p *parser) value(depth int) error {
	switch {
	case depth > maxDepth:
		return errTooDeep
	case p.at('['):
		return p.array(depth + 1)
	case p.at('{'):
		return p.object(depth + 1)
	case len(p.token) == 0 || isPunctuation(p.token[0]):
		return p.unexpected("JSON value")
	}
	return p.scalar()
}

func (p *parser) scalar() error {
	token := p.token
	if err := p.advance(); err != nil || !p.writing {
		return err
	}
	switch kind := KindOf(token); {
	case kind == String && bytes.IndexByte(token, '\\') >= 0:
		p.room = Unquote(p.room, token)
		p.out = AppendString(p.out, p.room)
	case kind == Number:
		n, err := numeric.Parse(token)
		p.out = n.AppendText(p.out)
		return err
	default:
		p.out = append(p.out, token...)
	}
	return nil
}

// consume passes over the token, which is a bracket or a separator, and writes text for it.
func (p *parser) consume(text string) error {
	p.write(text)
	return p.advance()
}

func (p *parser) array(depth int) error {
	err := p.consume("[")
	if err == nil && !p.at(']') {
		err = p.value(depth)
	}
	for err == nil && p.at(',') {
		err = p.consume(", ")
		if err == nil {
			err = p.value(depth)
		}
	}
	switch {
	case err != nil:
		return err
	case !p.at(']'):
		return p.unexpected(`"," or "]"`)
	}
	return p.consume("]")
}

func (p *parser) object(depth int) error {
	first, err := len(p.members), p.consume("{")
	if err == nil && !p.at('}') {
		err = p.member(depth, `string or "}"`)
	}
	for err == nil && p.at(',') {
		err = p.consume(", ")
		if err == nil {
			err = p.member(depth, "string")
		}
	}
	switch {
	case err != nil:
		return err
	case !p.at('}'):
		return p.unexpected(`"," or "}"`)
	}
	p.arrange(p.members[first:])
	p.members = p.members[:first]
	return p.consume("}")
}

func (p *parser) member(depth int, wanted string) error {
	if !p.at('"') {
		return p.unexpected(wanted)
	}
	start := len(p.out)
	if err := p.scalar(); err != nil {
		return err
	}
	keyEnd := len(p.out)
	if !p.at(':') {
		return p.unexpected(`":"`)
	}
	if err := p.consume(": "); err != nil {
		return err
	}
	err := p.value(depth)
	if p.writing {
		p.members = append(p.members, member{start, keyEnd, len(p.out)})
	}
	return err
}

// arrange sorts the members that end the output, and keeps the last of those with the same key.
func (p *parser) arrange(members []member) {
	byKey := func(a, b member) int { return CompareKeys(p.out[a.start:a.keyEnd], p.out[b.start:b.keyEnd]) }
	ascending := true
	for i := 1; i < len(members) && ascending; i++ {
		ascending = byKey(members[i-1], members[i]) < 0
	}
	if ascending {
		return
	}
	start := members[0].start
	slices.SortStableFunc(members, byKey)
	p.room = p.room[:0]
	for i, m := range members {
		if i+1 == len(members) {
			p.room = append(p.room, p.out[m.start:m.end]...)
		} else if byKey(m, members[i+1]) != 0 {
			p.room = append(append(p.room, p.out[m.start:m.end]...), ", "...)
		}
	}
	p.out = append(p.out[:start], p.room...)
}
