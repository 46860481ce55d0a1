package mysql

import (
	"database/sql/driver"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source/adapter"
)

// maxGrouped is how many characters GROUP BY is sure to compare, given the session's max_sort_length.
const maxGrouped = 255

func inUnicode(text string) string { return "CONVERT(" + text + " USING utf8mb4)" }

func bytesOf(text string) string { return "CAST(" + inUnicode(text) + " AS BINARY)" }

func digestOf(text string) string { return "SHA2(" + text + ", 256)" }

func asText(c adapter.Column, kind string, length int, declaration string, isComputed bool) adapter.Column {
	name := c.Operand
	c.Type, c.Decode, c.Fidelity = value.Text, decodeText(0), adapter.Coarse
	c.Bytes, c.GroupBy = bytesOf(name), digestOf(inUnicode(name))
	collation := declaration[strings.LastIndexByte(declaration, ' ')+1:]
	charset, _, hasCollation := strings.Cut(collation, "_")
	// A computed value's collation may rank no higher than a literal's, and then neither gives way. Naming the column's own
	// settles that, and keeps its index.
	if isComputed && hasCollation {
		c.Collate = func(literal string) string {
			return "CONVERT(" + literal + " USING " + charset + ") COLLATE " + adapter.QuoteName(collation)
		}
	}
	// Comparing with a character that the column's own set lacks is an error, and converting the column loses its index.
	if charset != "utf8mb4" {
		c.WideOperand = inUnicode(name)
	}
	// This collation ignores only trailing spaces. Unlike a binary string, it keeps the groups of a long varchar in memory.
	unpadded := inUnicode(name) + " COLLATE utf8mb4_bin"
	switch kind {
	case "char":
		if length > 0 {
			c.Type, c.Typmod, c.Decode = value.Bpchar, int32(length)+typmodHeader, decodeText(length)
			c.Bytes, c.GroupBy, c.KeyKind = bytesOf("RTRIM("+name+")"), "RTRIM("+unpadded+")", declaration
		}
	case "varchar":
		if length > 0 {
			c.Type, c.Typmod, c.KeyKind = value.Varchar, int32(length)+typmodHeader, collation
		}
		if length <= maxGrouped {
			c.GroupBy = unpadded + ", CHAR_LENGTH(" + name + ")"
		}
	case "tinytext", "text", "mediumtext", "longtext":
	default: // An enum, a set or an address would read a literal as one of its own.
		c.Operand, c.WideOperand, c.Collate = inUnicode(name), "", nil
	}
	if kind == "enum" {
		c = withLabels(c, name, labelsOf(declaration, charset))
	}
	return c
}

// decodeText returns the Decode for text of a fixed length, whose padding MySQL removes, or with 0 for any text.
func decodeText(length int) func(adapter.Cell, driver.Value) bool {
	return func(to adapter.Cell, raw driver.Value) bool {
		text, is := raw.([]byte)
		if length == 0 {
			return is && to.SetText(text, 0)
		}
		return is && to.SetText(text, max(0, length-utf8.RuneCount(text)))
	}
}
