package reply

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Citation is a reference to lines of a file, as written. StartLine and EndLine are
// equal for one line, and span a list of lines. It is not validated: Path may be outside the project.
type Citation struct {
	Path               string
	StartLine, EndLine int
	Quote              string
}

const (
	urlPattern = `[a-zA-Z][a-zA-Z+]*://[^\s<>()\]"` + "`" + `]*`
	// Directories such as [id] and (auth) are part of a path; other brackets terminate it.
	pathPattern = `(?:[\pL\pN_.@+~$/\\-]|/\[[\w.\[\]]+\]|/\(\w+\))+`
	// maxQuoteBytes limits the search for a quotation's matching delimiter.
	maxQuoteBytes = 1000
)

var (
	citationPattern   = regexp.MustCompile(urlPattern + `|(` + pathPattern + `)(?::L?|#L|#page=|,? (?:page |pp?\. ?))(\d{1,9})(?:[:C]\d+)?(?:(?:[-–—~]|\.\.)L?(\d{1,9})(?:C\d+)?)?`)
	lineNumberPattern = regexp.MustCompile(`[:#]L?\d|(?:pdf|docx)(?:#page=|,? p)`)
	// pagedFilePattern matches the names of the files that can be cited by page, as in "rfc.pdf, page 3".
	pagedFilePattern = regexp.MustCompile(`\.(?:pdf|docx)$`)
	fileNamePattern  = regexp.MustCompile(`\.[a-zA-Z][\w+-]*$|^(?:[A-Z][a-z]+file|LICENSE|README|CHANGELOG|CODEOWNERS|NOTICE|BUILD)$`)
	hostNamePattern  = regexp.MustCompile(`(?i)^[\w.@-]+\.(?:com|org|net|io|dev|ai|co|app|cloud|edu|gov|local|localhost|internal|lan|svc|corp|example|test|kr|jp|cn|uk|de|eu)(?:/|$)`)
	// pathPrefixPattern matches CJK text or an ellipsis that precedes a path without a space.
	pathPrefixPattern = regexp.MustCompile(`^(?:[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+\.?|\.{3,}|-+|_)([a-zA-Z].*[./].*)`)
	// closingMarkupPattern matches the markup after a citation, including a link target.
	closingMarkupPattern = regexp.MustCompile("^[`*_]*(?:\\]\\([^()\\s]*\\)|[)\\]])?[`*_]*")
	quoteOpenerPattern   = regexp.MustCompile(`^(?:\s*[:：—–→-]?\s*|,? (?:which )?(?:says|reads|states|contains):? |(?:의|에는?|에서) )` +
		`(?:[(*_]{0,2}["“„«»‘‚‹「『＂]|[(]?'|\x60)`)
	precedingQuotePattern = regexp.MustCompile(`(?:^|\s)(?:"([^"]+)"|'([^']+)'|[“„«‘「]([^“”„«»‘「」]+)[”“»’」]) \(\x60?$`)
	// nextLineRangePattern matches one more entry of a list of lines, such as ",99" or " and 5-7". Group 1 is its separator.
	nextLineRangePattern = regexp.MustCompile(`^(, ?|,? and | & )L?(\d{1,9})(?:[-–]L?(\d{1,9}))?`)
	followingWordPattern = regexp.MustCompile(`^ ?[\pL%]`)
	// spacedPathPrefixPattern matches the start of a path with spaces, from the backtick or quotation mark that opens it.
	spacedPathPrefixPattern = regexp.MustCompile(`(?:^|[\s(*\[])(?:\x60((?:[\pL\pN_.@+()/-]+ ){1,8})|"([\pL\pN_.-]+/(?:[\pL\pN_.@+()/-]+ ){1,8}))$`)
)

// closingMarks maps an opening quotation mark to the marks that can close it.
var closingMarks = map[rune]string{
	'“': "”", '„': "“”\"", '«': "»", '»': "«", '‹': "›", '「': "」", '『': "』", '＂': "＂", '\'': "'", '‘': "’", '‚': "‘’",
}

// ParseCitations returns the distinct path:line references outside quoted and fenced lines, each with its adjacent quotation.
func ParseCitations(sanitized string) []Citation {
	var citations []Citation
	hasQuote := make(map[Citation]bool)
	for line := range iterateUnquotedLines(sanitized) {
		for _, c := range findCitationSpans(line) {
			citations = append(citations, c.Citation)
			if c.Quote != "" {
				hasQuote[Citation{c.Path, c.StartLine, c.EndLine, ""}] = true
			}
		}
	}
	filtered := citations[:0]
	for _, c := range citations {
		if !hasQuote[c] {
			filtered = append(filtered, c)
		}
	}
	return deduplicate(filtered)
}

// citationSpan is a citation and its byte range in the line, excluding the quotation.
type citationSpan struct {
	Citation
	start, end int
}

