package collate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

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
	"☃", "❤", "😀", "🙂", "🤔", "🤣", "🤩", "🥰", "🥱", "🥲", "🫠", "🫨", "\U0001fae9", "\U0001faea",
	// Code points with no meaning.
	"\u0378", "\ue000", "\ufffd", "\U0010fffd",
}

// Probes returns the strings whose order makes a Fingerprint.
func Probes() []string { return slices.Clone(probes) }

// Fingerprint is a digest of the order in which a collation puts the probes. Two with one fingerprint are taken to sort alike.
type Fingerprint string

// FingerprintOf returns the fingerprint of a collation, given the dense rank of each probe under it, from 1.
func FingerprintOf(ranks []int) Fingerprint {
	return Fingerprint(fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, ranks))))
}

var bytewiseFingerprint = sync.OnceValue(new(Collator).fingerprint)

func (c *Collator) fingerprint() Fingerprint {
	compare := func(a, b string) int { return c.Compare([]byte(a), []byte(b)) }
	sorted := slices.SortedFunc(slices.Values(probes), compare)
	distinct := slices.CompactFunc(sorted, func(a, b string) bool { return compare(a, b) == 0 })
	ranks := make([]int, len(probes))
	for i, probe := range probes {
		below, _ := slices.BinarySearchFunc(distinct, probe, compare)
		ranks[i] = below + 1
	}
	return FingerprintOf(ranks)
}

// otherVersion says that the collator does not have a source's fingerprint.
func (c *Collator) otherVersion() *obstacle {
	library := "the C library"
	if c.icu != nil {
		library = "ICU"
	}
	return &obstacle{
		reason: fmt.Sprintf("The source sorts some text otherwise than %s on this host does", library),
		remedy: fmt.Sprintf("Install the source's version of %s where pgsmj runs", library),
	}
}
