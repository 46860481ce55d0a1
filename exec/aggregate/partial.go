package aggregate

import (
	"bytes"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/memory"
	"pgsmj/value"
)

// forcedGroups is the most groups that a table keeps from one batch to the next, when spilling is forced.
const forcedGroups = 2

// partial is the first phase for one input stream.
type partial struct {
	op     *Aggregate
	scope  *exec.Scope
	writer *sorter.Writer
	meter  memory.Meter
	limit  int64

	encoder  *value.KeyEncoder
	table    table
	groups   []int32             // of the current batch's rows
	states   []accumulator       // per call; nil for a DISTINCT one
	distinct []*value.KeyEncoder // per call; nil for an ordinary one

	key, payload []byte
}

func newPartial(s *exec.Scope, op *Aggregate, w *sorter.Writer, share int64) *partial {
	p := &partial{op: op, scope: s, writer: w, limit: max(share, StreamMinimum), encoder: op.Key.Encoder()}
	p.distinct = make([]*value.KeyEncoder, len(op.Calls))
	for i, call := range op.Calls {
		if call.Distinct != nil {
			p.distinct[i] = call.Distinct.Encoder()
		}
	}
	p.reset()
	return p
}

func (p *partial) reset() {
	p.table, p.states = table{}, make([]accumulator, len(p.op.Calls))
	for i, call := range p.op.Calls {
		if call.Distinct == nil {
			p.states[i] = call.Fold.start()
		}
	}
	if len(p.op.Key) == 0 {
		p.table.find(nil) // The one group exists even with no rows.
	}
}

func (p *partial) run(input exec.Stream) error {
	p.meter.Account = p.scope.Grant.Account(StreamMinimum)
	defer p.meter.Account.Close()
	if err := input(p.add); err != nil {
		return err
	}
	return p.flush()
}

func (p *partial) add(b *value.Batch) error {
	keys := p.encoder.Encode(b)
	p.groups = append(p.groups[:0], make([]int32, b.Rows)...)
	if len(p.op.Key) > 0 {
		for row, key := range keys {
			group, added := p.table.find(key)
			if p.groups[row] = group; added {
				p.payload = value.AppendRow(p.payload[:0], b.Columns[:p.op.Groups], row)
				p.table.describe(p.payload)
			}
		}
	}
	size := p.table.size()
	for i, call := range p.op.Calls {
		var argument *value.Vector
		if call.Argument >= 0 {
			argument = b.Columns[call.Argument]
		}
		var err error
		if state := p.states[i]; state == nil {
			err = p.sendArguments(i, b, keys)
		} else {
			state.resize(p.table.len())
			err = state.add(p.groups, argument)
			size += state.size()
		}
		if err != nil {
			return err
		}
	}
	if size <= p.limit && p.meter.Fits(size) && (!p.scope.ForceSpill || p.table.len() <= forcedGroups) {
		return nil
	}
	defer p.reset()
	return p.flush()
}

// sendArguments sends a DISTINCT call's arguments to the sorter.
func (p *partial) sendArguments(call int, b *value.Batch, groupKeys [][]byte) error {
	argument := b.Columns[p.op.Calls[call].Argument:][:1]
	keys := p.distinct[call].Encode(b)
	for row, key := range keys {
		repeat := row > 0 && p.groups[row] == p.groups[row-1] && bytes.Equal(key, keys[row-1])
		if repeat || argument[0].Nulls[row] {
			continue
		}
		p.key = append(appendTag(append(p.key[:0], groupKeys[row]...), call+1), key...)
		p.payload = value.AppendRow(appendTag(p.payload[:0], call+1), argument, row)
		if err := p.writer.Add(sorter.PartitionOf(groupKeys[row], p.op.Partitions), p.key, p.payload); err != nil {
			return err
		}
	}
	return nil
}

// flush sends the table's groups to the sorter.
func (p *partial) flush() error {
	results := value.NewBatch(p.op.partialTypes()[p.op.Groups:])
	for first := 0; first < p.table.len(); first += value.BatchRows {
		results.Resize(min(value.BatchRows, p.table.len()-first))
		columns := results.Columns
		for _, state := range p.states {
			if state == nil {
				continue
			}
			state.resize(p.table.len())
			if err := state.results(first, columns[0]); err != nil {
				return err
			}
			columns = columns[1:]
		}
		for row := range results.Rows {
			key, values := p.table.group(first + row)
			p.key = appendTag(append(p.key[:0], key...), partialTag)
			p.payload = value.AppendRow(append(appendTag(p.payload[:0], partialTag), values...), results.Columns, row)
			if err := p.writer.Add(sorter.PartitionOf(key, p.op.Partitions), p.key, p.payload); err != nil {
				return err
			}
		}
	}
	return nil
}
