package aggregate

import (
	"bytes"
	"cmp"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/value"
)

// final is the second phase for one partition. It folds sorted records into a batch of groups at a time.
type final struct {
	op    *Aggregate
	scope *exec.Scope
	emit  exec.Emit

	groups  *value.Unpacker // the values of the groups in progress
	states  []accumulator
	pending []pending // by tag
	results *value.Batch
	out     value.Batch
}

// pending is records that have been read and not yet folded.
type pending struct {
	rows   *value.Unpacker
	groups []int32
}

func newFinal(s *exec.Scope, op *Aggregate, emit exec.Emit) *final {
	f := &final{op: op, scope: s, emit: emit, groups: value.NewUnpacker(op.Types[:op.Groups])}
	f.pending = make([]pending, 1+len(op.Calls))
	f.pending[partialTag].rows = value.NewUnpacker(op.partialTypes())
	var results []*value.Type
	for i, call := range op.Calls {
		if results = append(results, call.Fold.Result); call.Distinct != nil {
			f.pending[i+1].rows = value.NewUnpacker(op.Types[call.Argument:][:1])
			f.states = append(f.states, call.Fold.start())
		} else {
			f.states = append(f.states, call.Fold.combine())
		}
	}
	f.results = value.NewBatch(results)
	f.out.Columns = append(append(f.out.Columns, f.groups.Batch.Columns...), f.results.Columns...)
	return f
}

func (f *final) run(m *sorter.Merger) error {
	var previous []byte
	for m.Next() {
		tag, row := cutTag(m.Payload)
		repeat := bytes.Equal(m.Key, previous)
		switch {
		case repeat && tag != partialTag:
			continue
		case !repeat && tag == partialTag:
			if f.groups.Full() {
				if err := f.emitGroups(); err != nil {
					return err
				}
			}
			f.groups.Add(row)
		}
		previous = append(previous[:0], m.Key...)
		p := &f.pending[tag]
		p.rows.Add(row)
		if p.groups = append(p.groups, int32(f.groups.Batch.Rows-1)); p.rows.Full() {
			if err := f.fold(tag); err != nil {
				return err
			}
		}
	}
	if m.Err() != nil || f.groups.Batch.Rows == 0 {
		return m.Err()
	}
	return f.emitGroups()
}

// fold gives a tag's pending records to their accumulators.
func (f *final) fold(tag int) error {
	p := &f.pending[tag]
	columns := p.rows.Trimmed().Columns
	if tag == partialTag {
		columns = columns[f.op.Groups:]
	}
	for i, call := range f.op.Calls {
		if tag == i+1 || tag == partialTag && call.Distinct == nil {
			f.states[i].resize(f.groups.Batch.Rows)
			if err := f.states[i].add(p.groups, columns[0]); err != nil {
				return err
			}
			columns = columns[1:]
		}
	}
	p.rows.Reset()
	p.groups = p.groups[:0]
	return f.scope.Err()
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
		err = cmp.Or(err, state.results(0, f.results.Columns[i]))
	}
	if err == nil {
		err = f.emit(&f.out)
	}
	f.groups.Reset()
	for _, state := range f.states {
		state.resize(0)
	}
	return err
}
