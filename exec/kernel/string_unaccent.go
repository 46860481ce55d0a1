package kernel

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pgsmj/internal/base/value"
)

// unaccent gives what the extension of that name does with its standard rules. Most of those follow from Unicode's decompositions.

func init() {
	register(appendingAt(appendUnaccented), "unaccent(text)")
}

func appendUnaccented(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	rules, pace := unaccentRules(), pace{env: site.Env}
	for _, r := range string(args[0].Bytes[row]) {
		if err := pace.after(1); err != nil {
			return nil, err
		}
		if r < utf8.RuneSelf {
			dst = append(dst, byte(r))
		} else if plain, found := rules[r]; found {
			dst = append(dst, plain...)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, checkAllocation(int64(len(dst)))
}

// codeRanges lists the first and the last code point of each range.
type codeRanges [][2]rune

// define sets the rule for each code point that plain has one for.
func (ranges codeRanges) define(rules map[rune]string, plain func(character string) (string, bool)) {
	for _, ends := range ranges {
		for r := ends[0]; r <= ends[1]; r++ {
			if replacement, found := plain(string(r)); found {
				rules[r] = replacement
			}
		}
	}
}

var unaccentRules = sync.OnceValue(func() map[rune]string {
	rules := map[rune]string{}
	latinAndGreek.define(rules, baseLetter)
	compatibilityForms.define(rules, asciiForm)
	fractions.define(rules, func(fraction string) (string, bool) {
		plain, found := asciiForm(fraction)
		return " " + plain, found
	})
	accents.define(rules, func(string) (string, bool) { return "", true })
	for plain, characters := range lookalikes {
		for _, r := range characters {
			rules[r] = plain
		}
	}
	return rules
})

// baseLetter returns the plain letter that a composed one is made of. A character that is only another code for one does not count.
func baseLetter(character string) (string, bool) {
	base, _ := utf8.DecodeRuneInString(norm.NFD.String(character))
	isPlain := base < utf8.RuneSelf || base >= 'Α' && base <= 'ω'
	return string(base), isPlain && unicode.IsLetter(base) && norm.NFC.IsNormalString(character)
}

var slashes = strings.NewReplacer("\u2044", "/", "\u2215", "/")

func asciiForm(character string) (string, bool) {
	plain := slashes.Replace(norm.NFKD.String(character))
	return plain, utf8.RuneCountInString(plain) == len(plain)
}

var (
	latinAndGreek = codeRanges{{0xc0, 0x24f}, {0x386, 0x3ce}, {0x1e00, 0x1ffc}}
	fractions     = codeRanges{{0xbc, 0xbe}, {0x2150, 0x215f}, {0x2189, 0x2189}}
	accents       = codeRanges{{0x300, 0x362}, {0x20dd, 0x20e0}, {0x20e2, 0x20e4}}
)

// compatibilityForms are ligatures, Roman numerals, units, wide letters and the like. Superscripts and circled letters are not among them.
var compatibilityForms = codeRanges{
	{0x132, 0x133}, {0x17f, 0x17f}, {0x1c7, 0x1f3}, {0x2024, 0x2026}, {0x203c, 0x2049}, {0x2100, 0x210b},
	{0x210d, 0x211d}, {0x2121, 0x2121}, {0x2124, 0x2128}, {0x212c, 0x2149}, {0x2160, 0x217f}, {0x2215, 0x2215},
	{0x2474, 0x24b5}, {0x2a74, 0x2a76}, {0x3371, 0x3377}, {0x337a, 0x3394}, {0x3399, 0x339e}, {0x33a7, 0x33a7},
	{0x33a9, 0x33ae}, {0x33b0, 0x33d6}, {0x33d8, 0x33df}, {0xfb00, 0xfb06}, {0xfe10, 0xfe30}, {0xfe35, 0xfe48},
	{0xfe50, 0xfe6b}, {0xff01, 0xff5e}, {0x1f100, 0x1f129},
}

// lookalikes has, for each replacement, the characters that do not decompose to it.
var lookalikes = map[string]string{
	"!": "¡", "\"": "ʺ“”‟″〝〞", "'": "ʹʻʼʽˈ‘’‛′", "'n": "ŉ", "((": "⦅｟", "(C)": "©", "(P)": "℗", "(R)": "®", "))": "⦆｠",
	"*": "×⁎", "+": "˖", "+/-": "±", ",": "‚、︑﹑､", ",,": "„", "-": "\u00ad˗‐‑‒–—―−︱︲﹘", "->": "￫", ".": "。︒｡", "/": "÷",
	"0": "〇", ":": "ː", "<": "˂‹〈︿", "<-": "￩", "<<": "«≪《︽", ">": "˃›〉﹀", ">>": "»≫》︾", "?": "¿", "A": "Ⱥᴀ", "AA": "Ꜳ",
	"AE": "Æᴁ", "AO": "Ꜵ", "AU": "Ꜷ", "AV": "ꜸꜺ", "AY": "Ꜽ", "B": "ƁƂɃʙᴃ", "C": "ƇȻᴄꞒ", "CE": "₠", "Cr": "₢",
	"D": "ÐĐƉƊƋᴅᴆꝹ", "DZ": "Ǆ", "Dz": "ǅ", "E": "ƐɆᴇ", "F": "ƑꜰꝻ", "Fr.": "₣", "G": "ƓǤɢʛꞠ", "H": "ĦʜⱧꞪ", "I": "ƖƗɪᵻ",
	"J": "Ɉᴊ", "K": "ƘᴋⱩꝀꝂꝄꞢ", "L": "ĿŁȽʟᴌⱠⱢꝆꝈ", "L.": "₤", "LL": "Ỻ", "M": "ᴍⱮ", "N": "ŊƝɴꞐꞤ", "O": "ØᴏꝊꝌ", "OE": "Œɶ",
	"OI": "Ƣ", "OO": "Ꝏ", "P": "Ƥᴘ℘ⱣꝐꝒꝔ", "Pts": "₧", "Q": "ꝖꝘ", "R": "ɌʀⱤꝶꞦ", "Rs": "₹", "Rx": "℞", "S": "ⱾꜱꞨ",
	"SS": "ẞ", "T": "ŦƬƮȾᴛꞆ", "TH": "ÞꝤꝦ", "TL": "₺", "U": "Ʉᴜᵾ", "V": "ƲᴠỼꝞ", "VY": "Ꝡ", "W": "ᴡⱲ", "Y": "ƳɎʏỾ",
	"Z": "ƵȤᴢⱫⱿ", "[": "⁅〔〘〚︹﹝", "\\": "∖", "]": "⁆〕〙〛︺﹞", "^": "˄ˆ", "`": "ˋ", "a": "ᶏẚⱥ", "aa": "ꜳ", "ae": "æ",
	"ao": "ꜵ", "au": "ꜷ", "av": "ꜹꜻ", "ay": "ꜽ", "b": "ƀƃɓᵬᶀ", "c": "ƈȼɕꞓ", "d": "ðđƌȡɖɗᵭᶁᶑꝱꝺ", "db": "ȸ", "dz": "ǆʣʥ",
	"e": "ɇɛᶒᶓⱸ", "f": "ƒᵮᶂꝼ", "g": "ǥɠɡᶃꞡ", "h": "ħɦɧⱨ", "hv": "ƕ", "i": "ıɨᶖ", "j": "ȷɉɟʝ", "k": "ƙᶄⱪꝁꝃꝅꞣ",
	"l": "ŀłƚȴɫɬɭᶅⱡꝇꝉꝲ", "ll": "ỻ", "ls": "ʪ", "lz": "ʫ", "m": "ɱᵯᶆꝳ", "n": "ŋƞȵɲɳᵰᶇꝴꞑꞥ", "o": "øⱺꝋꝍ", "oe": "œ",
	"oi": "ƣ", "oo": "ꝏ", "p": "ƥᵱᵽᶈꝑꝓꝕ", "pH": "㏗", "q": "ĸʠꝗꝙ", "qp": "ȹ", "r": "ɍɼɽɾᵲᵳᶉꝵꞧ", "s": "ȿʂᵴᶊẜẝꞩ", "ss": "ß",
	"t": "ŧƫƭȶʈᵵⱦꝷꞇ", "th": "þᵺꝥꝧ", "ts": "ʦ", "u": "ʉᶙ", "ue": "ᵫ", "v": "ʋᶌỽⱱⱴꝟ", "vy": "ꝡ", "w": "ⱳ", "x": "ᶍℌ",
	"y": "ƴɏỿ", "z": "ƶȥɀʐʑᵶᶎⱬ", "|": "∣", "||": "‖∥", "~": "˜", "°C": "℃", "°F": "℉", "Е": "Ё", "е": "ё",
}
