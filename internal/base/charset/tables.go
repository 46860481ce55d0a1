package charset

import (
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"

	"pgsmj/internal/base/pgerr"
)

// x/text has the web's versions of these encodings. The amendments below turn them into PostgreSQL's.

// amendment corrects the characters that x/text gives to codes.
type amendment func(characters []rune)

// byName holds the encodings under each of their names, in lower case and without punctuation.
var byName = map[string]*Encoding{}

func init() {
	for _, s := range []struct {
		names string
		base  *charmap.Charmap
		amend amendment
	}{
		{"LATIN1 iso88591", charmap.ISO8859_1, controls},
		{"LATIN2 iso88592", charmap.ISO8859_2, controls},
		{"LATIN3 iso88593", charmap.ISO8859_3, controls},
		{"LATIN4 iso88594", charmap.ISO8859_4, controls},
		{"LATIN5 iso88599", charmap.ISO8859_9, controls},
		{"LATIN6 iso885910", charmap.ISO8859_10, controls},
		{"LATIN7 iso885913", charmap.ISO8859_13, controls},
		{"LATIN8 iso885914", charmap.ISO8859_14, controls},
		{"LATIN9 iso885915", charmap.ISO8859_15, controls},
		{"LATIN10 iso885916", charmap.ISO8859_16, controls},
		{"ISO_8859_5", charmap.ISO8859_5, controls},
		{"ISO_8859_6", charmap.ISO8859_6, controls},
		{"ISO_8859_7", charmap.ISO8859_7, controls},
		{"ISO_8859_8", charmap.ISO8859_8, controls},
		{"KOI8R koi8", charmap.KOI8R, nil},
		{"KOI8U", charmap.KOI8U, func(c []rune) { c[0xAE], c[0xBE] = '╝', '╬' }},
		{"WIN866 windows866 alt", charmap.CodePage866, nil},
		{"WIN874 windows874", charmap.Windows874, nil},
		{"WIN1250 windows1250", charmap.Windows1250, nil},
		{"WIN1251 windows1251 win", charmap.Windows1251, nil},
		{"WIN1252 windows1252", charmap.Windows1252, nil},
		{"WIN1253 windows1253", charmap.Windows1253, nil},
		{"WIN1254 windows1254", charmap.Windows1254, nil},
		{"WIN1255 windows1255", charmap.Windows1255, func(c []rune) { c[0xCA] = 0 }},
		{"WIN1256 windows1256", charmap.Windows1256, nil},
		{"WIN1257 windows1257", charmap.Windows1257, nil},
		{"WIN1258 windows1258 abc tcvn tcvn5712 vscii", charmap.Windows1258, nil},
	} {
		e := new(Encoding)
		e.define(s.names, func() *table { return e.newTable(s.base, s.amend) })
	}

	isHigh := func(b byte) bool { return b >= utf8.RuneSelf }
	anyPair := func(first, second byte) bool { return second != 0 && (first != 0x8D || second != ' ') }
	gbk := &Encoding{isLead: isHigh, isPair: anyPair}
	gbk.define("GBK win936 windows936", func() *table {
		t := gbk.newTable(simplifiedchinese.GBK, amendGBK)
		t.codes['€'] = 0x80 // which is written, but never read
		return t
	})
	uhc := &Encoding{isLead: isHigh, isPair: anyPair}
	uhc.define("UHC win949 windows949", func() *table { return uhc.newTable(korean.EUCKR, amendUHC) })
	eucKR := &Encoding{isLead: isHigh, isPair: func(a, b byte) bool { return min(a, b) >= 0xA1 && max(a, b) <= 0xFE }}
	eucKR.define("EUC_KR", func() *table { return eucKR.newTable(korean.EUCKR, amendKorean) })
	sjis := &Encoding{isLead: func(b byte) bool { return isHigh(b) && (b < 0xA1 || b > 0xDF) }, isPair: isShiftJISPair}
	sjis.define("SJIS shiftjis mskanji win932 windows932", func() *table {
		return amendShiftJIS(sjis.newTable(japanese.ShiftJIS, nil))
	})
}

