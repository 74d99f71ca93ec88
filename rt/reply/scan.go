package reply

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// label is the type of a marker.
type label string

const (
	positionLabel label = "position"
	claimLabel    label = "claim"
	claimsLabel   label = "claims" // a heading over a list of claims
	proposalLabel label = "proposal"
	verdictLabel  label = "verdict"
	voteLabel     label = "vote"
	reasonLabel   label = "reason"
	changedLabel  label = "changed"
	checkLabel    label = "check" // "C7:"

	proposalCheckLabel label = "proposal check" // "P2:"
	backsLabel         label = "backs"
	withdrawLabel      label = "withdraw"
	confidenceLabel    label = "confidence"
	wouldChangeLabel   label = "would change if"
	questionLabel      label = "question"
	amendmentLabel     label = "amendment"
)

// marker is a labeled line and its continuation lines.
type marker struct {
	label         label
	numbers       []int    // the 2 of "VOTE 2:", or the claims of "C3, C4:"
	lines         []string // the text after the label
	line          string   // the labelled line, without its list marker
	head          string   // the part of line up to the value
	parenthetical string   // the parenthesis in head, if any
	isHeading     bool     // the label line has no value
	isListItem    bool
	indent        int
}

const (
	decorationPattern    = "[\\s\\p{Zs}#*_`|\\[\\p{So}\\x{FE0F}]*"
	emphasisPattern      = "[\\s\\p{Zs}*_`\\]]*"
	separatorPattern     = `(?:[:：=|—–→]|->|-+(?:\s|$)|$)`
	parentheticalPattern = `(?:(\([^()]{0,200}\))` + emphasisPattern + `)?`
	itemNumberPattern    = `(?:\(?(?:on |for )?(?:item ?)?#?(\d{1,6})\)?\.?)`
)

var (
	wordLabelPattern = regexp.MustCompile(`(?i)^` + decorationPattern + `(?:\d{1,3}[.)] )?(?:my )?(?:(?:final|overall|updated|revised|current) )?` +
		`(position|claims|claim|proposal|verdict|vote|reason|changed|backs|withdraw|confidence|would change if|amendment|(?-i:QUESTION))` + emphasisPattern + itemNumberPattern + `?` + emphasisPattern + parentheticalPattern + separatorPattern)
	claimIDsPattern    = compileIDsPattern(`(?:claim )?C\d{1,6}`)
	proposalIDsPattern = compileIDsPattern(`(?:proposal )?P\d{1,6}`)
	// inlineLabelPattern matches a label at the start of a sentence in the middle of a line.
	inlineLabelPattern   = regexp.MustCompile(`(?:[.!。;] +|。|VOTE: \w+,? +)(\**(?:(?:POSITION|CLAIM \d+|PROPOSAL|VERDICT|VOTE|REASON|AMENDMENT|BACKS)\**:|[CP]\d+: (?:SUPPORT|PARTLY|REFUTE|PASS)))`)
	cellSeparatorPattern = regexp.MustCompile(` *\| *`)
	digitsPattern        = regexp.MustCompile(`\d+`)
	// placeholderPattern matches an echoed template placeholder, but not "<div> is unclosed".
	placeholderPattern = regexp.MustCompile("^[*`]*<(?:[^<>=]*[ |][^<>=]*>|[^<>]*>[*`.]*$)")
)

// compileIDsPattern returns a pattern for a label that lists one or more matches of idPattern, such as "C3, C4:".
func compileIDsPattern(idPattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^` + decorationPattern + `(` + idPattern + `(?:(?:, ?|,? and | ?[&/] ?)` + idPattern + `)*)` +
		emphasisPattern + parentheticalPattern + `(?:` + separatorPattern + `|[.)]\s|((?-i:SUPPORT|PARTLY|REFUTE|PASS)))`)
}

// scanMarkers returns the markers outside quoted and fenced lines, in order.
func scanMarkers(sanitized string) []marker {
	var (
		markers     []marker
		canExtend   bool // the last marker accepts continuation lines
		inClaimList bool // list items are claims
	)
	for rawLine := range iterateUnquotedLines(sanitized) {
		for _, line := range splitInlineLabels(rawLine) {
			text, bulleted := cutBullet(line)
			m, ok := parseLabel(text)
			if !ok && inClaimList && bulleted && (!canExtend || measureIndent(line) <= markers[len(markers)-1].indent) {
				m, ok = marker{label: claimLabel, line: text, lines: []string{text}}, true
			} else if ok {
				inClaimList = m.label == claimsLabel && m.isHeading
			}
			switch {
			case ok:
				m.isListItem, m.indent = bulleted, measureIndent(line)
				markers, canExtend = append(markers, m), m.label != claimsLabel
			case canExtend:
				canExtend = markers[len(markers)-1].appendLine(line)
			}
			inClaimList = inClaimList && (ok || canExtend || text == "")
		}
	}
	return markers
}

// splitInlineLabels splits a line such as "Looks fine. VOTE: approve" before each label that is outside quotation marks.
func splitInlineLabels(line string) []string {
	if !strings.Contains(line, ":") {
		return []string{line}
	}
	var parts []string
	start, scanned, quoteCount := 0, 0, 0
	for _, match := range inlineLabelPattern.FindAllStringSubmatchIndex(line, -1) {
		for _, r := range line[scanned:match[2]] {
			if strings.ContainsRune("\"“”「」`", r) {
				quoteCount++
			}
		}
		scanned = match[2]
		if before := line[start:scanned]; quoteCount%2 == 0 && strings.ContainsFunc(before, unicode.IsLetter) {
			parts, start = append(parts, strings.TrimRight(before, " ;")), scanned
		}
	}
	return append(parts, line[start:])
}

