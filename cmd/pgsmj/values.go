package main

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/source"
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

func parseBytes(text string, least, most int64) (int64, error) {
	size, err := parseSize(text)
	if err == nil && (size < least || size > most) {
		return 0, fmt.Errorf("%s is not between %s and %s", text, memory.Format(least), memory.Format(most))
	}
	return size, err
}

func parseCount(text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return 0, fmt.Errorf("%q is not a whole number of at least %d", text, least)
	}
	return n, nil
}

func parseConnections(text string) (int, error) {
	const most = 1 << 18 // PostgreSQL's own limit
	n, err := parseCount(text, 1)
	if n > most {
		return 0, fmt.Errorf("%s is more than a server can have", text)
	}
	return n, err
}

// parseDuration reads 30s, 10min or 1h30m. As with sizes, only 0 may go without a unit.
func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.NewReplacer("min", "m", " ", "").Replace(strings.ToLower(text)))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a time with a unit, such as 500ms, 30s, 10min or 2h", text)
	}
	return d, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not on or off", text)
}

// parseChoice returns the position of a word among some.
func parseChoice(text string, words ...string) (int, error) {
	at := slices.Index(words, strings.ToLower(text))
	if at < 0 {
		return 0, fmt.Errorf("%q is not one of %s", text, strings.Join(words, ", "))
	}
	return at, nil
}

func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("the name is empty")
	}
	return source.ExpandHome(text)
}

// parseAddress returns a host and a port, and whether only this machine can reach them.
func parseAddress(text string) (address string, loopback bool, err error) {
	host, port, splitErr := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		return "", false, fmt.Errorf("%q is not a host and a port, such as 127.0.0.1:6543", text)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // whatever the resolver would say
	}
	ip, _ := netip.ParseAddr(host) // A name is not taken for loopback.
	return net.JoinHostPort(host, port), ip.IsLoopback(), nil
}