func (e *Encoding) define(names string, build func() *table) {
	e.name, _, _ = strings.Cut(names, " ")
	e.table = sync.OnceValue(build)
	for name := range strings.FieldsSeq(names) {
		byName[plain(name)] = e
	}
}

// newTable gives a character that has several codes the lowest of them.
func (e *Encoding) newTable(base encoding.Encoding, amend amendment) *table {
	t := &table{characters: make([]rune, 1<<8), codes: map[rune]uint16{}}
	if e.isLead != nil {
		t.characters = make([]rune, 1<<16)
	}
	decoder := base.NewDecoder()
	for code := utf8.RuneSelf; code < len(t.characters); code++ {
		encoded := []byte{byte(code >> 8), byte(code)}
		if encoded[0] == 0 {
			encoded = encoded[1:]
		}
		if e.Width(encoded[0]) != len(encoded) || len(encoded) == 2 && !e.isPair(encoded[0], encoded[1]) {
			continue
		}
		decoded, _ := decoder.Bytes(encoded) // what it cannot decode becomes RuneError
		if r, size := utf8.DecodeRune(decoded); r != utf8.RuneError && size == len(decoded) {
			t.characters[code] = r
		}
	}
	if amend != nil {
		amend(t.characters)
	}
	for code, r := range t.characters {
		if r != 0 && t.codes[r] == 0 {
			t.codes[r] = uint16(code)
		}
	}
	return t
}

// controls adds the C1 control characters.
func controls(c []rune) {
	for code := rune(0x80); code < 0xA0; code++ {
		c[code] = code
	}
}

// amendGBK takes out what GB 18030 added.
func amendGBK(c []rune) {
	c[0xA2E3], c[0xA3A0], c[0xA8BF] = 0, 0, 0
	clear(c[0xA989:0xA996])
	clear(c[0xFE50:])
}

func amendKorean(c []rune) { c[0xA2E8] = '㉾' }

// amendUHC also puts the two rows of user-defined characters in the private use area.
func amendUHC(c []rune) {
	amendKorean(c)
	const row = 94
	for i := range rune(row) {
		c[0xC9A1+i], c[0xFEA1+i] = 0xE000+i, 0xE000+row+i
	}
}

func isShiftJISPair(first, second byte) bool {
	return (0x81 <= first && first <= 0x9F || 0xE0 <= first && first <= 0xFC) && 0x40 <= second && second <= 0xFC && second != 0x7F
}

// amendShiftJIS prefers IBM's codes to NEC's for the same character, and lets some characters pass for their look-alikes.
func amendShiftJIS(t *table) *table {
	for code := 0xFA40; code < len(t.characters); code++ {
		r := t.characters[code]
		if row := t.codes[r] >> 8; row == 0x87 || row == 0xED || row == 0xEE {
			t.codes[r] = uint16(code)
		}
	}
	for r, code := range map[rune]uint16{
		'¢': 0x8191, '£': 0x8192, '¥': '\\', '¬': 0x81CA, '‖': 0x8161, '‾': '~', '−': 0x817C, '〜': 0x8160,
	} {
		t.codes[r] = code
	}
	return t
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// Lookup finds an encoding by any of PostgreSQL's names for it. proper is the usual one, and is empty if there is no such
// encoding. SQL_ASCII stands for no conversion, and so is UTF-8.
func Lookup(name string) (e *Encoding, proper string, err error) {
	key := plain(name)
	switch key {
	case "utf8", "unicode":
		return nil, "UTF8", nil
	case "sqlascii":
		return nil, "SQL_ASCII", nil
	case "big5", "win950", "windows950", "euccn", "eucjp", "eucjis2004", "euctw", "gb18030", "johab", "muleinternal",
		"shiftjis2004":
		return nil, "", pgerr.Unsupported("the encoding %s", name).WithHint("Use UTF8.")
	}
	e = byName[key]
	if e == nil {
		return nil, "", nil
	}
	return e, e.name, nil
}
