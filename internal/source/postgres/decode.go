package postgres

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A binary COPY is a header, then rows, then a field count of -1. The server sends each row as one CopyData message, and
// the header with the first:
//
//	header   the signature, flags (4 bytes), the length of an extension (4 bytes), the extension
//	row      field count (2 bytes), then for each field its length (4 bytes; -1 is NULL) and its bytes
const (
	copySignature = "PGCOPY\n\xff\r\n\x00"
	copyTrailer   = 0xFFFF
)

var errMalformed = pgerr.New(pgerr.ProtocolViolation, "a source sent malformed COPY data")

// decoder turns COPY messages into batches, whose bytes point into the messages.
type decoder struct {
	buffer   []byte
	batch    *value.Batch
	fields   []fieldDecoder
	dialect  *dialect
	settings *value.Settings

	begun, ended bool // the header, and the trailer, have been seen
}

type fieldDecoder struct {
	vector *value.Vector
	codec  value.Codec // nil keeps the bytes as they are
	asText bool        // the value has an opaque part, so it comes as text for the codec to read
	// userType is set for a value in a binary form that may hold the source's OIDs.
	userType *value.Type
	intSize  int // of a type that is a plain integer of 4 or 8 bytes; otherwise -1
}

func newDecoder(query *source.Query, d *dialect, settings *value.Settings) *decoder {
	size := value.BatchBytes
	if scan := algebra.OnlyScan(query.Plan); scan != nil && scan.Table.Bytes > 0 {
		size = int(min(scan.Table.Bytes, value.BatchBytes))
	}
	decoder := newRowDecoder(query, d, settings)
	decoder.buffer = make([]byte, size)
	return decoder
}

// newRowDecoder returns a decoder with no buffer.
func newRowDecoder(query *source.Query, d *dialect, settings *value.Settings) *decoder {
	batch := value.NewBatch(algebra.Types(query.Columns))
	fields := make([]fieldDecoder, len(query.Columns))
	for i, c := range query.Columns {
		f := &fields[i]
		f.intSize = -1
		f.vector, f.codec = batch.Columns[i], c.Type.TrustingCodec()
		switch {
		case query.SendForm[c]:
			f.codec, f.userType = nil, c.Attribute.Type
		case c.Type == value.Int4 || c.Type == value.Int8 || c.Type == value.Date || c.Type == value.Timestamp || c.Type == value.TimestampTZ:
			f.intSize = int(c.Type.Size)
		case c.Type == value.Text || c.Type == value.Varchar || c.Type == value.Bpchar:
			f.codec = nil
		case !c.Type.HasBinary():
			f.asText = true
		case c.Type.OID >= value.FirstUserOID:
			f.userType = c.Type
		}
	}
	return &decoder{batch: batch, fields: fields, dialect: d, settings: settings}
}

// run emits all of a transfer's rows. It succeeds only if the source said that they were all.
func (d *decoder) run(t *transfer, emit func(*value.Batch) error) error {
	d.begun, d.ended = false, false
	completed := false
	for {
		messages, err := t.next()
		if errors.Is(err, io.EOF) {
			if completed {
				return nil
			}
			return errMalformed
		}
		for err == nil && len(messages) > 0 {
			end := 1 + binary.BigEndian.Uint32(messages[1:])
			switch body := messages[messageHeader:end]; messages[0] {
			case 'd':
				err = d.decode(body)
			case 'C':
				completed = d.ended
			case 'D':
				err = t.objection(body)
			case 'E':
				err = t.refusal(body)
			}
			messages = messages[end:]
			if err == nil && d.batch.Rows > 0 && (d.batch.Rows == value.BatchRows || len(messages) == 0) {
				d.batch.Trim()
				err = emit(d.batch)
				d.batch.Rows = 0
			}
		}
		if err != nil {
			return err
		}
	}
}

