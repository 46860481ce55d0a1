package window

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// place is the current row, in its partition.
type place struct {
	partition span
	row       int64
}

// function returns a call's result for each row in turn. Its bytes are valid until it is next called.
type function func(at *place) (value.Datum, error)

var null = value.Datum{Null: true}

// peers is the frame of the rows that sort with the current one.
var peers = Frame{Frame: algebra.Frame{Unit: algebra.Groups, Start: algebra.CurrentRow, End: algebra.CurrentRow}}

// argumentReaders is how many places a window function's arguments are read at: the current row and one other.
const argumentReaders = 2

func (w *framer) newFunction(call Call) (function, error) {
	if call.Fold != nil {
		return w.newAggregator(call).result, nil
	}
	args := arguments{w.record(call.Args, argumentReaders)}
	switch call.Name {
	case "percent_rank":
		return percentRank(w.frame(peers)), nil
	case "cume_dist":
		return cumulativeDistribution(w.frame(peers)), nil
	case "ntile":
		return args.ntile(), nil
	case "lag":
		return args.neighbour(-1), nil
	case "lead":
		return args.neighbour(1), nil
	case "first_value":
		return args.firstValue(w.frame(call.Frame)), nil
	case "last_value":
		return args.lastValue(w.frame(call.Frame)), nil
	case "nth_value":
		return args.nthValue(w.frame(call.Frame)), nil
	}
	return nil, pgerr.Unsupported("a window function that a source defines")
}

func percentRank(peers *frame) function {
	return func(at *place) (value.Datum, error) {
		return value.Datum{Float: float64(peers.start.position-at.partition.from) / float64(max(1, at.partition.size()-1))}, nil
	}
}

func cumulativeDistribution(peers *frame) function {
	return func(at *place) (value.Datum, error) {
		return value.Datum{Float: float64(peers.end.position-at.partition.from) / float64(at.partition.size())}, nil
	}
}

// arguments is a window function's arguments, for every row.
type arguments struct{ *tape }

func (a arguments) get(argument int, position int64) (value.Datum, error) {
	columns, row, err := a.at(position)
	if err != nil {
		return null, err
	}
	return columns[argument].Datum(row), nil
}

// ntile takes the number of buckets from the partition's first row that has one, and starts dealing there.
func (a arguments) ntile() function {
	first, buckets := int64(-1), int64(0)
	return func(at *place) (value.Datum, error) {
		if first < at.partition.from {
			count, err := a.get(0, at.row)
			if err != nil || count.Null {
				return null, err
			}
			first, buckets = at.row, count.Int
			if buckets <= 0 {
				return null, pgerr.New(pgerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
			}
		}
		// The first few buckets have a row more than the others.
		index, size, larger := at.row-first, at.partition.size()/buckets, at.partition.size()%buckets
		if index < larger*(size+1) {
			return value.Datum{Int: 1 + index/(size+1)}, nil
		}
		return value.Datum{Int: 1 + (index-larger)/size}, nil
	}
}

// neighbour is lag for a direction of -1, and lead for 1.
func (a arguments) neighbour(direction int64) function {
	return func(at *place) (value.Datum, error) {
		steps := int64(1)
		if len(a.types) > 1 {
			offset, err := a.get(1, at.row)
			if err != nil || offset.Null {
				return null, err
			}
			steps = offset.Int
		}
		switch position := at.row + direction*steps; {
		case at.partition.has(position):
			return a.get(0, position)
		case len(a.types) > 2:
			return a.get(2, at.row)
		}
		return null, nil
	}
}

func (a arguments) firstValue(f *frame) function {
	return func(*place) (value.Datum, error) { return a.inFrame(f, 0) }
}

func (a arguments) lastValue(f *frame) function {
	return func(*place) (value.Datum, error) { return a.inFrame(f, f.size()-1) }
}

func (a arguments) nthValue(f *frame) function {
	return func(at *place) (value.Datum, error) {
		n, err := a.get(1, at.row)
		if err != nil || n.Null {
			return null, err
		}
		if n.Int <= 0 {
			return null, pgerr.New(pgerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
		}
		return a.inFrame(f, n.Int-1)
	}
}

func (a arguments) inFrame(f *frame, index int64) (value.Datum, error) {
	if position, found := f.nth(index); found {
		return a.get(0, position)
	}
	return null, nil
}
