package reply

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxQuotedChars limits the length of the line that formatParseError quotes.
	maxQuotedChars = 120
	// codeIndent is the indentation from which a line is Markdown code.
	codeIndent = 4
)

// formatParseError appends line, as one truncated line in quotation marks, to problem.
func formatParseError(problem, line string) string {
	return fmt.Sprintf("%s: “%s”", problem, Truncate(strings.Join(strings.Fields(line), " "), maxQuotedChars))
}

// parseAnswer returns the one vote or verdict that markers give, and the text
// after it, or else the problem. markers is not empty and has one label.
func (k keywordMatcher[T]) parseAnswer(sanitized string, markers []marker) (answer T, remarks, problem string) {
	var unparsedMarkers []marker
	conflict := fmt.Sprintf("it held two different %ss", markers[0].label)
	for _, m := range markers {
		value, rest, ok := k.parseValue(m)
		switch {
		case !ok:
			unparsedMarkers = append(unparsedMarkers, m)
		case answer != "" && value != answer:
			return "", "", formatParseError(conflict, m.getSource())
		default:
			answer, remarks = value, cmp.Or(remarks, m.getTextAfter(0, rest))
		}
	}
	isPermissive := answer == k.keywords[0]
	for _, m := range unparsedMarkers {
		// Prose under a "Verdict" heading is not a second verdict, unless it contains a verdict keyword.
		isProse := m.isHeading && countWords(m.getFirstLine()) > 3 && !k.prefixPattern.MatchString(m.getFirstLine())
		if !k.isTemplate(m) && (answer == "" || isPermissive && !isProse ||
			(isPermissive || !m.isHeading) && k.mentionsOther(m.getFirstLine(), answer)) {
			return "", "", k.describeUnparsed(m)
		}
	}
	if answer == "" {
		return "", "", k.describeUnparsed(unparsedMarkers[0])
	}
	if isPermissive {
		if line := findDissent(sanitized, markers[0].label); line != "" {
			return "", "", formatParseError(conflict, line)
		}
		if line := findCondition(sanitized, markers[0]); line != "" {
			return "", "", formatParseError(fmt.Sprintf("%s counts only with no condition", answer), line)
		}
	}
	return answer, remarks, ""
}

// describeUnparsed returns the problem of a marker that parseValue rejected.
func (k keywordMatcher[T]) describeUnparsed(m marker) string {
	name := strings.ToUpper(string(m.label))
	if match := k.prefixPattern.FindStringSubmatchIndex(foldWidth(m.getFirstLine())); match != nil && k.getAnswer(match) == k.keywords[0] && !k.isTemplate(m) {
		return formatParseError(fmt.Sprintf("%s counts only as the whole value of an unindented %s line, with no condition or comment", k.keywords[0], name), m.getSource())
	}
	return formatParseError(fmt.Sprintf("its %s line did not give exactly one of the choices", name), m.getSource())
}

var (
	// reasonStartPattern matches a separator, or a word that can only start a reason. "Block storage" has neither.
	reasonStartPattern = regexp.MustCompile(`(?i)^\s*(?:$|[^\pL\pN\s]|(?:no|it|this|the|there|we|i|because|since|as|until|due|on|pending)\b)`)
	// itemParentheticalPattern matches the only text that may appear in parentheses in the label of a permissive answer.
	itemParentheticalPattern = regexp.MustCompile(`(?i)^(?:[\s(),#\d]|item|version|v|final|overall)*$`)
)

// parseValue parses one marker. The permissive answer must be the whole value of
// its line. Another answer may be followed by its reason.
func (k keywordMatcher[T]) parseValue(m marker) (answer T, rest string, ok bool) {
	answer, rest, ok = k.cutWord(m.getFirstLine())
	if !ok {
		return "", "", false
	}
	next := strings.Join(m.lines[1:], " ")
	if answer == k.keywords[0] {
		isWrapped := next != "" && strings.HasSuffix(rest, ",") || continuesClause(next)
		ok = !hasWords(rest) && !isWrapped && !negatingSignPattern.MatchString(m.getSource()) && itemParentheticalPattern.MatchString(m.parenthetical) &&
			(m.isListItem || m.indent < codeIndent)
	} else {
		ok = reasonStartPattern.MatchString(rest) && !k.alternativePattern.MatchString(rest) &&
			(len(m.lines) == 1 || !k.optionListPattern.MatchString(m.joinLines()) && (countWords(m.lines[1]) > 2 || !k.mentionsOther(m.lines[1], answer)))
	}
	return answer, trimSeparator(rest), ok
}

