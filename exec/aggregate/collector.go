package aggregate

import (
	"slices"
	"unsafe"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

const (
	// maxValue is the size of PostgreSQL's largest value.
	maxValue = 1<<30 - 1
	// itemCost is what an element takes in a vector, or a key in a map, besides its bytes.
	itemCost = 32
)

// collection is the state of a result that grows with every row.
type collection struct {
	data  []byte
	rows  int
	items int               // that will be unpacked at once, or are in keys
	dims  []value.Dimension // of the arrays collected
	keys  map[string]bool   // of a JSON object whose keys must be unique
}

// size counts the data twice, for the result that is made of it.
func (c *collection) size() int64 { return int64(2*cap(c.data) + itemCost*c.items) }

// collector is an Accumulator of collections.
type collector struct {
	strict bool
	step   func(c *collection, args []*value.Vector, row int) error
	// finish appends the result for a collection that has some rows.
	finish func(dst []byte, c *collection) ([]byte, error)

	states []collection
	heap   int64
	out    []byte
}

// collecting returns a fold that must get a group's rows together and in order.
func collecting(result *value.Type, strict bool, start func() *collector) *Fold {
	return &Fold{Result: result, strict: strict, Start: func() Accumulator {
		c := start()
		c.strict = strict
		return c
	}}
}

func (c *collector) Resize(groups int) {
	for i := groups; i < len(c.states); i++ {
		c.heap -= c.states[i].size()
	}
	c.states = resized(c.states, groups)
	if groups == 0 && cap(c.out) > 2*value.BatchBytes {
		c.out = nil
	}
}

func (c *collector) Size() int64 {
	return c.heap + int64(len(c.states))*int64(unsafe.Sizeof(collection{}))
}

func (c *collector) Add(groups []int32, args []*value.Vector) error {
	for row, group := range groups {
		if c.strict && args[0].Nulls[row] {
			continue
		}
		state := &c.states[group]
		before := state.size()
		if err := c.step(state, args, row); err != nil {
			return err
		}
		state.rows++
		c.heap += state.size() - before
		if len(state.data) > maxValue {
			return pgerr.New(pgerr.ProgramLimitExceeded, "out of memory").
				WithDetail("The result of an aggregate cannot be larger than %d bytes.", maxValue)
		}
	}
	return nil
}

func (c *collector) Results(first int, out *value.Vector) (err error) {
	c.out = c.out[:0]
	for row := range out.Nulls {
		state := &c.states[first+row]
		out.Nulls[row] = state.rows == 0
		if out.Nulls[row] {
			continue
		}
		start := len(c.out)
		c.out, err = c.finish(slices.Grow(c.out, len(state.data)), state)
		if err != nil {
			return err
		}
		out.Bytes[row] = slices.Clip(c.out[start:])
	}
	return nil
}

func stringAgg() *collector {
	return &collector{
		step: func(c *collection, args []*value.Vector, row int) error {
			if delimiter := args[1]; c.rows > 0 && !delimiter.Nulls[row] {
				c.data = append(c.data, delimiter.Bytes[row]...)
			}
			c.data = append(c.data, args[0].Bytes[row]...)
			return nil
		},
		finish: func(dst []byte, c *collection) ([]byte, error) { return append(dst, c.data...), nil },
	}
}

// arrayAgg collects packed elements. If the arguments are arrays themselves, the result has one more dimension.
func arrayAgg(result *value.Type, ofArrays bool) *collector {
	element := result.Element.Underlying()
	step := func(c *collection, args []*value.Vector, row int) error {
		c.data = value.AppendRow(c.data, args, row)
		c.items++
		return nil
	}
	if ofArrays {
		step = stackArrays(element)
	}
	return &collector{step: step, finish: func(dst []byte, c *collection) ([]byte, error) {
		dims := append([]value.Dimension{{Length: int32(c.rows), Lower: 1}}, c.dims...)
		if err := value.CheckDimensions(dims); err != nil {
			return nil, err
		}
		elements := []*value.Vector{value.NewVector(element, c.items)}
		for i, rest := 0, c.data; i < c.items; i++ {
			rest = value.ReadRow(rest, elements, i)
		}
		return value.AppendArray(dst, dims, elements[0]), nil
	}}
}

func stackArrays(element *value.Type) func(*collection, []*value.Vector, int) error {
	elements := []*value.Vector{{Type: element}}
	return func(c *collection, args []*value.Vector, row int) error {
		if args[0].Nulls[row] {
			return pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
		}
		switch dims := value.ReadArray(args[0].Bytes[row], elements[0]); {
		case c.rows > 0 && !slices.Equal(dims, c.dims):
			return pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
		case len(dims) == 0:
			return pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate empty arrays")
		case len(dims) == value.MaxDimensions:
			return pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)",
				len(dims)+1, value.MaxDimensions)
		case c.rows == 0:
			c.dims = slices.Clone(dims)
		}
		for i := range elements[0].Nulls {
			c.data = value.AppendRow(c.data, elements, i)
		}
		c.items += elements[0].Len()
		return nil
	}
}
