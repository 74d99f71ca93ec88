// Package ranking ranks passages of earlier replies for a prompt, and extracts the search terms of a record.
package ranking

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Tokenize splits text into runs of letters and digits, in NFKC and case-folded. CJK runs become character bigrams, which need
// no dictionary and match a word regardless of its particle.
func Tokenize(text string) []string {
	var tokens []string
	for run, cjk := range iterateRuns(text) {
		if cjk {
			tokens = appendBigrams(tokens, run)
		} else {
			tokens = append(tokens, run)
		}
	}
	return tokens
}

// iterateRuns yields each normalized run of letters and digits, and whether it is CJK.
func iterateRuns(text string) iter.Seq2[string, bool] {
	text = norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text)))
	return func(yield func(string, bool) bool) {
		for word := range strings.FieldsFuncSeq(text, isSeparator) {
			for word != "" {
				run, rest, cjk := cutScript(word)
				if !yield(run, cjk) {
					return
				}
				word = rest
			}
		}
	}
}

func isSeparator(r rune) bool {
	// A variation selector is a Unicode mark, but it belongs to the preceding emoji.
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && (!unicode.IsMark(r) || unicode.Is(unicode.Variation_Selector, r))
}

func isCJK(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana))
}

// cutScript splits word at the first transition between CJK and other characters.
func cutScript(word string) (run, rest string, cjk bool) {
	for i, r := range word {
		if i == 0 {
			cjk = isCJK(r)
		} else if isCJK(r) != cjk {
			return word[:i], word[i:], cjk
		}
	}
	return word, "", cjk
}

// appendBigrams appends the overlapping bigrams of run to tokens, or run itself if it is one character.
func appendBigrams(tokens []string, run string) []string {
	first, second := 0, 0
	for i := range run {
		if second > 0 {
			tokens = append(tokens, run[first:i])
		}
		first, second = second, i
	}
	return append(tokens, run[first:])
}