// dissentPattern matches every vote and verdict but the permissive ones.
const dissentPattern = failPattern + `|` + conditionalPattern + `|` + revisionPattern + `|block(?:ed)?|abstain(?:ed)?` +
	`|(?:do(?:es)? )?not (?:pass(?:ed)?|approved?|merge)|불합격|실패|반대|거부|不合格|不通过`

var (
	// dissentValuePattern matches dissentPattern as an entire line, table cell or value of any label.
	dissentValuePattern = regexp.MustCompile(`(?i)(?:^|[:|=→—–]|[.!。-] |->|\[x\])[^\pL\pN]*(?:` + dissentPattern +
		`)[*_"”\])]*(?:\s*(?:$|[:|(,;!—–。` + emoji + `])|\.(?:\s|$|\*)| -| because| due| until)`)
	// dissentKeywordPattern matches an uppercase non-permissive keyword at any offset in a line.
	dissentKeywordPattern = regexp.MustCompile(`\b(?:FAIL(?:ED)?|REJECT(?:ED)?|REQUEST[ _]CHANGES|NEEDS_REVISION)\b`)
	// scopedLabelPattern matches a label such as "Security verdict:". Group 1 is the value.
	scopedLabelPattern   = regexp.MustCompile(`(?i)^[^\pL\pN]*\pL+ (?:verdict|vote)[*_]*:[^\pL\pN]*(\pL.*)`)
	plainApprovalPattern = regexp.MustCompile(`(?i)^(?:` + passPattern + `)[^\pL\pN]*$`)
	inlineQuotePattern   = regexp.MustCompile(`\x60[^\x60]*\x60|"[^"]*"|“[^”]*”`)
)

// findDissent returns the first line that gives a non-permissive vote or
// verdict, or "". It skips the lines that have the label skipped.
func findDissent(sanitized string, skipped label) string {
	for line := range iterateUnquotedLines(sanitized) {
		for _, part := range splitInlineLabels(line) {
			text, _ := cutBullet(foldWidth(part))
			if m, ok := parseLabel(text); ok && slices.Contains([]label{skipped, claimLabel, checkLabel}, m.label) || placeholderPattern.MatchString(text) {
				continue
			}
			scoped := scopedLabelPattern.FindStringSubmatch(text)
			if scoped != nil && !plainApprovalPattern.MatchString(scoped[1]) ||
				dissentValuePattern.MatchString(strings.ReplaceAll(text, "`", "")) && !isFormatLine(text) ||
				dissentKeywordPattern.MatchString(inlineQuotePattern.ReplaceAllLiteralString(text, "")) {
				return part
			}
		}
	}
	return ""
}

// conditionPattern matches a line that starts with a condition. Group 1 is the value of a "Condition:" label.
var conditionPattern = regexp.MustCompile(`(?i)^[^\pL\pN]*(?:(?:but )?(?:only (?:if|when|after|once)|provided|assuming|as long as|subject to|conditional on|on (?:the )?condition)\b|conditions?[*_]*:(.*))`)

// findCondition returns the first line after the line of m that states a condition, or "".
func findCondition(sanitized string, m marker) string {
	isAfterMarker := false
	for line := range iterateUnquotedLines(sanitized) {
		if match := conditionPattern.FindStringSubmatch(line); isAfterMarker && match != nil && !noneValuePattern.MatchString(match[1]) {
			return line
		}
		isAfterMarker = isAfterMarker || strings.Contains(line, m.line)
	}
	return ""
}

// isFormatLine reports whether line is a marker line whose value is a placeholder.
func isFormatLine(line string) bool {
	m, ok := parseLabel(line)
	return ok && m.joinLines() == ""
}
