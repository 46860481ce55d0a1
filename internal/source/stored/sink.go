package stored

import (
	"context"
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/sink"
	"pgsmj/spillstore"
)

// Sink stores a query's rows as a run, in a new volume.
type Sink struct {
	Vault     *spillstore.Vault
	BlockRows int // see Writer

	// After Finish, Run describes the rows, and the caller holds their Volume.
	Run    *algebra.Run
	Volume *spillstore.Volume

	writer *Writer
	began  time.Time
}

// Memory implements sink.Sink. It is for the database, a page of the index, and a block as columns and on its way there.
func (*Sink) Memory(int) int64 { return spillstore.Overhead + 4*blockBytes }

// Begin implements sink.Sink.
func (s *Sink) Begin(shape sink.Shape) (err error) {
	s.began = time.Now()
	s.Volume, err = s.Vault.Create()
	if err != nil {
		return err
	}
	s.writer = NewWriter(s.Volume, shape.Types, shape.Key)
	s.writer.BlockRows = s.BlockRows
	return nil
}

// Writer implements sink.Sink.
func (s *Sink) Writer(context.Context) sink.Writer { return s.writer.Add }

// Finish implements sink.Sink.
func (s *Sink) Finish() (err error) {
	s.Run, err = s.writer.Finish()
	if err != nil {
		s.Abort()
		return err
	}
	s.Run.Refreshed = s.began.UTC().Truncate(time.Microsecond)
	return nil
}

// Abort implements sink.Sink.
func (s *Sink) Abort() { s.Volume.Release() }
