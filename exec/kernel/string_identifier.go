package kernel

import (
	"bytes"
	"regexp"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(parseIdentifier, "parse_ident(text,bool)")
}

// identifier matches a quoted or a bare name, with the space around it.
var identifier = regexp.MustCompile(`^[ \t\n\r\f\v]*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))[ \t\n\r\f\v]*`)

func parseIdentifier(site *Site) (Kernel, error) {
	parts := newTextList()
	return binary(func(s []byte, strict int64) ([]byte, error) {
		rest, more := s, true
		for more {
			match := identifier.FindSubmatch(rest)
			if match == nil || match[1] != nil && bytes.HasPrefix(rest[len(bytes.TrimRight(match[0], " \t\n\r\f\v")):], []byte(`"`)) {
				break
			}
			parts.add(value.Datum{Bytes: appendASCIILower(bytes.ReplaceAll(match[1], []byte(`""`), []byte(`"`)), match[2])})
			rest, more = bytes.CutPrefix(rest[len(match[0]):], []byte("."))
		}
		array := site.Arena.Copy(parts.take())
		if more || strict != 0 && len(rest) > 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, s)
		}
		return array, nil
	})(site)
}
