// Package copyformat writes and reads the data of COPY in its three formats, exactly as PostgreSQL 17 does.
package copyformat

import (
	"cmp"
	"strings"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Format is the value of the FORMAT option.
type Format uint8

const (
	Text Format = iota
	CSV
	Binary
)

// Header is the value of the HEADER option.
type Header uint8

// With MatchHeader, the names in the first line must be the columns'.
const (
	NoHeader Header = iota
	AnyHeader
	MatchHeader
)

// Options is the layout of a COPY's data.
type Options struct {
	Format                   Format
	Header                   Header
	Delimiter, Quote, Escape byte
	Null                     string
	Default                  *string           // the marker for a column's default, if there is one
	Encoding                 *charset.Encoding // of the data, or in binary of the text inside its values
	Columns                  []Column
}

// Column is a column of the data, with the options that name it.
type Column struct {
	Name                                string
	Type                                *value.Type
	ForceQuote, ForceNotNull, ForceNull bool
	HasDefault                          bool
}

// Markers are the options that mark up the text formats, as written. Nil is an option that was not given.
type Markers struct {
	Delimiter, Quote, Escape, Null, Default *string
}

// SetMarkers fills in the markers of o, whose Format and Header are set. It refuses those that would make data ambiguous.
func (o *Options) SetMarkers(given Markers) error {
	delimiter, null, quote := "\t", `\N`, `"`
	if o.Format == CSV {
		delimiter, null = ",", ""
	}
	delimiter, null, quote = *cmp.Or(given.Delimiter, &delimiter), *cmp.Or(given.Null, &null), *cmp.Or(given.Quote, &quote)
	escape, marker := *cmp.Or(given.Escape, &quote), *cmp.Or(given.Default, new(""))
	csv, binary := o.Format == CSV, o.Format == Binary
	const syntax, unsupported, invalid = pgerr.SyntaxError, pgerr.FeatureNotSupported, pgerr.InvalidParameterValue
	for _, rule := range []struct {
		broken  bool
		code    pgerr.Code
		message string
	}{
		{binary && given.Delimiter != nil, syntax, "cannot specify DELIMITER in BINARY mode"},
		{binary && given.Null != nil, syntax, "cannot specify NULL in BINARY mode"},
		{binary && given.Default != nil, syntax, "cannot specify DEFAULT in BINARY mode"},
		{len(delimiter) != 1, unsupported, "COPY delimiter must be a single one-byte character"},
		{strings.ContainsAny(delimiter, "\r\n"), invalid, "COPY delimiter cannot be newline or carriage return"},
		{strings.ContainsAny(null, "\r\n"), invalid, "COPY null representation cannot use newline or carriage return"},
		{strings.ContainsAny(marker, "\r\n"), invalid, "COPY default representation cannot use newline or carriage return"},
		{!csv && strings.ContainsAny(delimiter, `\.abcdefghijklmnopqrstuvwxyz0123456789`), invalid,
			`COPY delimiter cannot be "` + delimiter + `"`},
		{binary && o.Header != NoHeader, unsupported, "cannot specify HEADER in BINARY mode"},
		{!csv && given.Quote != nil, unsupported, "COPY QUOTE requires CSV mode"},
		{len(quote) != 1, unsupported, "COPY quote must be a single one-byte character"},
		{csv && delimiter == quote, invalid, "COPY delimiter and quote must be different"},
		{!csv && given.Escape != nil, unsupported, "COPY ESCAPE requires CSV mode"},
		{len(escape) != 1, unsupported, "COPY escape must be a single one-byte character"},
		{strings.Contains(null, delimiter), invalid, "COPY delimiter character must not appear in the NULL specification"},
		{csv && strings.Contains(null, quote), invalid, "CSV quote character must not appear in the NULL specification"},
		{strings.Contains(marker, delimiter), unsupported, "COPY delimiter character must not appear in the DEFAULT specification"},
		{csv && strings.Contains(marker, quote), unsupported, "CSV quote character must not appear in the DEFAULT specification"},
		{given.Default != nil && marker == null, unsupported, "NULL specification and DEFAULT specification cannot be the same"},
	} {
		if rule.broken {
			return pgerr.New(rule.code, "%s", rule.message)
		}
	}
	o.Delimiter, o.Quote, o.Escape, o.Null, o.Default = delimiter[0], quote[0], escape[0], null, given.Default
	return nil
}

// The binary format is the signature, a word of flags, the length of a header extension and its bytes. Each row is a
// 2-byte count of fields, and each field's 4-byte length (-1 for NULL) and bytes. A count of -1 ends the data.
const signature = "PGCOPY\n\xFF\r\n\x00"

// The control characters that the text format writes as a backslash and a letter, and those letters.
const controls, controlLetters = "\b\f\n\r\t\v", "bfnrtv"
