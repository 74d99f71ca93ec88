package reply

import (
	"bytes"
	"regexp"
	"strings"
)

type tagPair struct{ open, close string }

// templateTags are the delimiters of reasoning that are not XML elements.
var templateTags = []tagPair{
	{"[think]", "[/think]"},
	{"[thinking]", "[/thinking]"},
	{"◁think▷", "◁/think▷"},
	{"<|think|>", "<|/think|>"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|start_thinking|>", "<|end_thinking|>"},
	{"<|inner_prefix|>", "<|inner_suffix|>"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis<|message|>", "<|channel|>final<|message|>"},
}

// maxContextBytes bounds the length of a tag, and the text beside it that is examined.
const maxContextBytes = 200

var (
	// elementTagPattern matches a reasoning element's tag, with any vendor prefix and attributes.
	elementTagPattern        = regexp.MustCompile(`(?i)^<(/?)(?:[a-z\d]+[:_])?(think|thinking|thoughts?|reasoning|reflection|scratchpad|monologue)(?: \w+=[^<>\n]*| )?>`)
	partialElementTagPattern = regexp.MustCompile(`^<(?:[a-zA-Z][\w:]{0,30})?$`)

	// These patterns match the text adjacent to a tag that is mentioned in prose.
	sentenceBeforePattern  = regexp.MustCompile(`(?:[^\s.!?。]|^\s*\d+\.) *$`)
	sentenceAfterPattern   = regexp.MustCompile(`^(?:[.,;:)…/*"'”’]| \p{Ll}| ?[\p{Hangul}\p{Han}\p{Hiragana}\p{Katakana}])`)
	nounAfterPattern       = regexp.MustCompile(`^(?: (?:tag|block|token|section|element)s?\b| ?(?:태그|블록|标签|タグ)|[은는을를가] )`)
	lowerCaseAfterPattern  = regexp.MustCompile(`^ \p{Ll}`)
	delimiterBeforePattern = regexp.MustCompile(`[ "'“‘(/*]$`)
)

// reasoningTag is an opening or closing tag at text[start:end]. The tags of one pair have the same name.
type reasoningTag struct {
	name       string
	isClosing  bool
	start, end int
}

// reasoningFilter holds the state of stripReasoning.
type reasoningFilter struct {
	text   string
	output []byte
	// nextClosingTags caches the next closing tag of each name, which keeps the search linear.
	nextClosingTags map[string]reasoningTag
	// hasKeptOpeningTag is set once an opening tag has been kept as text.
	hasKeptOpeningTag bool
}

// stripReasoning removes the reasoning blocks from text. An unclosed block extends to the end of text. An unmatched closing tag
// ends a block that the chat template opened. A tag that is mentioned in prose is retained.
func stripReasoning(text string) string {
	var (
		f             = reasoningFilter{text: text, output: make([]byte, 0, len(text)), nextClosingTags: make(map[string]reasoningTag)}
		fence         codeFence
		lineStart     = true // the output has only whitespace on this line
		isOutputBlank = true // the entire output is whitespace
		literalEnd    int    // text before this offset is code or a quotation
	)
	for i := 0; i < len(text); {
		rest := text[i:]
		if i >= literalEnd && lineStart && !isBlank(rest[0]) {
			if row, _, _ := strings.Cut(rest[:min(len(rest), maxContextBytes)], "\n"); fence.consumeLine(row) || isQuoted(row) {
				literalEnd = i + measureLine(rest)
			} else if isPartialOpeningTag(rest) {
				break
			}
		}
		if i >= literalEnd {
			switch tag, ok := parseTag(text, i); {
			case rest[0] == '`':
				literalEnd = i + measureCodeSpan(rest)
			case !ok:
			case tag.isClosing && !f.isClosingMention(tag):
				f.output, lineStart, isOutputBlank, i = f.output[:0], true, true, tag.end
				continue
			case !tag.isClosing && !f.isOpeningMention(tag, isOutputBlank):
				i = f.findClosingTag(tag).end
				continue
			default:
				f.hasKeptOpeningTag = f.hasKeptOpeningTag || !tag.isClosing
			}
		}
		f.output = append(f.output, rest[0])
		lineStart = rest[0] == '\n' || lineStart && isBlank(rest[0])
		isOutputBlank = isOutputBlank && lineStart
		i++
	}
	return string(f.output)
}

// parseTag returns the reasoning tag at offset start of text, if any.
func parseTag(text string, start int) (reasoningTag, bool) {
	if first := text[start]; first != '<' && first != '[' && first != "◁"[0] {
		return reasoningTag{}, false
	}
	text = text[start:min(len(text), start+maxContextBytes)]
	if submatches := elementTagPattern.FindStringSubmatch(text); submatches != nil {
		return reasoningTag{strings.ToLower(submatches[2]), submatches[1] != "", start, start + len(submatches[0])}, true
	}
	for _, pair := range templateTags {
		for _, tag := range []string{pair.open, pair.close} {
			if hasPrefixFold(text, tag) {
				return reasoningTag{pair.open, tag == pair.close, start, start + len(tag)}, true
			}
		}
	}
	return reasoningTag{}, false
}

// isPartialOpeningTag reports whether text is a proper prefix of an opening tag, as in an incomplete stream.
func isPartialOpeningTag(text string) bool {
	for _, pair := range templateTags {
		if len(text) < len(pair.open) && hasPrefixFold(pair.open, text) {
			return true
		}
	}
	return len(text) < maxContextBytes && partialElementTagPattern.MatchString(text)
}

// findClosingTag returns the tag that closes open. If there is none, it returns
// an empty tag at the end of the text, whose isClosing field is false.
func (f *reasoningFilter) findClosingTag(open reasoningTag) reasoningTag {
	if cached := f.nextClosingTags[open.name]; cached.start >= open.end {
		return cached
	}
	closer := reasoningTag{start: len(f.text), end: len(f.text)}
	for i := open.end; i < len(f.text); i++ {
		tag, ok := parseTag(f.text, i)
		if ok && tag.isClosing && tag.name == open.name && (f.text[i-1] != '`' || !strings.HasPrefix(f.text[tag.end:], "`")) {
			closer = tag
			break
		}
	}
	f.nextClosingTags[open.name] = closer
	return closer
}

// getContext returns the kept text before tag on its line, and the text after tag.
func (f *reasoningFilter) getContext(tag reasoningTag) (before, after string) {
	keptText := f.output[max(0, len(f.output)-maxContextBytes):]
	return string(keptText[bytes.LastIndexByte(keptText, '\n')+1:]), f.text[tag.end:min(len(f.text), tag.end+maxContextBytes)]
}

// isOpeningMention reports whether an opening tag is a word of a sentence, as
// in "- <think> blocks leak". first is true when no text precedes the tag.
func (f *reasoningFilter) isOpeningMention(tag reasoningTag, first bool) bool {
	before, after := f.getContext(tag)
	closer := f.findClosingTag(tag)
	_, afterCloser := f.getContext(closer)
	endsInSentence := !closer.isClosing || f.text[closer.start-1] != '\n' && sentenceAfterPattern.MatchString(afterCloser)
	switch {
	case first:
		return nounAfterPattern.MatchString(after) && endsInSentence
	case sentenceBeforePattern.MatchString(before):
		return endsInSentence || delimiterBeforePattern.MatchString(before) && sentenceAfterPattern.MatchString(after)
	}
	return endsInSentence && (nounAfterPattern.MatchString(after) || lowerCaseAfterPattern.MatchString(after))
}

// isClosingMention reports whether a closing tag that has no block to close is a word of a sentence.
func (f *reasoningFilter) isClosingMention(tag reasoningTag) bool {
	before, after := f.getContext(tag)
	if !sentenceBeforePattern.MatchString(before) {
		return nounAfterPattern.MatchString(after) || before != "" && f.hasKeptOpeningTag
	}
	inList := bulletPattern.MatchString(strings.TrimLeft(before, " \t"))
	return f.hasKeptOpeningTag || delimiterBeforePattern.MatchString(before) && (inList || after == "" || sentenceAfterPattern.MatchString(after))
}

// measureCodeSpan returns the length of the code span at the start of text, or of its opening backticks if it is not closed
// within the line or 500 bytes.
func measureCodeSpan(text string) int {
	body := strings.TrimLeft(text, "`")
	backticks := text[:len(text)-len(body)]
	body = body[:min(len(body), 500)]
	if end := strings.Index(body[:measureLine(body)], backticks); end >= 0 {
		return end + 2*len(backticks)
	}
	return len(backticks)
}

func measureLine(text string) int {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return end
	}
	return len(text)
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