func parseLabel(line string) (marker, bool) {
	m := marker{line: line}
	var numbers string
	folded := foldWidth(line)
	if submatches := wordLabelPattern.FindStringSubmatch(folded); submatches != nil {
		m.label, m.head, numbers, m.parenthetical = label(strings.ToLower(submatches[1])), submatches[0], submatches[2], submatches[3]
	} else if submatches := claimIDsPattern.FindStringSubmatch(folded); submatches != nil {
		m.label, m.head, numbers, m.parenthetical = checkLabel, strings.TrimSuffix(submatches[0], submatches[3]), submatches[1], submatches[2]
	} else if submatches := proposalIDsPattern.FindStringSubmatch(folded); submatches != nil {
		m.label, m.head, numbers, m.parenthetical = proposalCheckLabel, strings.TrimSuffix(submatches[0], submatches[3]), submatches[1], submatches[2]
	} else {
		return marker{}, false
	}
	for _, number := range digitsPattern.FindAllString(numbers, -1) {
		m.numbers = append(m.numbers, parseValidatedInt(number))
	}
	value := trimFoldedPrefix(line, m.head)
	// Emphasis that opens before the label closes in value, so remove the closing delimiter.
	for _, delimiter := range []string{"**", "__", "*", "_", "`"} {
		if strings.Count(m.head, delimiter)%2 == 1 {
			value = strings.Replace(value, delimiter, "", 1)
		}
	}
	if strings.HasPrefix(line, "|") {
		// Without a number, the other labels may be table column headers.
		if m.numbers == nil && m.label != voteLabel && m.label != verdictLabel && m.label != reasonLabel {
			return marker{}, false
		}
		value = cellSeparatorPattern.ReplaceAllLiteralString(value, " | ")
	}
	if value = strings.Trim(value, "| \t\u00a0\u3000"); hasWords(value) {
		m.lines = []string{value}
	}
	m.isHeading = m.lines == nil
	return m, true
}

// appendLine adds line to m if it is a continuation, and reports whether m accepts more lines.
func (m *marker) appendLine(line string) bool {
	text, bulleted := cutBullet(line)
	isEmpty := len(m.lines) == 0
	switch {
	case text == "":
		return isEmpty || strings.HasSuffix(m.lines[len(m.lines)-1], ":")
	case isEmpty && !strings.HasPrefix(text, "#") && hasWords(text):
	case layoutPattern.MatchString(line), bulleted && m.isListItem && measureIndent(line) <= m.indent:
		return false
	}
	m.lines = append(m.lines, text)
	return true
}

// getFirstLine returns m.lines[0], or "" if there is none.
func (m marker) getFirstLine() string {
	if len(m.lines) == 0 {
		return ""
	}
	return m.lines[0]
}

// getSource returns the label and the first line of its value, as they were written.
func (m marker) getSource() string {
	if m.isHeading {
		return m.line + " " + m.getFirstLine()
	}
	return m.line
}

// joinLines returns the value of m as one line.
func (m marker) joinLines() string { return joinStatement(m.lines...) }

// getTextAfter returns rest, a suffix of line i, joined with the following lines of m.
func (m marker) getTextAfter(i int, rest string) string {
	text := strings.TrimSpace(rest + " " + strings.Join(m.lines[i+1:], " "))
	if inner, ok := parseLabel(text); ok && inner.label == reasonLabel {
		return inner.joinLines()
	}
	return joinStatement(text)
}

// joinStatement joins lines with spaces. It returns "" for a template placeholder or text without words.
func joinStatement(lines ...string) string {
	text := strings.Join(lines, " ")
	if !hasWords(text) || placeholderPattern.MatchString(lines[0]) {
		return ""
	}
	return trimDelimiters(trimDelimiters(text, "**", "**"), "(", ")")
}

// trimDelimiters removes opener and closer if they enclose all of text.
func trimDelimiters(text, opener, closer string) string {
	inner, opened := strings.CutPrefix(text, opener)
	inner, after, closed := strings.Cut(inner, closer)
	if opened && closed && (after == "" || after == ".") {
		return strings.TrimSpace(inner)
	}
	return text
}

// parseValidatedInt parses number, which a pattern has already validated.
func parseValidatedInt(number string) int {
	n, _ := strconv.Atoi(number)
	return n
}
