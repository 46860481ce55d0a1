package join

import (
	"errors"
	"iter"

	"pgsmj/exec"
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
	compare func(a, b []byte) int // nil if the keys' bytes compare
	probes  keyBatch              // of the streamed batch

	pull      func() (*value.Batch, error, bool)
	keys      keyBatch // of the buffered batch
	next      int32    // the first of its rows that is neither passed over nor in the group
	exhausted bool

	groupKey key  // empty if there is no group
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
		over = j.exhausted && len(j.groupKey.bytes) == 0 && j.Streamed.Keep != KeepUnmatched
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
		j.finishBuffered(span{j.next, int32(len(j.keys.prefixes))})
		if err := j.nextBatch(); err != nil {
			return err
		}
	}
	return j.flush()
}

func (j *merge) joinBatch(b *value.Batch) error {
	j.streamed.start(b)
	j.probes.encode(b)
	for rows := (span{}); int(rows.to) < b.Rows; {
		key := j.probes.at(rows.to)
		rows = span{rows.to, j.probes.endOf(key, rows.to+1)}
		if len(j.groupKey.bytes) == 0 || !key.equals(j.groupKey) {
			if err := j.findGroup(key, !hasBlockingNull(b, j.StreamedKey, j.NullSafe, rows.from)); err != nil {
				return err
			}
		}
		switch {
		case len(j.groupKey.bytes) == 0:
		case j.group.from < j.group.to:
			j.cross(rows, j.group)
		default:
			if err := j.large.cross(j.matcher, rows); err != nil {
				return err
			}
		}
		j.finishStreamed(rows)
	}
	return j.flush()
}

// hasBlockingNull reports whether a row's key has a NULL that equals nothing.
func hasBlockingNull(b *value.Batch, key value.Key, nullSafe []bool, row int32) bool {
	for i, safe := range nullSafe {
		if !safe && b.Columns[key[i].Column].Nulls[row] {
			return true
		}
	}
	return false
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
	j.groupKey.prefix, j.groupKey.bytes = key.prefix, append(j.groupKey.bytes, key.bytes...)
	j.group = span{j.next, j.keys.endOf(key, j.next+1)}
	j.next = j.group.to
	if int(j.next) < len(j.keys.prefixes) {
		return nil
	}
	buffer := j.large.buffer
	buffer.Reset()
	for from := j.group.from; !j.exhausted; from, j.next = 0, j.keys.endOf(key, 0) {
		if err := buffer.Add(j.buffered.batch, int(from), int(j.next)); err != nil {
			return err
		}
		if int(j.next) < len(j.keys.prefixes) {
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
	if len(j.groupKey.bytes) == 0 {
		return nil
	}
	j.groupKey.bytes = j.groupKey.bytes[:0]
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
	j.buffered.batch, j.keys.prefixes, j.next = nil, j.keys.prefixes[:0], 0
	if !more || err != nil {
		return err
	}
	j.buffered.start(b)
	j.keys.encode(b)
	return nil
}
