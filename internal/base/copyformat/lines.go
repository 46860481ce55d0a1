package copyformat

import (
	"cmp"
	"errors"
	"io"

	"pgsmj/internal/base/pgerr"
)

const (
	readSize = 64 << 10
	// maxRowBytes bounds one row, which lies outside the memory budget. A stray quote can make a whole file one row.
	maxRowBytes = 64 << 20
)

var errRowTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "COPY row is longer than %d MB", maxRowBytes>>20)

func badFormat(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.BadCopyFileFormat, format, args...)
}

// lines splits text or CSV into the lines that hold a row each. The first line's ending is the one that all must have.
type lines struct {
	*Options
	in     io.Reader
	number int64  // of the current line, counting line breaks inside quotes
	ending string // empty until a line has ended
	start  []byte // the first bytes of the input

	raw    []byte // read, and not yet decoded: part of a character
	buffer []byte
	text   []byte // the part of buffer from the current line on
	err    error  // what lies beyond text: io.EOF, or a failure that belongs to the line that reaches it
}

// at returns text[i], reading as far as that if it must. Beyond the input it is 0, which text never holds.
func (l *lines) at(i int) byte {
	for i >= len(l.text) {
		if l.err != nil {
			return 0
		}
		l.fill()
	}
	return l.text[i]
}

func (l *lines) fill() {
	if len(l.text) > maxRowBytes {
		l.err = errRowTooLong.WithHint("Look for a quote that is never closed.")
		return
	}
	if l.raw == nil {
		l.raw = make([]byte, 0, readSize)
	}
	n, err := l.in.Read(l.raw[len(l.raw):readSize])
	l.raw = l.raw[:len(l.raw)+n]
	l.start = append(l.start, l.raw[len(l.raw)-n:][:min(n, len(byteOrderMark)-len(l.start))]...)
	whole := l.Encoding.Whole(l.raw)
	if errors.Is(err, io.EOF) {
		whole = len(l.raw)
	}
	if len(l.text) < len(l.buffer) {
		l.buffer = append(l.buffer[:0], l.text...)
	}
	l.buffer, l.err = l.Encoding.Decode(l.buffer, l.raw[:whole])
	if l.err == nil {
		l.err = err
	}
	l.text, l.raw = l.buffer, append(l.raw[:0], l.raw[whole:]...)
}

// next returns a line without its ending, valid until the next call, or io.EOF.
func (l *lines) next() ([]byte, error) {
	l.number++
	csv, quoted, escaped := l.Format == CSV, false, false
	for i := 0; ; i++ {
		b := l.at(i)
		if csv {
			escapes := b == l.Escape && b != l.Quote
			escaped = escaped != (quoted && escapes)
			quoted = quoted != (b == l.Quote && !escaped)
			escaped = escaped && escapes
		}
		switch {
		case b > '\r' && b != '\\':
		case b == 0:
			return l.last(min(i, len(l.text)))
		case quoted:
			if b == '\n' && l.ending == "\n" || b == '\r' && l.ending != "\n" {
				l.number++
			}
		case b == '\r' || b == '\n':
			if err := l.checkEnding(i); err != nil {
				return nil, err
			}
			line := l.text[:i]
			l.text = l.text[i+len(l.ending):]
			return line, nil
		case b == '\\' && (!csv || i == 0):
			ends, err := l.endsData(i)
			if err != nil {
				return nil, err
			}
			if ends {
				_, err = io.Copy(io.Discard, l.in)
				l.err = cmp.Or(err, io.EOF)
				return l.last(i)
			}
			if !csv {
				i++
			}
		}
	}
}

// last returns the line that the input ends in, if it has anything in it.
func (l *lines) last(length int) ([]byte, error) {
	line := l.text[:length]
	l.text = nil
	if length == 0 || !errors.Is(l.err, io.EOF) {
		return nil, l.err
	}
	return line, nil
}

// checkEnding reads the line ending that starts at i.
func (l *lines) checkEnding(i int) error {
	found, name, escape := "\n", "newline", `\n`
	if l.text[i] == '\r' {
		found, name, escape = "\r", "carriage return", `\r`
		if l.ending != "\r" && l.ending != "\n" && l.at(i+1) == '\n' {
			found = "\r\n"
		}
	}
	if l.ending == "" {
		l.ending = found
	}
	if found == l.ending {
		return nil
	}
	err := badFormat("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escape, name)
	if l.Format == CSV {
		err = badFormat("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return err.WithDetail("The first line ends in %s, so every line must.", endingNames[l.ending])
}

var endingNames = map[string]string{"\n": "LF", "\r": "CR", "\r\n": "CRLF"}

// endsData reports whether the backslash at i starts the marker `\.`. In CSV, one that is followed by more is data.
func (l *lines) endsData(i int) (bool, error) {
	if l.at(i+1) != '.' {
		return false, nil
	}
	const corrupt, otherStyle = "end-of-copy marker corrupt", "end-of-copy marker does not match previous newline style"
	fault, after := "", l.at(i+2)
	if l.ending == "\r\n" {
		switch after {
		case '\r':
			after = l.at(i + 3)
		case '\n':
			fault = otherStyle
		}
	}
	if after != '\r' && after != '\n' {
		fault = corrupt
	}
	switch {
	case fault != "" && l.Format == CSV:
		return false, nil
	case fault != "":
		return false, badFormat("%s", fault)
	case l.ending != "" && after != l.ending[len(l.ending)-1]:
		return false, badFormat(otherStyle)
	}
	return true, nil
}
