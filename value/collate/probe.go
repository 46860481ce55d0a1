package collate

import "fmt"

// probes are the strings whose order the local library and a source must agree on. They catch another library, another
// locale and the known changes between releases; no sample can prove two orders the same.
var probes = []string{
	// Case, and where it ranks against what follows.
	"", "a", "A", "b", "B", "aa", "aA", "Aa", "AA", "ab", "aB", "Ab", "i", "I", "ı", "İ", "z", "Z",
	// Accents, composed and not, read forwards or backwards; ligatures.
	"e", "é", "e\u0301", "É", "è", "ê", "ë", "cote", "coté", "côte", "côté", "ä", "Ä", "å", "ae", "æ", "o", "ö", "ø",
	"oe", "œ", "u", "ü", "ue", "n", "ñ", "nz", "ss", "ß", "ẞ", "st", "ç", "č", "ł", "đ", "ð", "þ", "ő", "ș", "ş", "ơ",
	"fi", "ﬁ", "ａ",
	// Letters that some languages join, or move.
	"ch", "cz", "h", "ll", "lz", "dz", "dž", "ij", "y", "va", "wa", "vb", "wb",
	// Punctuation and symbols. glibc ignored them at first, until 2.28.
	" ", "!", `"`, "#", "$", "%", "&", "'", "(", "*", "+", ",", "-", ".", "/", ":", ";", "<", "=", "?", "@", "[", `\`,
	"^", "_", "`", "{", "|", "~", "\t", "\u00a0", "£", "€", "₹", "§", "©", "°", "–", "—", "…",
	" a", "a ", "a b", "a c", "a-b", "a-c", "a_b", "a.b", "-a", "_a", "a-", "a+", "a+a", "a-a", "1-1", "11", "1.1",
	// Quotation marks, which ICU 73 regrouped.
	"a'b", "a’a", "a‘c", "a\"b", "a“a", "a”c", "«",
	// Digits, which a collation may read as numbers.
	"0", "01", "1", "2", "9", "10", "-1", "a1", "a2", "a10", "1a", "²", "½", "٣", "１",
	// Other scripts.
	"α", "Α", "ά", "σ", "ς", "ω", "а", "А", "е", "ё", "ж", "и", "й", "і", "ї", "ґ", "я", "ա", "ა", "א", "ב", "ا", "أ",
	"ب", "ی", "ي", "क", "क्ष", "ক", "க", "ก", "เก", "ข", "ཀ", "ሀ", "あ", "ア", "ｱ", "か", "が", "ー", "가", "각", "ㄱ", "나",
	"一", "丁", "中", "国", "國", "李", "王", "阿", "㐀", "𠀀",
	// Pictures from successive editions of Unicode, each of which sorts last in a library that is older than it.
	"☃", "❤", "😀", "🙂", "🤔", "🤣", "🤩", "🥰", "🥱", "🥲", "🫠", "🫨",
	// Code points with no meaning.
	"\u0378", "\ue000", "\ufffd", "\U0010fffd",
}

// checkOrder verifies that a source's sorted probes are in order here too. It does not sort them itself, because the
// source was free to order ties either way.
func (c *Collator) checkOrder(sorted []string) *obstacle {
	for i := 1; i < len(sorted); i++ {
		if c.Compare([]byte(sorted[i-1]), []byte(sorted[i])) <= 0 {
			continue
		}
		library := "the C library"
		if c.icu != nil {
			library = "ICU"
		}
		return &obstacle{
			reason: fmt.Sprintf("The source sorts %q before %q, and %s on this host does not",
				sorted[i-1], sorted[i], library),
			remedy: fmt.Sprintf("Install the source's version of %s where pgsmj runs", library),
		}
	}
	return nil
}
