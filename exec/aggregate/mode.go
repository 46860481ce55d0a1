package aggregate

import (
	"unsafe"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

const datumSize = int64(unsafe.Sizeof(value.Datum{}))

// modes finds the first of the longest runs of equal values. It gets a group's values together and in order, and no NULLs.
type modes struct {
	compare func(a *value.Vector, i int, b *value.Vector, j int) int
	longest []run

	// The run in progress.
	group   int32
	length  int64
	current *value.Vector
	bytes   []byte
}

type run struct {
	value.Datum
	length int64
}

func mode(t *value.Type, collator *collate.Collator) *Fold {
	return &Fold{Result: t, strict: true, Start: func() Accumulator {
		return &modes{compare: value.NewComparer(t, collator), group: -1, current: value.NewVector(t, 1)}
	}}
}

func (m *modes) Resize(groups int) {
	m.longest = resized(m.longest, groups)
	if groups == 0 {
		m.group = -1
	}
}

func (m *modes) Size() int64 { return int64(len(m.longest))*datumSize + int64(2*cap(m.bytes)) }

func (m *modes) Add(groups []int32, args []*value.Vector) error {
	for row, group := range groups {
		if group != m.group || m.compare(args[0], row, m.current, 0) != 0 {
			d := args[0].Datum(row)
			m.bytes = append(m.bytes[:0], d.Bytes...)
			m.group, m.length, d.Bytes = group, 0, m.bytes
			m.current.Set(0, d)
		}
		m.length++
		if m.length > m.longest[group].length {
			d := m.current.Datum(0)
			d.Bytes = append(m.longest[group].Bytes[:0], d.Bytes...)
			m.longest[group] = run{d, m.length}
		}
	}
	return nil
}

func (m *modes) Results(first int, out *value.Vector) error {
	for row := range out.Nulls {
		out.Set(row, m.longest[first+row].Datum)
		out.Nulls[row] = m.longest[first+row].length == 0
	}
	return nil
}
