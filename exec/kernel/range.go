package kernel

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Ranges, multiranges and their elements are all read as lists of spans, so each operator is written once.

type spans = []value.Span

func init() {
	for prefix, subtype := range map[string]string{
		"int4": "int4", "int8": "int8", "num": "numeric", "date": "date", "ts": "timestamp", "tstz": "timestamptz",
	} {
		single, multi, bounds := prefix+"range", prefix+"multirange", subtype+","+subtype
		register(constructRange, single+"("+bounds+")", single+"("+bounds+",text)")
		register(buildingRanges(unionOfSpans), multi+"()", multi+"("+single+")")
		register(constructMultirange, multi+"(_"+single+")")
	}
	register(buildingRanges(unionOfSpans), "multirange(anyrange)", "+(anymultirange,anymultirange)")
	register(buildingRanges(contiguousUnion), "+(anyrange,anyrange)")
	register(buildingRanges(hullOfSpans), "range_merge(anyrange,anyrange)", "range_merge(anymultirange)")
	registerGenerator(unnestMultirange, "unnest(anymultirange)")

	for _, kind := range []string{"anyrange", "anymultirange"} {
		one, two := "("+kind+")", "("+kind+","+kind+")"
		register(buildingRanges(intersectionOfSpans), "*"+two)
		register(buildingRanges(differenceOfSpans), "-"+two)
		register(testingSpans(func(a, _ spans) bool { return len(a) == 0 }), "isempty"+one)
		registerBoundFunctions("lower", false, one)
		registerBoundFunctions("upper", true, one)
		register(testingSpans(containsSpans), "@>("+kind+",anyelement)")
		register(testingSpans(isContainedInSpans), "<@(anyelement,"+kind+")")
		for symbol, test := range spanTests {
			register(testingSpans(test), symbol+"("+kind+",anyrange)", symbol+"("+kind+",anymultirange)")
		}
	}
}

var spanTests = map[string]func(a, b spans) bool{
	"@>":  containsSpans,
	"<@":  isContainedInSpans,
	"&&":  overlapsSpans,
	"<<":  byExtents(func(a, b value.Span) bool { return bytes.Compare(a.To, b.From) <= 0 }),
	">>":  byExtents(func(a, b value.Span) bool { return bytes.Compare(a.From, b.To) >= 0 }),
	"&<":  byExtents(func(a, b value.Span) bool { return bytes.Compare(a.To, b.To) <= 0 }),
	"&>":  byExtents(func(a, b value.Span) bool { return bytes.Compare(a.From, b.From) >= 0 }),
	"-|-": byExtents(func(a, b value.Span) bool { return bytes.Equal(a.To, b.From) || bytes.Equal(a.From, b.To) }),
}

// extentOf returns the span from the first bound to the last, of a list that is not empty.
func extentOf(s spans) value.Span { return s[0].Through(s[len(s)-1]) }

// byExtents lifts a test of position, which nothing empty passes.
func byExtents(test func(a, b value.Span) bool) func(a, b spans) bool {
	return func(a, b spans) bool { return len(a) > 0 && len(b) > 0 && test(extentOf(a), extentOf(b)) }
}

// endingAfter drops the spans that end before a key or at it.
func endingAfter(s spans, key []byte) spans {
	for len(s) > 0 && bytes.Compare(s[0].To, key) <= 0 {
		s = s[1:]
	}
	return s
}

func containsSpans(outer, inner spans) bool {
	for _, s := range inner {
		outer = endingAfter(outer, s.From)
		if len(outer) == 0 || bytes.Compare(outer[0].From, s.From) > 0 || bytes.Compare(outer[0].To, s.To) < 0 {
			return false
		}
	}
	return true
}

func isContainedInSpans(inner, outer spans) bool { return containsSpans(outer, inner) }

func overlapsSpans(a, b spans) bool {
	for _, s := range b {
		a = endingAfter(a, s.From)
		if len(a) > 0 && bytes.Compare(a[0].From, s.To) < 0 {
			return true
		}
	}
	return false
}

// spanArguments reads up to two arguments.
type spanArguments struct {
	value.SpanReader
	types []*value.Type
}

// newSpanArguments leaves a source's own range types to it.
func newSpanArguments(site *Site) (*spanArguments, error) {
	if slices.ContainsFunc(site.Args, func(t *value.Type) bool { return t.Underlying().Opaque() }) {
		return nil, ErrDelegate
	}
	return &spanArguments{types: site.Args}, nil
}

// read returns one row's lists, which are valid until the next call.
func (s *spanArguments) read(args []*value.Vector, row int32) (a, b spans) {
	s.Reset()
	var lists [2]spans
	for i, arg := range args {
		if t := s.types[i].Underlying(); t.Category == value.RangeCategory {
			lists[i] = s.Read(t, arg.Bytes[row])
		} else {
			lists[i] = s.ReadElement(arg, int(row))
		}
	}
	return lists[0], lists[1]
}

