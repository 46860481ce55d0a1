package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// partial is the first phase for one input stream.
type partial struct {
	op     *Aggregate
	scope  *exec.Scope
	writer *sorter.Writer
	meter  memory.Meter
	limit  int64

	encoder *value.KeyEncoder
	table   table
	groups  []int32 // of the current batch's rows
	calls   []partialCall

	sequence     *atomic.Uint64 // how many rows the operator's streams have numbered
	framed       bool           // whether keys start with a length
	key, payload []byte
}

// partialCall is one call's share of the first phase.
type partialCall struct {
	*Call
	state Accumulator // nil if it has no partial result
	order *value.KeyEncoder
	args  []*value.Vector

	// The rows that pass the filter, their groups and their arguments.
	rows, groups []int32
	passed       *value.Batch
}

func newPartial(s *exec.Scope, op *Aggregate, w *sorter.Writer, sequence *atomic.Uint64, share int64) *partial {
	p := &partial{
		op: op, scope: s, writer: w, limit: max(share, StreamMinimum), encoder: op.Key.Encoder(),
		sequence: sequence, framed: op.comparator() != nil, calls: newCalls(op),
	}
	p.reset()
	return p
}

func newCalls(op *Aggregate) []partialCall {
	return lists.Map(op.Calls, func(call Call) partialCall {
		return partialCall{Call: &call, order: call.Order.Encoder(), passed: value.NewBatch(op.argumentTypes(&call))}
	})
}

func (p *partial) reset() {
	p.table, p.key, p.payload = table{}, memory.Reuse(p.key), memory.Reuse(p.payload)
	for i, call := range p.calls {
		if call.hasPartial() {
			p.calls[i].state = call.Fold.begin()
		}
	}
	if len(p.op.Key) == 0 {
		p.table.find(nil) // The one group exists even with no rows.
	}
}

func (p *partial) run(input exec.Stream) error {
	p.meter.Account = p.scope.Grant.Spillable(StreamMinimum)
	defer p.meter.Account.Close()
	if err := input(func(b *value.Batch) error { return p.scope.Cut(b, p.add) }); err != nil {
		return err
	}
	return p.flush()
}

// add takes a batch in which a large row is alone.
func (p *partial) add(b *value.Batch) error {
	if b.Rows == 1 && len(p.op.Key) > 0 && value.RowSize(b.Columns[:p.op.Groups], 0) >= memory.Large {
		return p.sendAlone(b)
	}
	keys := p.encoder.Encode(b)
	p.groups = append(p.groups[:0], make([]int32, b.Rows)...)
	if len(p.op.Key) > 0 {
		p.findGroups(b, keys)
	}
	size := p.table.size()
	sequence := p.sequence.Add(uint64(b.Rows)) - uint64(b.Rows)
	for i := range p.calls {
		call := &p.calls[i]
		rows := call.choose(b)
		if call.state != nil {
			call.state.Resize(p.table.len())
			if err := call.fold(p.groups, rows); err != nil {
				return err
			}
			size += call.state.Size()
		}
		if call.sorted() {
			if err := p.sendArguments(i, b, rows, keys, sequence); err != nil {
				return err
			}
		}
	}
	if size <= p.limit && p.meter.Fits(size) {
		return nil
	}
	defer p.reset()
	return p.flush()
}

// sendAlone sends a batch's only row to the sorter as a group of its own, without the copies that the table would make.
func (p *partial) sendAlone(b *value.Batch) error {
	key := p.startKey(nil, partialTag)
	start := len(key) - tagSize
	key = appendTag(p.encoder.Append(slices.Clone(key[:start]), b, 0), partialTag)
	group := key[start : len(key)-tagSize]
	if p.framed {
		binary.BigEndian.PutUint32(key, uint32(len(group)))
	}
	payload := value.AppendRow(appendTag(nil, partialTag), b.Columns[:p.op.Groups], 0)
	sequence := p.sequence.Add(1) - 1
	for i := range p.calls {
		rows := p.calls[i].choose(b)
		call := p.calls[i] // a copy, which gets a state of its own
		if call.hasPartial() {
			result := []*value.Vector{value.NewVector(call.Fold.partial, 1)}
			call.state = call.Fold.begin()
			call.state.Resize(1)
			if err := cmp.Or(call.fold([]int32{0}, rows), call.state.Results(0, result[0])); err != nil {
				return err
			}
			payload = value.AppendRow(payload, result, 0)
		}
		if call.sorted() {
			if err := p.sendArguments(i, b, rows, [][]byte{group}, sequence); err != nil {
				return err
			}
		}
	}
	return p.writer.Add(sorter.PartitionOf(group, p.op.Partitions), key, payload)
}

