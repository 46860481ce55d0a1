package join

import (
	"bytes"
	"errors"
	"iter"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Merge is the sort-merge join. Its inputs have the same number of partitions, partitioned in the same way and sorted by their
// keys, and it joins each pair of partitions on its own. Its output is in key order too.
//
// The streamed input pushes, and the buffered one is pulled as far as each streamed key:
//
//	streamed   1  4  4  7        key 1: no group.       Key 2 is passed over.
//	buffered   2  4  4  4  9     key 4: a group of three, crossed with both streamed rows.
//
// A group nearly always lies within one buffered batch, and is used where it lies. One that reaches the batch's end is
// copied to a buffer that spills, so a key may have any number of rows on both sides.
type Merge struct {
	Spec
	StreamedKey, BufferedKey value.Key
	// NullSafe says for each key field whether NULL matches NULL.
	NullSafe []bool
}

func (op *Merge) Open(s *exec.Scope) ([]exec.Stream, error) {
	streams, buffered, err := op.openInputs(s)
	if err != nil {
		return nil, err
	}
	buffers := make([]*exec.Buffer, len(streams))
	for i, streamed := range streams {
		buffers[i] = exec.NewBuffer(s)
		large := newBufferedRows(s, buffers[i], op.Buffered.Columns)
		streams[i] = func(emit exec.Emit) error {
			m, err := newMatcher(s, &op.Spec, emit)
			if err != nil {
				return err
			}
			j := &merge{Merge: op, matcher: m, large: large, compare: op.StreamedKey.Comparator()}
			if j.compare == nil {
				j.compare = bytes.Compare
			}
			j.probes.encoder, j.keys.encoder = op.StreamedKey.Encoder(), op.BufferedKey.Encoder()
			return j.run(streamed, buffered[i])
		}
	}
	report(s, op, buffers...)
	return streams, nil
}

// merge is the running join of one pair of partitions.
type merge struct {
	*Merge
	*matcher
	compare func(a, b []byte) int // of the keys' rests
	probes  keyBatch              // of the streamed batch
	blocked []bool                // its rows that can match nothing

	pull      func() (*value.Batch, error, bool)
	keys      keyBatch // of the buffered batch
	next      int32    // the first of its rows that is neither passed over nor in the group
	exhausted bool

	hasGroup bool
	groupKey key
	group    span // empty if the group is in large
	large    *bufferedRows
}

var errStopped = errors.New("the join needs no more rows")

func (j *merge) run(streamed, buffered exec.Stream) error {
	var stop func()
	j.pull, stop = iter.Pull2(func(yield func(*value.Batch, error) bool) {
		err := buffered(func(b *value.Batch) error {
			if !yield(b, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	})
	defer stop()

	over := false
	err := streamed(func(b *value.Batch) error {
		if err := j.joinBatch(b); err != nil {
			return err
		}
		over = j.exhausted && !j.hasGroup && j.Streamed.Keep != KeepUnmatched
		if over {
			return errStopped
		}
		return nil
	})
	if over {
		return nil
	}
	if err != nil || j.Buffered.Keep == KeepNone {
		return err
	}
	j.streamed.batch = nil
	if err := j.dropGroup(); err != nil {
		return err
	}
	for j.Buffered.Keep == KeepUnmatched && !j.exhausted {
		j.finishBuffered(span{j.next, j.keys.len()})
		if err := j.nextBatch(); err != nil {
			return err
		}
	}
	return j.flush()
}

func (j *merge) joinBatch(b *value.Batch) error {
	j.streamed.start(b)
	j.probes.SplitKeys = j.probes.encoder.Split(b)
	j.blocked = blockedRows(j.blocked, b, j.StreamedKey, j.NullSafe)
	for row := int32(0); row < j.probes.len(); {
		key := j.probes.at(row)
		rows := span{row, j.probes.endOf(key, row+1)}
		if err := j.joinKey(key, rows); err != nil {
			return err
		}
		if rows.to == j.probes.len() {
			break // The next batch may have more rows for the group.
		}
		if err := j.dropGroup(); err != nil {
			return err
		}
		row = j.joinPlainKeys(rows.to)
	}
	return j.flush()
}

// joinKey joins the streamed rows of one key, whatever their group.
func (j *merge) joinKey(key key, rows span) error {
	if !j.hasGroup || !key.equals(j.groupKey) {
		if err := j.findGroup(key, !j.blocked[rows.from]); err != nil {
			return err
		}
	}
	switch {
	case !j.hasGroup:
	case j.group.from < j.group.to:
		j.cross(rows, j.group)
	default:
		if err := j.large.cross(j.matcher, rows); err != nil {
			return err
		}
	}
	j.finishStreamed(rows)
	return nil
}

// joinPlainKeys does the work of joinKey and dropGroup in one loop, for as long as keys end within both batches, and those
// with one prefix are equal. It returns the first streamed row that it leaves.
func (j *merge) joinPlainKeys(row int32) int32 {
	probes, keys, next := j.probes.Prefixes, j.keys.Prefixes, j.next
	if len(keys) == 0 {
		return row
	}
	last, hasRests := min(probes[len(probes)-1], keys[len(keys)-1]), j.probes.Rests != nil || j.keys.Rests != nil
	// Both batches have a row whose prefix is last or more, so no loop can run off their ends.
	for prefix := probes[row]; prefix < last; prefix = probes[row] {
		rows, group := span{row, row + 1}, span{from: next}
		for probes[rows.to] == prefix {
			rows.to++
		}
		for keys[group.from] < prefix {
			group.from++
		}
		for group.to = group.from; keys[group.to] == prefix; {
			group.to++
		}
		if hasRests && !j.shareRest(rows, group) {
			break
		}
		if j.blocked[row] {
			group.to = group.from
		}
		j.finishBuffered(span{next, group.from})
		if group.from < group.to {
			j.crossAndFinish(rows, group)
		} else {
			j.finishStreamed(rows)
		}
		row, next = rows.to, group.to
	}
	j.next = next
	return row
}

func (j *merge) shareRest(streamed, buffered span) bool {
	rest := j.probes.Rest(streamed.from)
	return j.probes.allHave(rest, span{streamed.from + 1, streamed.to}) && j.keys.allHave(rest, buffered)
}

// blockedRows says for each row whether its key has a NULL that equals nothing. It reuses dst.
func blockedRows(dst []bool, b *value.Batch, key value.Key, nullSafe []bool) []bool {
	if len(key) == 1 && !nullSafe[0] {
		return append(dst[:0], b.Columns[key[0].Column].Nulls...)
	}
	dst = append(dst[:0], make([]bool, b.Rows)...)
	for i, safe := range nullSafe {
		for row, null := range b.Columns[key[i].Column].Nulls {
			if null && !safe {
				dst[row] = true
			}
		}
	}
	return dst
}

// findGroup passes over the buffered rows before key and, if wanted, makes those at key the group.
func (j *merge) findGroup(key key, wanted bool) error {
	if err := j.dropGroup(); err != nil {
		return err
	}
	for !j.exhausted {
		var order int
		from := j.next
		j.next, order = j.keys.seek(key, from, j.compare)
		j.finishBuffered(span{from, j.next})
		switch {
		case order == 0 && wanted:
			return j.takeGroup(key)
		case order >= 0:
			return nil
		}
		if err := j.nextBatch(); err != nil {
			return err
		}
	}
	return nil
}

func (j *merge) takeGroup(key key) error {
	j.hasGroup = true
	j.groupKey.prefix, j.groupKey.rest = key.prefix, memory.Append(memory.Reuse(j.groupKey.rest), key.rest)
	j.group = span{j.next, j.keys.endOf(key, j.next+1)}
	j.next = j.group.to
	if j.next < j.keys.len() {
		return nil
	}
	buffer := j.large.buffer
	buffer.Reset()
	for from := j.group.from; !j.exhausted; from, j.next = 0, j.keys.endOf(key, 0) {
		if err := buffer.Add(j.buffered.batch, int(from), int(j.next)); err != nil {
			return err
		}
		if j.next < j.keys.len() {
			break
		}
		if err := j.nextBatch(); err != nil {
			return err
		}
	}
	rows, err := buffer.Finish()
	j.group = span{}
	j.large.start(j.matcher, rows)
	return err
}

func (j *merge) dropGroup() error {
	if !j.hasGroup {
		return nil
	}
	j.hasGroup = false
	if j.group.from < j.group.to {
		j.finishBuffered(j.group)
		return nil
	}
	return j.large.finish(j.matcher)
}

func (j *merge) nextBatch() error {
	if err := j.flush(); err != nil {
		return err
	}
	b, err, more := j.pull()
	j.exhausted = !more
	j.buffered.batch, j.keys.SplitKeys, j.next = nil, value.SplitKeys{}, 0
	if !more || err != nil {
		return err
	}
	j.buffered.start(b)
	j.keys.SplitKeys = j.keys.encoder.Split(b)
	return nil
}
