package value

import "encoding/hex"

// UUIDLength is the size of a uuid, in bytes.
const UUIDLength = 16

type uuidCodec struct{ verbatimBinary }

func (uuidCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	id, ok := parseUUID(text)
	if !ok {
		return syntaxError("uuid", text)
	}
	v.Bytes[row] = id
	return nil
}

// parseUUID reads eight groups of four digits. A hyphen may stand between two groups, and braces around them all.
func parseUUID(text []byte) ([]byte, bool) {
	const groupDigits = 4
	if last := len(text) - 1; last > 0 && text[0] == '{' && text[last] == '}' {
		text = text[1:last]
	}
	id := make([]byte, UUIDLength)
	for at := 0; at < UUIDLength; at += groupDigits / 2 {
		if at > 0 && len(text) > 0 && text[0] == '-' {
			text = text[1:]
		}
		if len(text) < groupDigits {
			return nil, false
		}
		if _, err := hex.Decode(id[at:], text[:groupDigits]); err != nil {
			return nil, false
		}
		text = text[groupDigits:]
	}
	return id, len(text) == 0
}

func (uuidCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != UUIDLength {
		return wrongByteCount(len(data), UUIDLength)
	}
	v.Bytes[row] = data
	return nil
}

func (uuidCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	id := v.Bytes[row]
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}
