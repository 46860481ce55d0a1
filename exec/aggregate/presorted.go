package aggregate

import (
	"bytes"
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// presorted aggregates one stream in which each group's rows come together. It holds the groups that began in one batch, until a
// later batch ends the last of them.
type presorted struct {
	op      *Aggregate
	emit    exec.Emit
	encoder *value.KeyEncoder
	calls   []partialCall

	lastPrefix uint64 // of the last group's key
	lastRest   []byte
	firsts     []int32 // the rows of the batch that begin groups
	numbers    []int32 // each row's group
	begun      *value.Batch

	out   *value.Batch // the groups' values, and then a column for each call
	arena value.Arena
}

func newPresorted(op *Aggregate, emit exec.Emit) *presorted {
	key, types := op.Key, op.Types[:op.Groups:op.Groups]
	if len(key) == 1 && key.Comparator() == nil {
		key = key.Hashed() // which takes no encoding
	}
	p := &presorted{op: op, emit: emit, encoder: key.Encoder(), calls: newCalls(op), begun: value.NewBatch(types)}
	for i, call := range op.Calls {
		p.calls[i].state = call.Fold.Start()
		types = append(types, call.Fold.Result)
	}
	p.out = value.NewBatch(types)
	return p
}

func (p *presorted) run(input exec.Stream) error {
	if err := input(p.add); err != nil {
		return err
	}
	return p.flush()
}

func (p *presorted) add(b *value.Batch) error {
	keys := p.encoder.Split(b)
	continued := p.continuing(&keys)
	if continued > 0 {
		p.numbers = p.numbers[:0]
		for range continued {
			p.numbers = append(p.numbers, int32(p.out.Rows-1))
		}
		if err := p.fold(b.Slice(0, continued)); err != nil || continued == b.Rows {
			return err
		}
	}
	if err := p.flush(); err != nil {
		return err
	}
	p.number(&keys, continued)
	p.out.Rows = len(p.firsts)
	for i, v := range p.begun.Columns {
		v.Gather(b.Columns[i], p.firsts)
		p.out.Columns[i].Append(v, &p.arena)
	}
	last := int32(b.Rows - 1)
	p.lastPrefix, p.lastRest = keys.Prefixes[last], append(p.lastRest[:0], keys.Rest(last)...)
	return p.fold(b.Slice(continued, b.Rows))
}

// continuing returns how many of a batch's first rows belong to the last group.
func (p *presorted) continuing(keys *value.SplitKeys) (rows int) {
	for p.out.Rows > 0 && rows < len(keys.Prefixes) && keys.Prefixes[rows] == p.lastPrefix && bytes.Equal(keys.Rest(int32(rows)), p.lastRest) {
		rows++
	}
	return rows
}

// number finds the groups of the rows from one on, which begins the first.
func (p *presorted) number(keys *value.SplitKeys, from int) {
	prefixes, rests := keys.Prefixes, keys.Rests
	firsts, numbers := slices.Grow(p.firsts[:0], len(prefixes)+1)[:len(prefixes)+1], p.numbers[:0]
	numbers = append(numbers, 0)
	firsts[0] = int32(from)
	group := int32(0)
	for row := from + 1; row < len(prefixes); row++ {
		// Where a group ends is unpredictable, so nothing branches on it.
		begins := prefixes[row] != prefixes[row-1]
		if rests != nil && !begins {
			begins = !bytes.Equal(rests[row], rests[row-1])
		}
		firsts[group+1] = int32(row)
		group += int32(value.Truth(begins))
		numbers = append(numbers, group)
	}
	p.firsts, p.numbers = firsts[:group+1], numbers
}

func (p *presorted) fold(b *value.Batch) error {
	for i := range p.calls {
		call := &p.calls[i]
		call.state.Resize(p.out.Rows)
		if err := call.fold(p.numbers, call.choose(b)); err != nil {
			return err
		}
	}
	return nil
}

// flush emits the groups that are held.
func (p *presorted) flush() error {
	if p.out.Rows == 0 {
		return nil
	}
	for i, call := range p.calls {
		results := p.out.Columns[p.op.Groups+i]
		results.Resize(p.out.Rows)
		if err := call.state.Results(0, results); err != nil {
			return err
		}
	}
	err := p.emit(p.out)
	p.out.Resize(0)
	p.arena.Reset()
	for _, call := range p.calls {
		call.state.Resize(0)
	}
	return err
}
