package temporary

import (
	"context"
	"strings"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/sink"
)

// Sink adds rows to a table. They have all its columns, and none of them shows until Finish.
type Sink struct {
	// Open returns the table, and its version, which must have a log.
	Open func() (*algebra.Table, Version, error)
	// Keep makes a version the table's.
	Keep func(*algebra.Table, Version)
	// Added counts the rows that have been accepted. If a writer has failed, the next one was at fault.
	Added int64

	table    *algebra.Table
	version  Version
	settings *value.Settings
	mu       sync.Mutex
	packed   []byte
}

// Memory implements sink.Sink. The log has its own share of the budget.
func (*Sink) Memory(int) int64 { return 0 }

// Begin implements sink.Sink.
func (s *Sink) Begin(shape sink.Shape) (err error) {
	s.settings = shape.Settings
	s.table, s.version, err = s.Open()
	if err != nil {
		return err
	}
	s.version.Log.Truncate(s.version.Rows) // The rest were rolled back.
	return nil
}

// Writer implements sink.Sink.
func (s *Sink) Writer(context.Context) sink.Writer { return s.add }

func (s *Sink) add(b *value.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for row := range b.Rows {
		for i, a := range s.table.Attributes {
			if a.NotNull && b.Columns[i].Nulls[row] {
				return pgerr.New(pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`,
					a.Name, s.table.Name).WithDetail("Failing row contains (%s).", s.describe(b, row))
			}
		}
		s.packed = value.AppendRow(s.packed[:0], b.Columns, row)
		if err := s.version.Log.Append(s.packed); err != nil {
			return err
		}
		s.packed = memory.Reuse(s.packed)
		s.Added++
	}
	return nil
}

func (s *Sink) describe(b *value.Batch, row int) string {
	const longestShown = 64
	fields := make([]string, len(b.Columns))
	for i, v := range b.Columns {
		fields[i] = "null"
		if !v.Nulls[row] {
			fields[i] = string(v.AppendText(nil, row, s.settings))
		}
		if len(fields[i]) > longestShown {
			fields[i] = strings.ToValidUTF8(fields[i][:longestShown], "") + "..."
		}
	}
	return strings.Join(fields, ", ")
}

// Finish implements sink.Sink.
func (s *Sink) Finish() error {
	s.version.Rows += s.Added
	s.Keep(s.table, s.version)
	return nil
}

// Abort implements sink.Sink. The rows stay in the log, beyond the end of every version.
func (*Sink) Abort() {}
