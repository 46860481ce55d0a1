package aggregate

import (
	"bytes"
	"cmp"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// final is the second phase for one partition. It folds sorted records into a batch of groups at a time.
type final struct {
	op    *Aggregate
	scope *exec.Scope
	emit  exec.Emit

	previous []byte          // the last record's key
	groups   *value.Unpacker // the values of the groups in progress
	states   []Accumulator
	pending  []pending // by tag
	read     int       // bytes of records, for the groups in progress
	meter    memory.Meter
	results  *value.Batch
	out      value.Batch
}

// pending is records that have been read and not yet folded.
type pending struct {
	rows   *value.Unpacker
	groups []int32
}

func newFinal(s *exec.Scope, op *Aggregate, emit exec.Emit) *final {
	f := &final{op: op, scope: s, emit: emit, groups: value.NewUnpacker(op.Types[:op.Groups])}
	f.meter.Account = s.Grant.Account(StreamMinimum)
	f.pending = make([]pending, 1+len(op.Calls))
	f.pending[partialTag].rows = value.NewUnpacker(op.partialTypes())
	var results []*value.Type
	for i, call := range op.Calls {
		results = append(results, call.Fold.Result)
		if call.sorted() {
			f.pending[i+1].rows = value.NewUnpacker(op.argumentTypes(&call))
			f.states = append(f.states, call.Fold.Start())
		} else {
			f.states = append(f.states, call.Fold.finish())
		}
	}
	f.results = value.NewBatch(results)
	f.out.Columns = append(append(f.out.Columns, f.groups.Batch.Columns...), f.results.Columns...)
	return f
}

func (f *final) run(m *sorter.Merger) error {
	defer f.meter.Account.Close()
	for m.Next() {
		if err := f.add(m.Key, m.Payload); err != nil {
			return err
		}
	}
	if err := m.Err(); err != nil {
		return err
	}
	return f.finish()
}

// add takes the next record. Those of one group must come together.
func (f *final) add(key, payload []byte) error {
	tag, row := cutTag(payload)
	switch repeat := bytes.Equal(key, f.previous); {
	case repeat && tag != partialTag:
		return nil
	case !repeat && tag == partialTag:
		if f.groups.Full() || f.read >= value.BatchBytes {
			if err := f.emitGroups(); err != nil {
				return err
			}
		}
		f.groups.Add(row)
	}
	if len(key) < memory.Large {
		f.previous = append(memory.Reuse(f.previous), key...)
	} else {
		f.previous = key // Its block is never used again.
	}
	p := &f.pending[tag]
	p.rows.Add(row)
	f.read += len(row)
	p.groups = append(p.groups, int32(f.groups.Batch.Rows-1))
	if p.rows.Full() {
		return f.fold(tag)
	}
	return nil
}

func (f *final) finish() error {
	if f.groups.Batch.Rows == 0 {
		return nil
	}
	return f.emitGroups()
}

// fold gives a tag's pending records to their accumulators, and before them the partial results, which they may need.
func (f *final) fold(tag int) error {
	if err := f.foldPartials(); err != nil || tag == partialTag {
		return err
	}
	p := &f.pending[tag]
	if err := f.states[tag-1].Add(p.groups, p.rows.Trimmed().Columns); err != nil {
		return err
	}
	p.reset()
	return f.charge()
}

func (f *final) foldPartials() error {
	p := &f.pending[partialTag]
	columns := p.rows.Trimmed().Columns[f.op.Groups:]
	for i, call := range f.op.Calls {
		f.states[i].Resize(f.groups.Batch.Rows)
		if !call.hasPartial() {
			continue
		}
		if call.Fold.needsCount {
			f.states[i].(precounted).expect(p.groups, columns[0].Ints)
		} else if err := f.states[i].Add(p.groups, columns[:1]); err != nil {
			return err
		}
		columns = columns[1:]
	}
	p.reset()
	return f.scope.Err()
}

func (p *pending) reset() {
	p.rows.Reset()
	p.groups = p.groups[:0]
}

// charge reserves memory for the results that grow with their groups. One value cannot spill.
func (f *final) charge() error {
	var size int64
	for i, call := range f.op.Calls {
		if call.Fold.begin == nil {
			size += f.states[i].Size()
		}
	}
	if f.read < 2*value.BatchBytes || f.meter.Demand(size) { // Up to a batch or so is the operator's ordinary output.
		return nil
	}
	return pgerr.New(pgerr.OutOfMemory, "out of memory").
		WithDetail("The aggregates of one group need more than %s.", memory.Format(size)).
		WithHint("Aggregate fewer rows into each value, or raise --memory.")
}

func (f *final) emitGroups() error {
	var err error
	for tag, p := range f.pending {
		if p.rows != nil {
			err = cmp.Or(err, f.fold(tag))
		}
	}
	f.out.Rows = f.groups.Trimmed().Rows
	f.results.Resize(f.out.Rows)
	for i, state := range f.states {
		err = cmp.Or(err, state.Results(0, f.results.Columns[i]))
	}
	if err == nil {
		err = f.emit(&f.out)
	}
	f.groups.Reset()
	f.read = 0
	for _, state := range f.states {
		state.Resize(0)
	}
	return err
}
