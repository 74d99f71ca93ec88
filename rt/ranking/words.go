package ranking

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// Word is a searchable word and its occurrence count.
type Word struct {
	// Terms is identical for all inflections of the word: a stem, or the bigrams of a Korean word.
	Terms []string
	Count int
}

// maxTermChars limits the key size for long tokens such as hashes.
const maxTermChars = 40

var (
	// stopWords supplements Snowball's English stop words.
	stopWords = strings.Fields(`would could shall might must may let us ll ve re d m also use used using need whether
		instead vs versus isn aren doesn didn shouldn
		우리 저희 이 그 저 이것 그것 것 수 등 및 또는 그리고 하지만 대한 대해 위한 위해 어떻게 어떤 무엇 왜 언제 좀 더
		사용 여부 있다 있는 있을까 있을까요 좋을까 좋을까요`)
	// koreanSuffixes lists particles and forms of 하다 and 되다. Each precedes any element that is its suffix.
	koreanSuffixes = strings.Fields(`할까요 될까요 하나요 합니다 입니다 됩니다 인가요 해야 할까 할지 하다 한다 하는 하기 하고 하면 하자
		했다 된다 되는 에서 에도 에게 으로 부터 까지 보다 처럼 을 를 은 는 에 할`)
	// ambiguousParticles are also the last syllable of many nouns: 큐가 is "the queue", but 평가 is one word.
	ambiguousParticles = strings.Fields(`이 가 의 도 과 와 로 만`)
)

// ExtractWords returns the distinct words of text in order, without stop words. English and Korean suffixes are removed.
func ExtractWords(text string) []Word {
	var words []Word
	indexByTerms := map[string]int{}
	indexBySpelling := map[string]int{} // cache, because stemming is slow
	addWord := func(terms []string) int {
		if len(terms) == 0 {
			return -1
		}
		key := strings.Join(terms, " ")
		if _, ok := indexByTerms[key]; !ok {
			indexByTerms[key], words = len(words), append(words, Word{Terms: terms})
		}
		return indexByTerms[key]
	}
	countWord := func(word string, terms func(string) []string) {
		i, ok := indexBySpelling[word]
		if !ok {
			i = addWord(terms(word))
			indexBySpelling[word] = i
		}
		if i >= 0 {
			words[i].Count++
		}
	}
	for run, cjk := range iterateRuns(text) {
		switch first, _ := utf8.DecodeRuneInString(run); {
		case !cjk:
			countWord(run, stemTerms)
		case unicode.Is(unicode.Hangul, first):
			countWord(run, extractKoreanTerms)
		default: // Chinese and Japanese have no word delimiters.
			for _, bigram := range appendBigrams(nil, run) {
				countWord(bigram, func(string) []string { return []string{bigram} })
			}
		}
	}
	return words
}

func stemTerms(word string) []string {
	if english.IsStopWord(word) || slices.Contains(stopWords, word) {
		return nil
	}
	if utf8.RuneCountInString(word) > maxTermChars {
		return []string{string([]rune(word)[:maxTermChars])}
	}
	return []string{english.Stem(word, true)}
}

func extractKoreanTerms(word string) []string {
	if slices.Contains(ambiguousParticles, word) { // as after a Latin word: API가
		return nil
	}
	return stemBigrams(word)
}

func stemBigrams(word string) []string {
	if word == "" || slices.Contains(stopWords, word) {
		return nil
	}
	for _, suffix := range koreanSuffixes {
		// 역할 is a noun, and 결정할 a verb.
		if stem, ok := strings.CutSuffix(word, suffix); ok && (suffix != "할" || utf8.RuneCountInString(stem) != 1) {
			return stemBigrams(stem)
		}
	}
	for _, suffix := range ambiguousParticles {
		if stem, ok := strings.CutSuffix(word, suffix); ok && utf8.RuneCountInString(stem) == 1 {
			return []string{word, stem}
		} else if ok && stem != "" {
			return stemBigrams(stem)
		}
	}
	bigrams := appendBigrams(nil, word)
	return bigrams[:min(len(bigrams), maxTermChars)]
}

// SelectTopWords returns the earliest and most frequent words, with at most maxTerms terms in total.
func SelectTopWords(words []Word, maxTerms int) []Word {
	order := make([]int, len(words))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or((a+1)*words[b].Count-(b+1)*words[a].Count, a-b) })
	var picked []Word
	for _, i := range order {
		if maxTerms -= len(words[i].Terms); maxTerms < 0 {
			break
		}
		picked = append(picked, words[i])
	}
	return picked
}

// CountSharedWords returns the number of words that have at least half of their terms in others.
func CountSharedWords(words, others []Word) (shared int) {
	for _, word := range words {
		terms := 0
		for _, term := range word.Terms {
			if slices.ContainsFunc(others, func(other Word) bool { return slices.Contains(other.Terms, term) }) {
				terms++
			}
		}
		if 2*terms >= len(word.Terms) {
			shared++
		}
	}
	return shared
}
