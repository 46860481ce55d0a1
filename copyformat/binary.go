package copyformat

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"pgsmj/pgerr"
)

// take reads the next n bytes onto r.data. If the data ends first, it fails with the message.
func (r *Reader) take(n int, message string) ([]byte, error) {
	start := len(r.data)
	for len(r.data) < start+n { // It grows with what arrives, not with what a length promises.
		if len(r.data) > maxRowBytes {
			return nil, errRowTooLong
		}
		end, step := len(r.data), min(start+n-len(r.data), readSize)
		r.data = slices.Grow(r.data, step)[:end+step]
		if _, err := io.ReadFull(r.binary, r.data[end:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, badFormat("%s", message)
		} else if err != nil {
			return nil, err
		}
	}
	return r.data[start:], nil
}

func (r *Reader) takeWord(message string) (int, error) {
	word, err := r.take(4, message)
	if err != nil {
		return 0, err
	}
	return int(int32(binary.BigEndian.Uint32(word))), nil
}

func (r *Reader) readBinaryHeader() error {
	const withOIDs, unrecognized, noLength = 1 << 16, "COPY file signature not recognized", "invalid COPY file header (missing length)"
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

func (r *Reader) readBinaryRow() error {
	const truncated = "unexpected EOF in COPY data"
	r.number++
	r.fields, r.data = r.fields[:0], r.data[:0]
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
		size, err := r.takeWord(truncated)
		field := Field{Null: size == -1}
		switch {
		case err != nil, field.Null:
		case size < 0:
			err = badFormat("invalid field size")
		default:
			field.Data, err = r.take(size, truncated)
		}
		if _, ours := errors.AsType[*pgerr.Error](err); ours {
			return r.InField(err, i)
		} else if err != nil {
			return err
		}
		r.fields = append(r.fields, field)
	}
	return nil
}