// decode adds the row in one CopyData message to the batch.
func (d *decoder) decode(data []byte) error {
	if !d.begun {
		rest, signed := bytes.CutPrefix(data, []byte(copySignature))
		if !signed || len(rest) < 8 || int(binary.BigEndian.Uint32(rest[4:])) > len(rest)-8 {
			return errMalformed
		}
		d.begun, data = true, rest[8+binary.BigEndian.Uint32(rest[4:]):]
		if len(data) == 0 {
			return nil
		}
	}
	if len(data) < 2 || d.ended {
		return errMalformed
	}
	if count := binary.BigEndian.Uint16(data); int(count) != len(d.fields) {
		d.ended = count == copyTrailer && len(data) == 2
		if d.ended {
			return nil
		}
		return errMalformed
	}
	data = data[2:]
	row := d.batch.Extend()
	for i := range d.fields {
		if len(data) < 4 {
			return errMalformed
		}
		f, size := &d.fields[i], int(int32(binary.BigEndian.Uint32(data)))
		data = data[4:]
		f.vector.Nulls[row] = size == -1
		if size == -1 {
			continue
		}
		if uint(size) > uint(len(data)) {
			return errMalformed
		}
		field := data[:size:size]
		var err error
		data = data[size:]
		switch {
		case size == f.intSize: // The commonest types go without a call.
			if size == 8 {
				f.vector.Ints[row] = int64(binary.BigEndian.Uint64(field))
			} else {
				f.vector.Ints[row] = int64(int32(binary.BigEndian.Uint32(field)))
			}
		case f.userType != nil && !d.dialect.renumber(f.userType, field):
			err = errMalformed
		case f.codec == nil:
			f.vector.Bytes[row] = field
		case f.asText:
			err = f.codec.ParseText(f.vector, row, field, d.settings)
		default:
			err = f.codec.ParseBinary(f.vector, row, field)
		}
		if err != nil {
			return misread(f.vector.Type, err)
		}
	}
	if len(data) > 0 {
		return errMalformed
	}
	return nil
}

// misread explains a failure to read what a source sent. An enum or a composite can be altered without a change to any
// table's columns, so this is the first sign of it.
func misread(t *value.Type, err error) error {
	if err == nil || !t.Holds(func(t *value.Type) bool { return t.Category == value.EnumCategory || t.IsRecord() }) {
		return err
	}
	return fmt.Errorf("%w: %w", source.ErrStale,
		pgerr.New(pgerr.SerializationFailure, "the definition of type %s has changed", t).
			WithDetail("Reading a value failed: %v.", err).WithHint("Run the statement again."))
}

// renumber replaces the source's type OIDs in an array's or a composite's binary form with ours, in place. It reports
// whether the form was sound.
func (d *dialect) renumber(t *value.Type, data []byte) bool {
	sound := true
	word := func() (at []byte, n int) {
		if len(data) < 4 {
			sound = false
			return make([]byte, 4), 0
		}
		at, data = data[:4], data[4:]
		return at, int(int32(binary.BigEndian.Uint32(at)))
	}
	partType := func() *value.Type {
		at, oid := word()
		part := d.typeWithOID(value.OID(oid))
		sound = sound && part != nil
		if sound {
			binary.BigEndian.PutUint32(at, uint32(part.OID))
		}
		return part
	}
	part := func(t *value.Type) {
		if _, size := word(); size > 0 {
			sound = sound && size <= len(data) && d.renumber(t, data[:size])
			if sound {
				data = data[size:]
			}
		}
	}
	t = t.Underlying()
	switch {
	case t.OID < value.FirstUserOID && !holdsRecords(t):
	case t.Category == value.CompositeCategory || isRecord(t): // field count, then each field's type, length and bytes
		for word(); sound && len(data) > 0; {
			part(partType())
		}
	case t.Category == value.ArrayCategory || holdsRecords(t): // dimensions, flags, element type, each dimension's bounds, the elements
		_, dimensions := word()
		word()
		element := partType()
		for ; sound && dimensions > 0; dimensions-- {
			word()
			word()
		}
		for sound && len(data) > 0 {
			part(element)
		}
	}
	return sound
}
