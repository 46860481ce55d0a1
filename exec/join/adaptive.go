package join

import (
	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// Adaptive chooses how to join from the sizes that it sees, since estimates can be wrong by any amount:
//
//  1. It reads the input that is expected to be the smaller. If that ends within Threshold, it is broadcast: hashed once, and
//     probed by every stream of the other input, which is not sorted.
//  2. Otherwise it leaves that input waiting, and tries the other in the same way.
//  3. If both are large, Merge runs. Its Taps give it the rows read so far, and then the rest.
//
// So its output is in no order, unless Threshold is negative.
type Adaptive struct {
	Merge *Merge
	// Inputs is the buffered input and then the streamed one, as they are before they are sorted.
	Inputs    [2]exec.Operator
	Threshold int64 // in bytes
	// Patient leaves out step 2, because the second input is waiting for all of the first's keys.
	Patient bool
	Streams int
}

// Tap stands for one of an Adaptive's inputs within its Merge.
type Tap struct {
	Of    *Adaptive
	Input int
}

func (op *Tap) Open(s *exec.Scope) ([]exec.Stream, error) {
	return exec.Shared[[2][]exec.Stream](s, op.Of)[op.Input], nil
}

func (op *Adaptive) Open(s *exec.Scope) (_ []exec.Stream, err error) {
	inputs := exec.Share(s, op, new([2][]exec.Stream))
	for i, input := range op.Inputs {
		inputs[i], err = s.Open(input)
		if err != nil {
			return nil, err
		}
	}
	if op.Threshold < 0 {
		return s.Open(op.Merge)
	}
	var chosen []exec.Stream
	choice := s.Go(func() (err error) {
		chosen, err = op.choose(s, inputs)
		return err
	})
	streams := make([]exec.Stream, op.Streams)
	for i := range streams {
		streams[i] = func(emit exec.Emit) error {
			err := choice.Wait()
			for at := i; at < len(chosen) && err == nil; at += op.Streams {
				err = chosen[at](emit)
			}
			return err
		}
	}
	return streams, nil
}

func (op *Adaptive) choose(s *exec.Scope, inputs *[2][]exec.Stream) ([]exec.Stream, error) {
	spec, keys := op.Merge.Spec, [2]value.Key{op.Merge.BufferedKey, op.Merge.StreamedKey}
	for small := range 2 {
		sample := newSample(s, spec.Buffered.Columns, op.Threshold)
		rest, err := sample.read(inputs[small])
		if err != nil {
			return nil, err
		}
		if rest == nil {
			s.Profile.Note(op, exec.Facts{
				exec.Text("Broadcast Input", [2]string{"buffered", "streamed"}[small]),
				exec.Count("Broadcast Rows", sample.rows.Rows), exec.Size("Memory", sample.held),
			})
			return newBroadcast(s, spec, sample, keys[small], keys[1-small], op.Merge.NullSafe).join(inputs[1-small]), nil
		}
		inputs[small] = rest
		if op.Patient {
			break
		}
		if collect, is := op.Inputs[small].(*Collect); is {
			exec.Shared[collection](s, collect).abandon()
		}
		spec.Buffered, spec.Streamed = spec.Streamed, spec.Buffered
	}
	return s.Open(op.Merge)
}
