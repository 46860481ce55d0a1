package rank

import (
	"math"
	"slices"
	"sort"

	"pgsmj/spillstore"
)

// window is the next records of a run.
type window struct {
	reader  *spillstore.Reader
	records []*record
	ended   bool // the run has no others
}

func (w *window) last() *record { return w.records[len(w.records)-1] }

func (w *window) fill(size int) error {
	for _, held := range w.records {
		size -= held.size()
	}
	for size > 0 && !w.ended {
		w.ended = !w.reader.Next()
		if !w.ended {
			w.records = append(w.records, &record{key: slices.Clone(w.reader.Key), row: slices.Clone(w.reader.Payload)})
			size -= w.last().size()
		}
	}
	return w.reader.Err()
}

// safeRank returns the greatest rank that no unread record can come before. The windows' last records must have been ranked together.
func safeRank(windows []*window) int64 {
	safe := int64(math.MaxInt64)
	for _, w := range windows {
		if !w.ended {
			safe = min(safe, w.last().rank)
		}
	}
	return safe
}

// merge puts out the records of some runs in order.
func (r *ranker) merge(runs []*spillstore.Run, put sink) error {
	windows := make([]*window, len(runs))
	for i, run := range runs {
		windows[i] = &window{reader: run.Reader()}
	}
	var previous *record
	for {
		for _, w := range windows {
			if err := w.fill(max(1, r.RequestBytes/len(windows))); err != nil {
				return err
			}
		}
		windows = slices.DeleteFunc(windows, func(w *window) bool { return len(w.records) == 0 })
		if len(windows) == 0 {
			return nil
		}
		ready, err := r.takeReady(windows, previous)
		if err != nil {
			return err
		}
		if err := putInOrder(ready, previous, put); err != nil {
			return err
		}
		previous = ready[len(ready)-1]
	}
}

// takeReady removes from the windows the records that can go out now, ranked together with previous. There is at least one.
func (r *ranker) takeReady(windows []*window, previous *record) (ready []*record, err error) {
	due, err := r.dueWindows(windows)
	if err != nil {
		return nil, err
	}
	var request []*record
	if previous != nil {
		request = append(request, previous)
	}
	for _, w := range due {
		request = append(request, w.records...)
	}
	if err := r.ask(request); err != nil {
		return nil, err
	}
	safe := safeRank(due)
	for _, w := range due {
		count := sort.Search(len(w.records), func(i int) bool { return w.records[i].rank > safe })
		ready = append(ready, w.records[:count]...)
		w.records = slices.Delete(w.records, 0, count)
	}
	return ready, nil
}

// dueWindows ranks only the windows' ends, to find those that have a record ready. Input that is nearly in order makes runs that
// hardly overlap, and each window would otherwise be sent many times.
func (r *ranker) dueWindows(windows []*window) ([]*window, error) {
	var ends []*record
	for _, w := range windows {
		ends = append(ends, w.records[0], w.last())
	}
	if err := r.ask(ends); err != nil {
		return nil, err
	}
	safe := safeRank(windows)
	return slices.DeleteFunc(slices.Clone(windows), func(w *window) bool { return w.records[0].rank > safe }), nil
}
