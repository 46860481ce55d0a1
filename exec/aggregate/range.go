package aggregate

import "pgsmj/internal/base/value"

// rangeCollectors make the aggregates of ranges or multiranges, given the types of the argument and the result.
var rangeCollectors = map[string]func(arg, result *value.Type) *collector{"range_agg": rangeUnion, "range_intersect_agg": rangeIntersection}

// rangeUnion collects packed values, and merges them at the end.
func rangeUnion(arg, result *value.Type) *collector {
	const itemsPerSpan = 6 // A span and its keys take as much room as so many elements of a vector.
	var reader value.SpanReader
	return &collector{
		step: func(c *collection, args []*value.Vector, row int) error {
			c.data = value.AppendRow(c.data, args, row)
			c.items += itemsPerSpan
			return nil
		},
		finish: func(dst []byte, c *collection) ([]byte, error) {
			reader.Reset()
			one := []*value.Vector{value.NewVector(arg, 1)}
			for rest := c.data; len(rest) > 0; {
				rest = value.ReadRow(rest, one, 0)
				reader.Read(arg, one[0].Bytes[0])
			}
			return value.AppendSpans(dst, result, value.MergeSpans(reader.Spans())), nil
		},
	}
}

// rangeIntersection holds only what the values so far have in common.
func rangeIntersection(arg, result *value.Type) *collector {
	var reader value.SpanReader
	var common []value.Span
	var next []byte
	return &collector{
		step: func(c *collection, args []*value.Vector, row int) error {
			if c.rows == 0 {
				c.data = append(c.data, args[0].Bytes[row]...)
				return nil
			}
			reader.Reset()
			common = value.AppendIntersection(common[:0], reader.Read(result, c.data), reader.Read(arg, args[0].Bytes[row]))
			next = value.AppendSpans(next[:0], result, common)
			c.data = append(c.data[:0], next...)
			return nil
		},
		finish: func(dst []byte, c *collection) ([]byte, error) { return append(dst, c.data...), nil },
	}
}
