package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxSize is beyond any machine, and leaves arithmetic on a size room not to overflow.
const maxSize = 1 << 60

var sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(?:i?b)?|b)$`)

// parseSize reads 512MB, 64MiB or 1.5g. Every unit is a power of 1024, as in PostgreSQL. Only 0 may go without one,
// since a bare 512 might mean bytes or megabytes.
func parseSize(text string) (int64, error) {
	if text == "0" {
		return 0, nil
	}
	match := sizePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size with a unit, such as 512MB or 1.5GB", text)
	}
	size, err := strconv.ParseFloat(match[1], 64)
	if prefix := match[2]; prefix != "" {
		size = math.Ldexp(size, 10*(strings.Index("kmgt", prefix)+1))
	}
	if err != nil || size > maxSize {
		return 0, fmt.Errorf("%s is too large", text)
	}
	return int64(math.Ceil(size)), nil
}