func (p *partial) findGroups(b *value.Batch, keys [][]byte) {
	for row := 0; row < len(keys); row++ {
		row += p.table.findKnown(keys[row:], p.groups[row:])
		if row == len(keys) {
			break
		}
		group, added := p.table.find(keys[row])
		p.groups[row] = group
		if added {
			p.payload = value.AppendRow(p.payload[:0], b.Columns[:p.op.Groups], row)
			p.table.describe(p.payload)
		}
	}
}

// choose finds the call's arguments in b, and returns the rows that pass its filter.
func (c *partialCall) choose(b *value.Batch) []int32 {
	c.args = c.args[:0]
	for _, column := range c.Arguments {
		c.args = append(c.args, b.Columns[column])
	}
	if c.Filter < 0 {
		return value.AllRows(b.Rows)
	}
	c.rows = c.rows[:0]
	condition := b.Columns[c.Filter]
	for row, null := range condition.Nulls {
		if !null && condition.Ints[row] != 0 {
			c.rows = append(c.rows, int32(row))
		}
	}
	return c.rows
}

// fold gives the chosen rows to the call's accumulator.
func (c *partialCall) fold(groups, rows []int32) error {
	if len(rows) == len(groups) {
		return c.state.Add(groups, c.args)
	}
	c.groups = c.groups[:0]
	for _, row := range rows {
		c.groups = append(c.groups, groups[row])
	}
	c.passed.Gather(&value.Batch{Columns: c.args}, rows)
	return c.state.Add(c.groups, c.passed.Columns)
}

// sendArguments sends a call's arguments at the given rows to the sorter. sequence is the number of b's first row.
func (p *partial) sendArguments(number int, b *value.Batch, rows []int32, groupKeys [][]byte, sequence uint64) error {
	call := &p.calls[number]
	keys, previous := call.order.Encode(b), int32(-1)
	for _, row := range rows {
		repeat := call.Distinct && previous >= 0 && p.groups[row] == p.groups[previous] && bytes.Equal(keys[row], keys[previous])
		if repeat || call.Fold.strict && call.args[0].Nulls[row] {
			continue
		}
		previous = row
		p.key = memory.Append(p.startKey(groupKeys[row], number+1), keys[row])
		if !call.Distinct {
			p.key = binary.BigEndian.AppendUint64(p.key, sequence+uint64(row))
		}
		p.payload = value.AppendRow(appendTag(p.payload[:0], number+1), call.args, int(row))
		if err := p.writer.Add(sorter.PartitionOf(groupKeys[row], p.op.Partitions), p.key, p.payload); err != nil {
			return err
		}
	}
	return nil
}

func (p *partial) startKey(group []byte, tag int) []byte {
	key := p.key[:0]
	if p.framed {
		key = binary.BigEndian.AppendUint32(key, uint32(len(group)))
	}
	return appendTag(memory.Append(key, group), tag)
}

// flush sends the table's groups to the sorter.
func (p *partial) flush() error {
	results := value.NewBatch(p.op.partialTypes()[p.op.Groups:])
	for first := 0; first < p.table.len(); first += value.BatchRows {
		results.Resize(min(value.BatchRows, p.table.len()-first))
		columns := results.Columns
		for _, call := range p.calls {
			if call.state == nil {
				continue
			}
			call.state.Resize(p.table.len())
			if err := call.state.Results(first, columns[0]); err != nil {
				return err
			}
			columns = columns[1:]
		}
		for row := range results.Rows {
			key, values := p.table.group(first + row)
			p.key = p.startKey(key, partialTag)
			p.payload = value.AppendRow(append(appendTag(p.payload[:0], partialTag), values...), results.Columns, row)
			if err := p.writer.Add(sorter.PartitionOf(key, p.op.Partitions), p.key, p.payload); err != nil {
				return err
			}
		}
	}
	return nil
}
