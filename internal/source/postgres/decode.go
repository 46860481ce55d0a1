package postgres

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A scan's rows come as DataRow messages, between a RowDescription and a CommandComplete. A source takes a tenth less time over those
// than over a COPY. Each is a count of fields (2 bytes), and then each field's length (4 bytes; -1 is NULL) and its bytes.

var errMalformed = pgerr.New(pgerr.ProtocolViolation, "a source sent malformed rows")

// decoder turns DataRow messages into batches, whose bytes point into the messages.
type decoder struct {
	buffer   []byte
	batch    *value.Batch
	fields   []fieldDecoder
	dialect  *dialect
	settings *value.Settings

	rows  []extent // that are not in the batch yet
	stage stage
}

// stage is how far a scan's response has come.
type stage uint8

const (
	beforeRows stage = iota
	inRows
	afterRows // A row is now an objection from the closingCheck.
)

type fieldDecoder struct {
	vector *value.Vector
	codec  value.Codec // nil keeps the bytes as they are
	asText bool        // the value has an opaque part, so it comes as text for the codec to read
	// userType is set for a value in a binary form that may hold the source's OIDs.
	userType *value.Type
}

// extent is the part of some messages that holds a row's fields which have yet to be read.
type extent struct{ at, end int }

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
		f.vector, f.codec = batch.Columns[i], c.Type.TrustingCodec()
		switch {
		case query.SendForm[c]:
			f.codec, f.userType = nil, c.Attribute.Type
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

// formats returns the form that each field is wanted in. Text is the same in both, and costs the source less as text.
func (d *decoder) formats() []int16 {
	return lists.Map(d.fields, func(f fieldDecoder) int16 {
		if f.codec == nil && f.userType == nil {
			return pgproto3.TextFormat
		}
		return pgproto3.BinaryFormat
	})
}

// run emits all of a transfer's rows. It succeeds only if the source said that they were all.
func (d *decoder) run(t *transfer, emit func(*value.Batch) error) error {
	d.rows, d.stage = d.rows[:0], beforeRows
	for {
		messages, err := t.next()
		if errors.Is(err, io.EOF) {
			if d.stage == afterRows {
				return nil
			}
			return errMalformed
		}
		for at := 0; err == nil && at < len(messages); {
			at = d.addRows(messages, at)
			if at < len(messages) && len(d.rows) < value.BatchRows {
				kind, body, rest := nextMessage(messages[at:])
				at, err = len(messages)-len(rest), d.follow(t, kind, body)
			}
			if err == nil && len(d.rows) > 0 && (len(d.rows) == value.BatchRows || at == len(messages)) {
				err = d.flush(messages, emit)
			}
		}
		if err != nil {
			return err
		}
	}
}

// follow takes a message that addRows has left.
func (d *decoder) follow(t *transfer, kind byte, body []byte) error {
	switch {
	case kind == 'E':
		return t.refusal(body)
	case kind == 'T' && d.stage == beforeRows:
		d.stage = inRows
	case kind == 'C' && d.stage == inRows:
		d.stage = afterRows
	case kind == 'D' && d.stage == afterRows:
		return t.objection(body)
	case kind == 'D':
		return errMalformed
	}
	return nil
}

// addRows notes the messages from an offset on, for as long as they are the scan's rows and fit a batch. It returns where it stopped.
func (d *decoder) addRows(messages []byte, at int) int {
	const header = messageHeader + 2
	if d.stage != inRows {
		return at
	}
	rows, count := d.rows, uint16(len(d.fields))
	for len(rows) < value.BatchRows && at+header <= len(messages) {
		message := messages[at : at+header]
		end := at + 1 + int(binary.BigEndian.Uint32(message[1:]))
		if message[0] != 'D' || end < at+header || binary.BigEndian.Uint16(message[messageHeader:]) != count {
			break
		}
		rows, at = append(rows, extent{at + header, end}), end
	}
	d.rows = rows
	return at
}

// flush emits the rows that have been noted in some messages.
func (d *decoder) flush(messages []byte, emit func(*value.Batch) error) error {
	d.batch.Rows = 0
	if err := d.decode(messages); err != nil {
		return err
	}
	return emit(d.batch)
}

// decode adds the rows that have been noted to the batch, a column at a time, and forgets them.
func (d *decoder) decode(messages []byte) error {
	rows, first := d.rows, d.batch.Rows
	d.rows = d.rows[:0]
	d.batch.Resize(first + len(rows))
	for i := range d.fields {
		f := &d.fields[i]
		clear(f.vector.Nulls[first:])
		for done := 0; done < len(rows); done++ {
			done += f.decodeUsual(messages, rows[done:], first+done)
			if done == len(rows) {
				break
			}
			if err := d.decodeField(f, messages, &rows[done], first+done); err != nil {
				return misread(f.vector.Type, err)
			}
		}
	}
	for _, row := range rows {
		if row.at != row.end {
			return errMalformed
		}
	}
	return nil
}

// decodeField reads a row's next field, whatever it is.
func (d *decoder) decodeField(f *fieldDecoder, messages []byte, from *extent, row int) error {
	if from.end-from.at < 4 {
		return errMalformed
	}
	start, size := from.at+4, int(int32(binary.BigEndian.Uint32(messages[from.at:])))
	if size == -1 {
		f.vector.Nulls[row], from.at = true, start
		return nil
	}
	if uint(size) > uint(from.end-start) {
		return errMalformed
	}
	from.at = start + size
	switch field := messages[start:from.at:from.at]; {
	case f.userType != nil && !d.dialect.renumber(f.userType, field):
		return errMalformed
	case f.codec == nil:
		f.vector.Bytes[row] = field
		return nil
	case f.asText:
		return f.codec.ParseText(f.vector, row, field, d.settings)
	default:
		return f.codec.ParseBinary(f.vector, row, field)
	}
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
