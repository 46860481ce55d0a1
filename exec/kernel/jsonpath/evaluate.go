package jsonpath

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/json"
	"pgsmj/internal/base/value/numeric"
)

// An expression gives a sequence of items, each the canonical text of a jsonb, and most of them parts of the document. Each item goes
// through all the remaining steps before the next is looked at, so errors come in PostgreSQL's order.

// Input is what a path is applied to.
type Input struct {
	Document  []byte
	Variables []byte // an object, or nil
	// Silent hides the errors that come of the document's shape and values.
	Silent bool
	// Err is asked from time to time, and ends the evaluation by returning an error.
	Err func() error
}

// faultError is an error that Silent hides, and that makes a predicate unknown.
type faultError struct{ cause error }

func (f *faultError) Error() string { return f.cause.Error() }

func newFault(code pgerr.Code, format string, args ...any) error {
	return &faultError{pgerr.New(code, format, args...)}
}

func isFault(err error) bool {
	_, is := errors.AsType[*faultError](err)
	return is
}

// errFound ends a search that wants to know only whether there is an item.
var errFound = errors.New("an item was found")

// maxItems bounds the memory of a sequence, which can grow exponentially with the path.
const maxItems = 8 << 20

// sequence gathers items. A nil one asks only whether there is any.
type sequence struct{ items [][]byte }

func (s *sequence) add(item []byte) error {
	switch {
	case s == nil:
		return errFound
	case len(s.items) == maxItems:
		return pgerr.New(pgerr.ProgramLimitExceeded, "a JSON path may give at most %d items", maxItems)
	}
	s.items = append(s.items, item)
	return nil
}

type evaluator struct {
	Input
	lax bool
	// forgiving is set where a missing member or element is no fault: in lax mode, and after .**.
	forgiving bool
	current   []byte // what @ means
	size      int    // of the array whose subscripts are being worked out
	work      int
}

func (p *Path) evaluator(in Input) *evaluator {
	return &evaluator{Input: in, lax: !p.strict, forgiving: !p.strict}
}

// reported returns the error that the caller should see.
func (in Input) reported(err error) error {
	f, is := errors.AsType[*faultError](err)
	switch {
	case !is:
		return err
	case in.Silent:
		return nil
	}
	return f.cause
}

// Query returns the path's items. If a fault was hidden, they are those that came before it, and complete is false.
func (p *Path) Query(in Input) (items [][]byte, complete bool, err error) {
	var found sequence
	err = p.evaluator(in).evaluate(p.root, &found)
	if slices.ContainsFunc(found.items, showsUnknownID) {
		return nil, false, ErrUnsupported
	}
	return found.items, err == nil, in.reported(err)
}

// Exists reports whether the path has any item. It is Unknown if a fault was hidden.
func (p *Path) Exists(in Input) (Truth, error) {
	truth, err := p.evaluator(in).exists(p.root)
	return truth, in.reported(err)
}

// Match returns the value of a path that gives one boolean.
func (p *Path) Match(in Input) (Truth, error) {
	items, _, err := p.Query(in)
	if err != nil {
		return Unknown, err
	}
	if len(items) == 1 {
		if at := slices.Index(truthTexts[:], string(items[0])); at >= 0 {
			return Truth(at), nil
		}
	}
	return Unknown, in.reported(newFault(pgerr.SingletonJSONItemRequired, "single boolean result is expected"))
}

// exists looks on after the first item in strict mode, where a later fault counts.
func (v *evaluator) exists(e *expr) (Truth, error) {
	var found *sequence
	if !v.lax {
		found = new(sequence)
	}
	switch err := v.evaluate(e, found); {
	case errors.Is(err, errFound):
		return True, nil
	case err != nil:
		return Unknown, err
	}
	return truthOf(found != nil && len(found.items) > 0), nil
}

