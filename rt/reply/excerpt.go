package reply

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

const (
	maxExcerptChars = 300
	// excerptScanChars is the length of the prefix that ExtractExcerpt searches.
	excerptScanChars = 12_000
)

var (
	// preamblePattern matches a sentence without content, such as a greeting, or a bare label or tag.
	preamblePattern = regexp.MustCompile(`(?i)^(?:` + strings.Join([]string{
		`(?:hi|hello|hey|greetings|dear|good (?:morning|afternoon|evening))(?:,? [\pL@-]+){0,3}`,
		`sure(?: thing)?|certainly|of course|ok(?:ay)?|alright|understood|got it`,
		`(?:thanks|thank you)(?:,? \pL+){0,2}(?:,? for [^:;,]*)?`,
		`(?:(?:that|this)(?: is|.s) an? |what an? )?(?:great|good|excellent|interesting|productive|strong) (?:question|point|topic|debate|discussion|critique)s?`,
		`(?:(?:sure|ok|okay|alright|certainly|now|first)[,!] )?(?:here(?: is| are|.s) (?:my|an?|the|some|what|how)|below (?:is|are)|let me|let.s (?:break|look|start|begin|think|dive|go through)` +
			`|I(?:.ll| will| need to|.m going to) (?:now |first )?(?:start|begin|look|read|check|review|analy[sz]e|examine|inspect|search|go through|address|respond))\b[^:;]*`,
		`I(?:.ve| have)? (?:now )?(?:read|reviewed|looked at) [^:;,]*|as an AI\b.*`,
		`(?:date|author|from|to|re|subject|round|reviewer|model): .{0,60}`,
		`.{0,20}(?:안녕하세요|안녕하십니까|반갑습니다).{0,20}|.{0,40}(?:감사합니다|감사드립니다)|.*(?:잘|흥미롭게) 들었습니다|좋은 질문.{0,6}|물론입니다|알겠습니다`,
		`.{0,40}(?:말씀드리|살펴보|설명하|설명해 ?드리|정리해 ?보|보여드리)(?:겠습니다|죠)`,
		`.{0,10}(?:こんにちは|こんばんは|大家好|你好|您好)|.{0,20}(?:ありがとうございます|よろしくお願いします)|承知しました|もちろんです|好的|(?:谢谢|感谢).{0,12}|以下(?:是|に|は).{0,30}`,
	}, "|") + `)[\s\pP\p{So}]*$|^\S+(?: \S+)?:$|^<[^<>]*>$`)

	inlineMarkupPattern = regexp.MustCompile("`+([^`]+)`+|!?\\[([^\\]]*)\\]\\([^)]*\\)|\\*\\*|~~|\\*([^\\s*](?:[^*]*[^\\s*])?)\\*\\B" +
		"|\\b__?([^\\s_](?:[^_]*[^\\s_])?)__?\\b|</?(?:b|i|em|strong|p|br|details|summary) ?/?>")
	// templateLinePattern matches a template line that a small model copies or invents, such as "ANN: <1 sentence>".
	templateLinePattern          = regexp.MustCompile(`(?m)^[> ]*[A-Z][A-Z\d ]*: <[^<>=\n]* [^<>=\n]*>$`)
	blockquotePattern            = regexp.MustCompile(`(?m)^(?:[ \t]*>)+`)
	periodBeforeLowercasePattern = regexp.MustCompile(`([a-z]{4})\. ([a-z])`)
	abbreviationPattern          = regexp.MustCompile(`(?:^|[\s(])(?:(?i:e\.g|i\.e|vs|cf|approx|fig|et al)|Mr|Mrs|Ms|Dr|Prof|U\.S)\.\s*$`)
)

// ExtractExcerpt returns the first two content sentences as plain text of at most 300 characters. It is the fallback for a
// missing position.
func ExtractExcerpt(sanitized string) string {
	sanitized = templateLinePattern.ReplaceAllLiteralString(truncateToRunes(sanitized, excerptScanChars), "")
	if excerpt := extractFirstSentences(sanitized); excerpt != "" {
		return excerpt
	}
	// Small models copy the prompt's blockquote prefix onto every line, which would leave the excerpt empty.
	return extractFirstSentences(blockquotePattern.ReplaceAllLiteralString(sanitized, ""))
}

