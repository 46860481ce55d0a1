package kernel

import (
	"hash/crc32"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// The functions here say how alike two strings are, as the extensions fuzzystrmatch and pg_trgm do.

func init() {
	register(levenshtein, "levenshtein(text,text)", "levenshtein(text,text,int4,int4,int4)")
	register(ofSimilarity(func(similarity float32) float64 { return float64(similarity) }), "similarity(text,text)")
	register(ofSimilarity(func(similarity float32) float64 { return float64(1 - similarity) }), "<->(text,text)")
	register(isSimilar, "%(text,text)")
}

const maxLevenshteinLength = 255

// editCosts wrap around in 32 bits, as PostgreSQL's do.
type editCosts struct{ insertion, deletion, substitution int32 }

func levenshtein(site *Site) (Kernel, error) {
	var distances []int32
	pace := pace{env: site.Env}
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		from, to, costs := args[0].Bytes[row], args[1].Bytes[row], editCosts{1, 1, 1}
		if len(args) > 2 {
			costs = editCosts{int32(args[2].Ints[row]), int32(args[3].Ints[row]), int32(args[4].Ints[row])}
		}
		m, n := inCharacters.length(from), inCharacters.length(to)
		switch {
		case m == 0 || n == 0:
			out.Ints[row] = int64(int32(m)*costs.deletion + int32(n)*costs.insertion)
		case max(m, n) > maxLevenshteinLength:
			return pgerr.New(pgerr.InvalidParameterValue,
				"levenshtein argument exceeds maximum length of %d characters", maxLevenshteinLength)
		default:
			distances = slices.Grow(distances[:0], int(m)+1)[:m+1]
			out.Ints[row] = int64(costs.distance(string(from), string(to), distances))
		}
		return pace.after(int(m * n))
	}), nil
}

// distance keeps one row of the table: the cost of turning each prefix of from into the part of to that has been read.
func (c editCosts) distance(from, to string, row []int32) int32 {
	for i := range row {
		row[i] = int32(i) * c.deletion
	}
	for _, wanted := range to {
		diagonal, i := row[0], 0
		row[0] += c.insertion
		for _, had := range from {
			if had != wanted {
				diagonal += c.substitution
			}
			i++
			diagonal, row[i] = row[i], min(diagonal, row[i]+c.insertion, row[i-1]+c.deletion)
		}
	}
	return row[len(row)-1]
}

// trigramSet is the distinct runs of three characters in a text's words, in lower case. A word has two spaces before it and one after.
type trigramSet struct {
	onlyASCII bool // makes up words
	text      []byte
	trigrams  []uint32 // in order
}

// read replaces the set, unless the text is the same as the last, as a constant's is.
func (s *trigramSet) read(text []byte, pace *pace) error {
	if string(text) == string(s.text) {
		return nil
	}
	s.text, s.trigrams = append(s.text[:0], text...), s.trigrams[:0]
	window := [3]rune{' ', ' ', ' '}
	for _, r := range string(text) + " " {
		if err := pace.after(utf8.UTFMax); err != nil {
			return err
		}
		if s.isInWord(r) {
			window = [3]rune{window[1], window[2], unicode.ToLower(r)}
			s.trigrams = append(s.trigrams, trigramCode(window))
		} else if window[2] != ' ' {
			s.trigrams = append(s.trigrams, trigramCode([3]rune{window[1], window[2], ' '}))
			window = [3]rune{' ', ' ', ' '}
		}
	}
	slices.Sort(s.trigrams)
	s.trigrams = slices.Compact(s.trigrams)
	return nil
}

func (s *trigramSet) isInWord(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return !s.onlyASCII && unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

// trigramCode packs a trigram in three bytes. One that is longer is hashed with PostgreSQL's old checksum, so that the same ones collide.
func trigramCode(trigram [3]rune) uint32 {
	if max(trigram[0], trigram[1], trigram[2]) < utf8.RuneSelf {
		return uint32(trigram[0] | trigram[1]<<8 | trigram[2]<<16)
	}
	sum := ^uint32(0)
	for _, b := range []byte(string(trigram[:])) {
		sum = crc32.IEEETable[byte(sum>>24)^b] ^ sum<<8
	}
	return ^sum & (1<<24 - 1)
}

// similarities returns a function for the share of two texts' trigrams that both have.
func similarities(site *Site) func(a, b []byte) (float32, error) {
	onlyASCII := site.DefaultCollation == nil || site.DefaultCollation.Classifier().ASCII
	left, right, pace := trigramSet{onlyASCII: onlyASCII}, trigramSet{onlyASCII: onlyASCII}, pace{env: site.Env}
	return func(a, b []byte) (float32, error) {
		if err := left.read(a, &pace); err != nil {
			return 0, err
		}
		if err := right.read(b, &pace); err != nil {
			return 0, err
		}
		shared := 0
		for _, trigram := range left.trigrams {
			if _, found := slices.BinarySearch(right.trigrams, trigram); found {
				shared++
			}
		}
		return float32(shared) / float32(max(1, len(left.trigrams)+len(right.trigrams)-shared)), nil
	}
}

func ofSimilarity(result func(similarity float32) float64) Factory {
	return func(site *Site) (Kernel, error) {
		similarityOf := similarities(site)
		return binary(func(a, b []byte) (float64, error) {
			similarity, err := similarityOf(a, b)
			return result(similarity), err
		})(site)
	}
}

func isSimilar(site *Site) (Kernel, error) {
	threshold, err := similarityThreshold(site.Session)
	if err != nil {
		return nil, err
	}
	similarityOf := similarities(site)
	return binary(func(a, b []byte) (int64, error) {
		similarity, err := similarityOf(a, b)
		return value.Truth(float64(similarity) >= threshold), err
	})(site)
}

func similarityThreshold(session Session) (float64, error) {
	const name, byDefault = "pg_trgm.similarity_threshold", 0.3
	if session.Setting == nil {
		return byDefault, nil
	}
	text, _ := session.Setting(name)
	if text == "" {
		return byDefault, nil
	}
	threshold, err := strconv.ParseFloat(text, 64)
	if err != nil || !(threshold >= 0 && threshold <= 1) {
		return 0, pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, text).
			WithHint("It must be a number from 0 to 1.")
	}
	return threshold, nil
}