// pace counts the bytes that have been looked at, and now and then asks whether to stop.
func (v *evaluator) pace(item []byte) error {
	const stretch, leastWork = 1 << 20, 64
	v.work += leastWork + len(item)
	if v.work < stretch {
		return nil
	}
	v.work = 0
	return v.Err()
}

func (v *evaluator) evaluate(e *expr, found *sequence) (err error) {
	var item []byte
	switch {
	case e.isPredicate:
		var truth Truth
		truth, err = v.test(e)
		item = []byte(truthTexts[truth])
	case e.right != nil:
		item, err = v.arithmetic(e)
	case e.left != nil:
		return v.signed(e, found)
	case e.op == variable:
		item, err = v.variable(e.text)
	case e.op == document:
		item = v.Document
	case e.op == current:
		item = v.current
	case e.op == last:
		item = strconv.AppendInt(nil, int64(v.size-1), 10)
	default:
		item = e.text
	}
	if err != nil {
		return err
	}
	return v.follow(e.steps, item, found)
}

func (v *evaluator) variable(name []byte) ([]byte, error) {
	if v.Variables == nil { // Releases differ on whether it is null.
		return nil, ErrUnsupported
	}
	if item := json.Member(v.Variables, name); item != nil {
		return item, nil
	}
	return nil, pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, name)
}

// operands returns an expression's items. In lax mode an array stands for its elements.
func (v *evaluator) operands(e *expr) ([][]byte, error) {
	var found, unwrapped sequence
	err := v.evaluate(e, &found)
	if err != nil || !v.lax || !slices.ContainsFunc(found.items, isArray) {
		return found.items, err
	}
	for _, item := range found.items {
		if err := v.followElements(nil, item, &unwrapped); err != nil {
			return nil, err
		}
	}
	return unwrapped.items, nil
}

func isArray(item []byte) bool { return json.KindOf(item) == json.Array }

func isLoneNumber(items [][]byte) bool {
	return len(items) == 1 && json.KindOf(items[0]) == json.Number
}

var arithmetic = map[operation]func(a, b numeric.Numeric) (numeric.Numeric, error){
	"+": numeric.Numeric.Add, "-": numeric.Numeric.Sub, "*": numeric.Numeric.Mul, "/": numeric.Numeric.Div, "%": numeric.Numeric.Mod,
}

func (v *evaluator) arithmetic(e *expr) ([]byte, error) {
	left, err := v.operands(e.left)
	if err != nil {
		return nil, err
	}
	right, err := v.operands(e.right)
	switch {
	case err != nil:
		return nil, err
	case !isLoneNumber(left):
		return nil, newFault(pgerr.SingletonJSONItemRequired, "left operand of jsonpath operator %s is not a single numeric value", e.op)
	case !isLoneNumber(right):
		return nil, newFault(pgerr.SingletonJSONItemRequired, "right operand of jsonpath operator %s is not a single numeric value", e.op)
	}
	result, err := arithmetic[e.op](json.NumberOf(left[0]), json.NumberOf(right[0]))
	if err != nil {
		return nil, &faultError{err}
	}
	return result.AppendText(nil), nil
}

func (v *evaluator) signed(e *expr, found *sequence) error {
	items, err := v.operands(e.left)
	if err != nil {
		return err
	}
	for _, item := range items {
		switch isNumber := json.KindOf(item) == json.Number; {
		case !isNumber && found == nil && len(e.steps) == 0:
			continue
		case !isNumber:
			return newFault(pgerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", e.op)
		case e.op == "-":
			item = json.NumberOf(item).Neg().AppendText(nil)
		}
		if err := v.follow(e.steps, item, found); err != nil {
			return err
		}
	}
	return nil
}

// unknownID is the id that keyvalue() gives an object within the document. PostgreSQL's is an offset in its own storage, so a
// path that looks at it is unsupported. No canonical number is spelled like this.
const unknownID = "-0"

func showsUnknownID(item []byte) bool { return bytes.HasPrefix(item, []byte(`{"id": `+unknownID+",")) }
