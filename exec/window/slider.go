package window

import (
	"cmp"

	"pgsmj/exec/aggregate"
	"pgsmj/internal/base/value"
)

// slider aggregates a span whose ends only move forward, in constant time per row on average. It is a queue made of two
// stacks. The span is cut at a pivot: each row before the pivot has the result from itself up to the pivot stored, and
// the rows from the pivot on are folded as they arrive. With sum, and a span that has moved on by one row:
//
//	values     3  [ 1   4 | 1 ]  5
//	suffixes   8    5   4   running: 1      result: 5 + 1
//
// When the span's start reaches the pivot, the pivot moves to the span's end and the suffixes are computed again. So a
// row is folded at most twice.
type slider struct {
	source *aggregator

	suffixes *tape // the shortest first
	first    int64 // its position there
	pivot    int64
	running  *folder
	to       int64 // where running ends

	single, suffix *folder
	stored         *value.Batch
}

func (w *framer) newSlider(source *aggregator, fold *aggregate.Fold) *slider {
	types := []*value.Type{fold.Result}
	return &slider{
		source: source, suffixes: w.newTape(types, 1), stored: value.NewBatch(types),
		running: w.newFolder(fold.Start, fold.Result),
		single:  w.newFolder(fold.Start, fold.Result),
		suffix:  w.newFolder(fold.Combine, fold.Result),
	}
}

// addTo gives a combining folder the results over some rows.
func (s *slider) addTo(combined *folder, rows span) error {
	if rows.size() == 0 {
		return nil
	}
	if rows.from >= s.pivot {
		if err := s.movePivot(rows); err != nil {
			return err
		}
	}
	arrived := span{s.to, rows.to}
	s.to = rows.to
	return cmp.Or(
		s.addSuffix(combined, s.first+(s.pivot-1-rows.from)),
		s.source.fold(s.running, arrived),
		combined.addResult(s.running))
}

func (s *slider) addSuffix(combined *folder, position int64) error {
	if err := s.suffixes.view(span{position, position + 1}, s.stored); err != nil {
		return err
	}
	return combined.Add(onlyGroup[:1], s.stored.Columns)
}

// movePivot combines from left to right although it works backwards, so that ties such as 1.0 and 1.00 fall as they do
// when rows are folded in order.
func (s *slider) movePivot(rows span) error {
	s.suffixes.clear()
	s.running.restart()
	s.first, s.pivot, s.to = s.suffixes.end, rows.to, rows.to
	for row := rows.to - 1; row >= rows.from; row-- {
		s.single.restart()
		s.suffix.restart()
		err := cmp.Or(s.source.fold(s.single, span{row, row + 1}), s.suffix.addResult(s.single))
		if err == nil && row < rows.to-1 {
			err = s.addSuffix(s.suffix, s.suffixes.end-1)
		}
		if err := cmp.Or(err, s.suffix.finish()); err != nil {
			return err
		}
		if err := s.suffixes.add(s.suffix.out, 0); err != nil {
			return err
		}
	}
	return nil
}
