package copyformat

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value"
)

// Writer encodes rows. It is not safe for concurrent use.
type Writer struct {
	*Options
	settings *value.Settings
	// special marks the bytes that keep a field from being sent as it is.
	special [256]bool
	scratch []byte
}

// NewWriter returns a writer of values whose text follows the settings.
func NewWriter(options *Options, settings *value.Settings) *Writer {
	w := &Writer{Options: options, settings: settings}
	special := controls + `\`
	if w.Format == CSV {
		special = "\r\n" + string(rune(w.Quote))
	}
	for _, b := range append([]byte(special), w.Delimiter) {
		w.special[b] = true
	}
	for b := utf8.RuneSelf; b < len(w.special); b++ {
		w.special[b] = w.Encoding != nil
	}
	return w
}

// AppendHeader appends what comes before the rows, which may be nothing.
func (w *Writer) AppendHeader(dst []byte) (_ []byte, err error) {
	if w.Format == Binary {
		return append(append(dst, signature...), 0, 0, 0, 0, 0, 0, 0, 0), nil
	}
	if w.Header == NoHeader {
		return dst, nil
	}
	for i, column := range w.Columns {
		if i > 0 {
			dst = append(dst, w.Delimiter)
		}
		dst, err = w.escapeField(append(dst, column.Name...), len(dst), false)
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '\n'), nil
}

// AppendTrailer appends what comes after the rows, which may be nothing.
func (w *Writer) AppendTrailer(dst []byte) []byte {
	if w.Format == Binary {
		return append(dst, 0xFF, 0xFF)
	}
	return dst
}

// AppendRow appends one row of a batch.
func (w *Writer) AppendRow(dst []byte, b *value.Batch, row int) (_ []byte, err error) {
	if w.Format == Binary {
		return w.appendBinaryRow(dst, b, row)
	}
	for i, v := range b.Columns {
		if i > 0 {
			dst = append(dst, w.Delimiter)
		}
		if v.Nulls[row] {
			dst, err = w.Encoding.Encode(dst, []byte(w.Null))
		} else {
			dst, err = w.escapeField(v.AppendText(dst, row, w.settings), len(dst), w.Columns[i].ForceQuote)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '\n'), nil
}

// escapeField rewrites the field that dst ends with, if it needs encoding, escapes or quotes. Most need none.
func (w *Writer) escapeField(dst []byte, start int, quote bool) (_ []byte, err error) {
	field := dst[start:]
	if w.Format == CSV && !quote { // Bare, these would read as NULL and as the end of the data.
		quote = string(field) == w.Null || len(w.Columns) == 1 && string(field) == `\.`
	}
	if !quote && !w.hasSpecial(field) {
		return dst, nil
	}
	w.scratch, err = w.Encoding.Encode(w.scratch[:0], field)
	if err != nil {
		return nil, err
	}
	if w.Format == CSV {
		return w.appendQuoted(dst[:start], w.scratch, quote), nil
	}
	return w.appendEscaped(dst[:start], w.scratch), nil
}

func (w *Writer) hasSpecial(field []byte) bool {
	for _, b := range field {
		if w.special[b] {
			return true
		}
	}
	return false
}

// startsPair reports whether the byte after b belongs to it, and so is no delimiter or backslash even if it looks like one.
func (w *Writer) startsPair(b byte) bool {
	return b > utf8.RuneSelf && w.Encoding != nil && w.Encoding.Width(b) == 2 // GBK writes a lone 0x80
}

func (w *Writer) appendEscaped(dst, field []byte) []byte {
	for i := 0; i < len(field); i++ {
		switch b := field[i]; {
		case w.startsPair(b):
			dst = append(dst, b, field[i+1])
			i++
		case b >= utf8.RuneSelf || !w.special[b]:
			dst = append(dst, b)
		default:
			if control := strings.IndexByte(controls, b); control >= 0 {
				b = controlLetters[control]
			}
			dst = append(dst, '\\', b)
		}
	}
	return dst
}

// appendQuoted leaves the quotes off if they are not forced, and turn out not to be needed.
func (w *Writer) appendQuoted(dst, field []byte, needed bool) []byte {
	start := len(dst)
	dst = append(dst, w.Quote)
	for i := 0; i < len(field); i++ {
		switch b := field[i]; {
		case w.startsPair(b):
			dst = append(dst, b)
			i++
		case b == w.Quote || b == w.Escape:
			dst = append(dst, w.Escape)
			fallthrough
		default:
			needed = needed || b < utf8.RuneSelf && w.special[b]
		}
		dst = append(dst, field[i])
	}
	if !needed {
		return append(dst[:start], field...)
	}
	return append(dst, w.Quote)
}

func (w *Writer) appendBinaryRow(dst []byte, b *value.Batch, row int) (_ []byte, err error) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(b.Columns)))
	for i, v := range b.Columns {
		dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
		if v.Nulls[row] {
			continue
		}
		start := len(dst)
		dst = v.Type.Codec.AppendBinary(dst, v, row)
		if w.Encoding != nil {
			w.scratch = append(w.scratch[:0], dst[start:]...)
			dst, err = w.Encoding.EncodeBinary(dst[:start], w.Columns[i].Type, w.scratch)
			if err != nil {
				return nil, err
			}
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}