func findCitationSpans(line string) []citationSpan {
	if !lineNumberPattern.MatchString(line) {
		return nil
	}
	var spans []citationSpan
	consumed := 0 // references inside a quotation or link target are skipped
	for _, match := range citationPattern.FindAllStringSubmatchIndex(line, -1) {
		if match[2] < consumed {
			continue
		}
		c := Citation{Path: line[match[2]:match[3]], StartLine: parseValidatedInt(line[match[4]:match[5]])}
		if c.EndLine = c.StartLine; match[6] >= 0 {
			c.EndLine = parseValidatedInt(line[match[6]:match[7]])
		}
		before, after := line[consumed:match[0]], line[match[1]:]
		if submatches := pathPrefixPattern.FindStringSubmatch(c.Path); submatches != nil && decodeLastRune(before) != '`' {
			c.Path = submatches[1]
		}
		citesPage := strings.Contains(line[match[3]:match[4]], "p")
		if !isFilePath(c.Path) || !isNumberBoundary(after) || citesPage && !pagedFilePattern.MatchString(c.Path) {
			continue
		}
		end, start := match[1]+c.extendRange(after), match[0]
		before = before[max(0, len(before)-maxQuoteBytes):]
		if submatches := spacedPathPrefixPattern.FindStringSubmatch(before); submatches != nil && strings.ContainsRune("`\"", decodeFirstRune(line[end:])) {
			words := submatches[1] + submatches[2]
			start, before = start-len(words), strings.TrimSuffix(before, words)
			if c.Path = line[start:match[3]]; submatches[2] != "" && line[end] == '"' {
				end++
			}
		}
		end += len(closingMarkupPattern.FindString(line[end:]))
		quote, length := parseQuotation(line[end:min(len(line), end+maxQuoteBytes)])
		if submatches := precedingQuotePattern.FindStringSubmatch(before); submatches != nil {
			quote = cmp.Or(quote, submatches[1], submatches[2], submatches[3])
		}
		c.Quote, consumed = strings.TrimSpace(quote), end+length
		spans = append(spans, citationSpan{c, start, end})
	}
	return spans
}

// extendRange widens c to span a list of lines that after starts with, as in
// "a.go:2,99". It returns the length of that list in bytes.
func (c *Citation) extendRange(after string) (length int) {
	for c.StartLine <= c.EndLine {
		submatches := nextLineRangePattern.FindStringSubmatch(after[length:])
		if submatches == nil {
			break
		}
		// In "a.go:2, 3 callers" the number is a count.
		rest := after[length+len(submatches[0]):]
		if !isNumberBoundary(rest) || submatches[1] != "," && followingWordPattern.MatchString(rest) && !strings.HasPrefix(rest, " and ") {
			break
		}
		first, last := parseValidatedInt(submatches[2]), parseValidatedInt(cmp.Or(submatches[3], submatches[2]))
		c.StartLine, c.EndLine = min(c.StartLine, first), max(c.EndLine, first, last)
		length += len(submatches[0])
	}
	return length
}

func isFilePath(name string) bool {
	base := path.Base(name)
	hasDirectory := strings.Contains(name, "/") && strings.Trim(base, "0123456789./") != "" && !strings.HasSuffix(name, "/")
	return (fileNamePattern.MatchString(base) || hasDirectory) && !hostNamePattern.MatchString(name)
}

var numberContinuationPattern = regexp.MustCompile(`^(?:[a-zA-Z\d%]|\.\d|-[a-z]|/\w)`)

// isNumberBoundary distinguishes a line number from a port or an image tag such as 16-alpine or 1.2.
func isNumberBoundary(after string) bool { return !numberContinuationPattern.MatchString(after) }

// parseQuotation returns the quotation at the start of text and the number of bytes consumed.
func parseQuotation(text string) (quote string, length int) {
	opener := quoteOpenerPattern.FindString(text)
	body := text[len(opener):]
	end := -1
	switch openingMark := decodeLastRune(opener); openingMark {
	case '"':
		end = findClosingQuote(body)
	case '\'', '‘', '‚':
		if opener != "'" { // else it is a possessive: a.go:2's
			end = findSingleQuote(body, closingMarks[openingMark])
		}
	case '`':
		// A code span that contains a line number is the next citation, not a quotation.
		if codeSpan, _, ok := strings.Cut(body, "`"); ok && !lineNumberPattern.MatchString(codeSpan) {
			end = len(codeSpan)
		}
	default:
		end = strings.IndexAny(body, closingMarks[openingMark])
	}
	if end < 0 {
		return "", 0
	}
	quote = body[:end]
	if strings.Count(quote, `"`) == strings.Count(quote, `\"`) {
		quote = strings.ReplaceAll(quote, `\"`, `"`)
	}
	return trimDelimiters(quote, "`", "`"), len(opener) + end
}

// findSingleQuote returns the index of the first of quoteMarks in body that is not an apostrophe, or -1.
func findSingleQuote(body, quoteMarks string) int {
	for i, r := range body {
		if strings.ContainsRune(quoteMarks, r) && !isWordRune(decodeFirstRune(body[i+utf8.RuneLen(r):])) {
			return i
		}
	}
	return -1
}

// findClosingQuote returns the index of the closing quote in body, skipping nested string literals, or -1.
func findClosingQuote(body string) int {
	inLiteral := false
	for i, r := range body {
		if r != '"' || i > 0 && body[i-1] == '\\' {
			continue
		}
		next := decodeFirstRune(body[i+1:])
		if !inLiteral && (next > '~' || strings.ContainsRune(" .,;:)]|*`", next)) {
			return i
		}
		inLiteral = !inLiteral
	}
	return -1
}