func extractFirstSentences(sanitized string) string {
	var selected []string
	for paragraph := range iterateParagraphs(sanitized) {
		for _, sentence := range splitSentences(stripMarkup(paragraph)) {
			if !strings.ContainsFunc(sentence, unicode.IsLetter) || preamblePattern.MatchString(sentence) {
				continue
			}
			if selected = append(selected, terminateSentence(sentence)); len(selected) == 2 {
				return joinSentences(selected[0], selected[1])
			}
		}
	}
	if len(selected) == 1 {
		return Truncate(selected[0], maxExcerptChars)
	}
	// Fall back to a heading or a greeting.
	for line := range iterateUnquotedLines(sanitized) {
		if m, ok := parseLabel(line); ok && m.joinLines() == "" {
			continue
		}
		if text := stripMarkup(strings.Trim(line, "#| ")); hasWords(text) {
			return Truncate(text, maxExcerptChars)
		}
	}
	return ""
}

// iterateParagraphs yields the prose paragraphs of a reply. Each list item is one paragraph.
func iterateParagraphs(sanitized string) iter.Seq[string] {
	lines := slices.Collect(iterateUnquotedLines(sanitized))
	return func(yield func(string) bool) {
		for i := 0; i < len(lines); i++ {
			text, _ := cutBullet(lines[i])
			underlined := i+1 < len(lines) && strings.HasPrefix(lines[i+1], "===")
			if text == "" || underlined || layoutPattern.MatchString(text) {
				continue
			}
			if m, ok := parseLabel(text); ok {
				if text = m.joinLines(); m.label == voteLabel {
					continue
				}
			}
			end := i + 1
			for end < len(lines) && isContinuation(lines[end-1], lines[end]) {
				end++
			}
			if !yield(text + " " + strings.Join(lines[i+1:end], " ")) {
				return
			}
			i = end - 1
		}
	}
}

// stripMarkup removes inline markup and collapses whitespace.
func stripMarkup(text string) string {
	return strings.Join(strings.Fields(inlineMarkupPattern.ReplaceAllString(text, "$1$2$3$4")), " ")
}

// splitSentences splits text at Unicode sentence boundaries, except after an abbreviation or inside a quotation.
func splitSentences(text string) []string {
	text = strings.ReplaceAll(text, ".“", ". “")
	// UAX #29 treats a period before lowercase as an abbreviation, but a sentence may start with "main.go". Substituting "!" forces
	// a boundary.
	disambiguated := periodBeforeLowercasePattern.ReplaceAllString(text, "$1! $2")
	var result []string
	start, quoteCount := 0, 0
	for s := sentences.FromString(disambiguated); s.Next(); {
		part, rest := text[s.Start():s.End()], text[s.End():]
		for _, r := range part {
			if strings.ContainsRune(`"“”「」`, r) {
				quoteCount++
			}
		}
		// In Korean and Japanese a particle attaches to the closing quotation mark.
		next := decodeFirstRune(rest)
		hasParticle := strings.ContainsRune(`"”’」)`, decodeLastRune(part)) && unicode.In(next, unicode.Hangul, unicode.Hiragana)
		inQuotation := quoteCount%2 == 1 && s.End()-start < maxExcerptChars
		if rest == "" || !hasParticle && !inQuotation && !abbreviationPattern.MatchString(part) {
			result, start, quoteCount = append(result, strings.TrimSpace(text[start:s.End()])), s.End(), 0
		}
	}
	return result
}

func hasSentenceTerminator(text string) bool {
	return strings.ContainsRune(".!?…。！？", decodeLastRune(strings.TrimRight(text, `"'”’」)*_`)))
}

// terminateSentence appends a period to sentence if it has no terminator.
func terminateSentence(sentence string) string {
	if hasSentenceTerminator(sentence) {
		return sentence
	}
	sentence = strings.TrimRight(sentence, " :：;,，、")
	if unicode.In(decodeLastRune(sentence), unicode.Han, unicode.Hiragana, unicode.Katakana) {
		return sentence + "。"
	}
	return sentence + "."
}

// joinSentences joins first and second within maxExcerptChars. It drops second instead of truncating it, unless first is short.
func joinSentences(first, second string) string {
	joined := first + " " + second
	if strings.ContainsRune("。！？", decodeLastRune(first)) {
		joined = first + second
	}
	if utf8.RuneCountInString(joined) > maxExcerptChars && utf8.RuneCountInString(first) >= maxExcerptChars/4 {
		joined = first
	}
	return Truncate(joined, maxExcerptChars)
}
