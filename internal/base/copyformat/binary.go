package copyformat

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// take returns the next n bytes, valid until the next call. If the data ends first, it fails with the message.
func (r *Reader) take(n int, message string) ([]byte, error) {
	for r.data = r.data[:0]; len(r.data) < n; { // It grows with what arrives, not with what a length promises.
		if r.held+len(r.data) > maxRowBytes {
			return nil, errRowTooLong
		}
		end, step := len(r.data), min(n-len(r.data), readSize)
		r.data = slices.Grow(r.data, step)[:end+step]
		_, err := io.ReadFull(r.binary, r.data[end:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = badFormat("%s", message)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.data, nil
}

func (r *Reader) takeWord(message string) (int, error) {
	word, err := r.take(4, message)
	if err != nil {
		return 0, err
	}
	return int(int32(binary.BigEndian.Uint32(word))), nil
}

func (r *Reader) readBinaryHeader() error {
	const (
		withOIDs     = 1 << 16
		unrecognized = "COPY file signature not recognized"
		noLength     = "invalid COPY file header (missing length)"
	)
	r.binary = bufio.NewReaderSize(r.in, readSize)
	start, err := r.take(len(signature), unrecognized)
	if err != nil {
		return err
	}
	if string(start) != signature {
		return badFormat(unrecognized)
	}
	switch flags, err := r.takeWord("invalid COPY file header (missing flags)"); {
	case err != nil:
		return err
	case flags&withOIDs != 0:
		return badFormat("invalid COPY file header (WITH OIDS)")
	case flags>>16 != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	}
	extension, err := r.takeWord(noLength)
	if err != nil {
		return err
	}
	if extension < 0 {
		return badFormat(noLength)
	}
	_, err = r.take(extension, "invalid COPY file header (wrong length)")
	return err
}

func (r *Reader) readBinaryRow(row *Row) error {
	r.number++
	row.Line = r.number
	head, err := r.binary.Peek(2)
	if err != nil { // PostgreSQL does not insist on the trailer.
		return err
	}
	count := int(int16(binary.BigEndian.Uint16(head)))
	_, _ = r.binary.Discard(len(head))
	if count == -1 {
		if _, err := r.binary.Peek(1); err != nil {
			return err
		}
		return badFormat("received copy data after EOF marker")
	}
	if count != len(r.Columns) {
		return badFormat("row field count is %d, expected %d", count, len(r.Columns))
	}
	for i := range count {
		data, err := r.readBinaryField()
		if err != nil {
			return row.LocateField(err, i)
		}
		r.add(row, Field{Data: data})
	}
	return nil
}

func (r *Reader) readBinaryField() ([]byte, error) {
	const truncated = "unexpected EOF in COPY data"
	switch size, err := r.takeWord(truncated); {
	case err != nil, size == -1:
		return nil, err
	case size < 0:
		return nil, badFormat("invalid field size")
	default:
		data, err := r.take(size, truncated)
		return r.keep(data), err
	}
}
