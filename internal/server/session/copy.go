package session

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strconv"

	"pgsmj/internal/base/copyformat"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/sink"
)

// Copier is the part of an Output that COPY needs.
type Copier interface {
	// StartCopyOut makes Rows carry CopyData messages, until EndCopyOut or an error.
	StartCopyOut(binary bool, columns int)
	EndCopyOut()
	// CopyIn asks the client for data, and has consume read it as it arrives.
	CopyIn(ctx context.Context, binary bool, columns int, consume func(io.Reader) error) error
}

// copy runs a COPY in either direction, and returns its tag.
func (s *Session) copy(ctx context.Context, command bind.Copy) (string, error) {
	options := s.beginQuery()
	prepared, err := s.client.Prepare(ctx, command.Statement, nil, options)
	if pgerr.Is(err, pgerr.IndeterminateDatatype) || err == nil && len(prepared.Params) > 0 {
		err = cmp.Or(command.Statement.UndefinedParameter(), err)
	}
	if err != nil {
		return "", err
	}
	transfer := s.copyOut
	if command.From {
		transfer = s.copyIn
	}
	count, err := transfer(ctx, prepared, options)
	return command.Tag() + " " + strconv.Itoa(count), err
}

func (s *Session) copyIn(ctx context.Context, prepared *engine.Prepared, options *engine.Options) (count int, err error) {
	transfer := prepared.Transfer(options)
	intake, err := s.client.Intake(ctx, transfer, options, s.notice)
	if err != nil {
		return 0, err
	}
	err = s.out.CopyIn(ctx, transfer.Format == copyformat.Binary, len(transfer.Columns), func(data io.Reader) (err error) {
		count, err = intake.Read(data)
		return err
	})
	if err == nil && intake.Skipped > 0 {
		rows := "rows were"
		if intake.Skipped == 1 {
			rows = "row was"
		}
		s.notice(pgerr.New(pgerr.SuccessfulCompletion, "%d %s skipped due to data type incompatibility", intake.Skipped, rows))
	}
	return count, err
}

func (s *Session) copyOut(ctx context.Context, prepared *engine.Prepared, options *engine.Options) (count int, err error) {
	format := &prepared.Transfer(options).Options
	isBinary := format.Format == copyformat.Binary
	prepared.Tentative = true
	query, err := s.client.Bind(ctx, prepared, nil, slices.Repeat([]bool{isBinary}, len(format.Columns)), options)
	if err != nil {
		return 0, err
	}
	rows, err := s.openRows(ctx, query, func(settings *value.Settings) sink.Encoder { return sink.CopyData(format, settings) })
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	format = &prepared.Transfer(options).Options // A table may have proved to have other columns.
	s.out.StartCopyOut(isBinary, len(format.Columns))
	writer := copyformat.NewWriter(format, &options.Values)
	header, err := writer.AppendHeader(nil)
	if err == nil && !isBinary {
		header, err = nil, s.sendCopyData(ctx, header)
	}
	for err == nil {
		var chunk sink.Chunk
		chunk, err = rows.Next(ctx)
		if err != nil || chunk.Rows == 0 {
			break
		}
		if header != nil { // Some clients count on the binary header's sharing a message with what follows it.
			first := firstRows(chunk, 1).Data
			header, err = nil, s.sendCopyData(ctx, append(header, first[sink.MessageHeader:]...))
			chunk.Data = chunk.Data[len(first):]
		}
		count, err = count+chunk.Rows, cmp.Or(err, s.out.Rows(ctx, chunk.Data))
	}
	if err == nil {
		err = s.sendCopyData(ctx, writer.AppendTrailer(header))
	}
	if err == nil {
		s.out.EndCopyOut()
	}
	return count, err
}

// sendCopyData sends one message, unless there is no data.
func (s *Session) sendCopyData(ctx context.Context, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return s.out.Rows(ctx, append(binary.BigEndian.AppendUint32([]byte{'d'}, uint32(4+len(data))), data...))
}
