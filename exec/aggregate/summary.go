package aggregate

import (
	"slices"
	"unsafe"

	"pgsmj/internal/base/value"
)

// summary is a state of a few numbers, from which several statistics follow. Those over parts of a group do not combine,
// but their summaries do.
type summary[S any] interface {
	*S
	add(args []*value.Vector, row int) error
	// pack appends the state, for merge to add to another.
	pack(dst []byte) ([]byte, error)
	merge(packed []byte) error
}

// summarizer is an Accumulator of summaries. It ignores rows in which any argument is NULL.
type summarizer[S any, P summary[S]] struct {
	merges bool // Its argument is packed summaries.
	// statistic sets one row of out. If it is nil, the results are packed summaries.
	statistic func(state *S, out *value.Vector, row int) error
	states    []S
	packed    []byte
}

func summarizing[S any, P summary[S]](result *value.Type, statistic func(*S, *value.Vector, int) error) *Fold {
	return &Fold{
		Result: result, partial: value.Bytea, strict: true,
		Start:  func() Accumulator { return &summarizer[S, P]{statistic: statistic} },
		begin:  func() Accumulator { return new(summarizer[S, P]) },
		finish: func() Accumulator { return &summarizer[S, P]{merges: true, statistic: statistic} },
	}
}

func (s *summarizer[S, P]) Resize(groups int) { s.states = resized(s.states, groups) }

func (s *summarizer[S, P]) Size() int64 { return int64(cap(s.states)) * int64(unsafe.Sizeof(*new(S))) }

func (s *summarizer[S, P]) Add(groups []int32, args []*value.Vector) (err error) {
	first, last := args[0], args[len(args)-1] // There are at most two.
	for row, group := range groups {
		switch state := P(&s.states[group]); {
		case first.Nulls[row] || last.Nulls[row]:
		case s.merges:
			err = state.merge(first.Bytes[row])
		default:
			err = state.add(args, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *summarizer[S, P]) Results(first int, out *value.Vector) (err error) {
	s.packed = s.packed[:0]
	for row := 0; row < out.Len() && err == nil; row++ {
		if s.statistic != nil {
			err = s.statistic(&s.states[first+row], out, row)
			continue
		}
		start := len(s.packed)
		s.packed, err = P(&s.states[first+row]).pack(s.packed)
		if err == nil {
			out.Nulls[row], out.Bytes[row] = false, slices.Clip(s.packed[start:])
		}
	}
	return err
}