func testingSpans(test func(a, b spans) bool) Factory {
	return func(site *Site) (Kernel, error) {
		arguments, err := newSpanArguments(site)
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			out.Ints[row] = value.Truth(test(arguments.read(args, row)))
			return nil
		}), err
	}
}

func registerBoundFunctions(name string, upper bool, argument string) {
	testing := func(test func(finite, inclusive bool) bool) Factory {
		return testingSpans(func(s, _ spans) bool { return len(s) > 0 && test(extentOf(s).Bound(upper)) })
	}
	register(testing(func(finite, inclusive bool) bool { return finite && inclusive }), name+"_inc"+argument)
	register(testing(func(finite, _ bool) bool { return !finite }), name+"_inf"+argument)
	register(func(site *Site) (Kernel, error) {
		arguments, err := newSpanArguments(site)
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			if s, _ := arguments.read(args, row); len(s) > 0 {
				extentOf(s).ReadBound(upper, out, int(row))
			} else {
				out.Nulls[row] = true
			}
			return nil
		}), err
	}, name+argument)
}

// buildingRanges lifts a function that appends the spans of a range or a multirange.
func buildingRanges(combine func(dst, a, b spans) (spans, error)) Factory {
	return func(site *Site) (Kernel, error) {
		arguments, err := newSpanArguments(site)
		var result spans
		return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) (_ []byte, err error) {
			a, b := arguments.read(args, row)
			result, err = combine(result[:0], a, b)
			if len(result) > 1 && !site.Result.IsMultirange() {
				err = pgerr.New(pgerr.DataException, "result of range difference would not be contiguous")
			}
			return value.AppendSpans(dst, site.Result, result), err
		}), err
	}
}

func unionOfSpans(dst, a, b spans) (spans, error) {
	return value.MergeSpans(append(append(dst, a...), b...)), nil
}

func intersectionOfSpans(dst, a, b spans) (spans, error) {
	return value.AppendIntersection(dst, a, b), nil
}

func differenceOfSpans(dst, a, b spans) (spans, error) { return value.AppendDifference(dst, a, b), nil }

func hullOfSpans(dst, a, b spans) (spans, error) {
	switch {
	case len(a) == 0:
		return append(dst, b...), nil
	case len(b) == 0:
		return append(dst, extentOf(a)), nil
	}
	return append(dst, a[0].Hull(b[0])), nil
}

func contiguousUnion(dst, a, b spans) (spans, error) {
	if len(a) > 0 && len(b) > 0 && (bytes.Compare(a[0].To, b[0].From) < 0 || bytes.Compare(b[0].To, a[0].From) < 0) {
		return nil, pgerr.New(pgerr.DataException, "result of range union would not be contiguous")
	}
	return hullOfSpans(dst, a, b)
}

func constructRange(site *Site) (Kernel, error) {
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		brackets := "[)"
		if len(args) == 3 {
			if args[2].Nulls[row] {
				return nil, pgerr.New(pgerr.DataException, "range constructor flags argument must not be null")
			}
			brackets = string(args[2].Bytes[row])
		}
		if !slices.Contains([]string{"[]", "[)", "(]", "()"}, brackets) {
			return nil, pgerr.New(pgerr.SyntaxError, "invalid range bound flags").WithHint(`Valid values are "[]", "[)", "(]", and "()".`)
		}
		return value.AppendRange(dst, site.Result, args[0], args[1], int(row), brackets[0] == '[', brackets[1] == ']')
	}), nil
}

func constructMultirange(site *Site) (Kernel, error) {
	var reader value.SpanReader
	members := value.NewVector(site.Result.Element, 0)
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		switch dims := value.ReadArray(args[0].Bytes[row], members); {
		case len(dims) > 1:
			return nil, pgerr.New(pgerr.CardinalityViolation, "multiranges cannot be constructed from multidimensional arrays")
		case members.HasNulls():
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "multirange values cannot contain null members")
		}
		reader.Reset()
		for _, member := range members.Bytes {
			reader.Read(members.Type, member)
		}
		return value.AppendSpans(dst, site.Result, value.MergeSpans(reader.Spans())), nil
	}), nil
}

func unnestMultirange(site *Site) (Generator, error) {
	arguments, err := newSpanArguments(site)
	var member []byte
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		all, _ := arguments.read(args, int32(row))
		for i := range all {
			member = value.AppendSpans(member[:0], site.Result, all[i:i+1])
			if err := yield(value.Datum{Bytes: member}); err != nil {
				return err
			}
		}
		return nil
	}, err
}
