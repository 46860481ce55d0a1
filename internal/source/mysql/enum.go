package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgsmj/internal/source/adapter"
)

var (
	quotedLabel  = regexp.MustCompile(`(?s)'((?:[^'\\]|''|\\.)*)'`)
	labelEscapes = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\Z`, "\x1a")
)

// lossyCharsets have characters that information_schema lacks, and shows as question marks.
var lossyCharsets = []string{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary"}

// labelsOf returns an enum's labels, or nil if they cannot be told from its declaration, or from each other.
func labelsOf(declaration, charset string) (labels []string) {
	for _, quoted := range quotedLabel.FindAllStringSubmatch(declaration, -1) {
		labels = append(labels, labelEscapes.Replace(quoted[1]))
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(labels)))
	mayBeLost := strings.Contains(declaration, "?") && slices.Contains(lossyCharsets, charset) || strings.Contains(declaration, "x'") && charset == "binary"
	if mayBeLost || len(distinct) < len(labels) {
		return nil
	}
	return labels
}

// withLabels gives an enum its order. MySQL numbers the labels from 1, and stores an invalid one as 0, which reads as empty.
func withLabels(c adapter.Column, name string, labels []string) adapter.Column {
	if empty := slices.Index(labels, ""); empty >= 0 {
		c.Labels, c.Position = labels, fmt.Sprintf("IF(%[1]s + 0 = 0, %[2]d, %[1]s - 1)", name, empty)
	} else if labels != nil {
		c.Labels, c.Position = append([]string{""}, labels...), name
	}
	return c
}
