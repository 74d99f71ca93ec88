package command

import (
	"regexp"
	"strings"

	"roundtable/rt"
)

// ShowSummary is the implicit command of a message that asks for the summary. It has no name that can be typed.
var ShowSummary = &Spec{Name: "summary", Kind: KindBranchQuery, AllowWhenClosed: true, NeedsLog: returnTrue}

// summaryRequestPattern matches a whole message such as "What's the summary?", "summary please" or "tl;dr".
var summaryRequestPattern = regexp.MustCompile(`(?i)^(?:(?:so|ok|okay),? )?(?:what(?:['’]?s| is| was) |(?:(?:can|could) (?:you|someone) |please )?(?:show|give)(?: me| us)? )?` +
	`(?:the |a )?(?:summary|tl;?dr)(?: so far| here)?(?:,? please)?[ ?.!]*$`)

// isSummaryRequest reports whether cmd is a comment, or a topic in a channel with an open roundtable, that only asks for the summary.
func (cmd *Parsed) isSummaryRequest(in Input, parseContext ParseContext) bool {
	if cmd.Spec != Comment && cmd.Spec != Start || len(in.Files) > 0 || !summaryRequestPattern.MatchString(rt.CollapseWhitespace(cmd.Text)) {
		return false
	}
	if cmd.Spec == Comment {
		return parseContext.InChat == nil || !parseContext.InChat()
	}
	return normalizeText(in.Text) == cmd.Text && parseContext.HasOpenBranch != nil && parseContext.HasOpenBranch()
}

// addressPattern matches a name at the start of a comment, as in "@ann why?" or "ann, why?".
var addressPattern = regexp.MustCompile(`(?s)^(?:@([^\s,:]+)[\s,:]+|([^\s,:@]+)[,:]\s*)(.+)$`)

// ParseInformalQuestion parses a comment such as "@ann why?". Without the "@", it must have a question mark. name is "" if text
// addresses nobody.
func ParseInformalQuestion(text string) (name, question string) {
	match := addressPattern.FindStringSubmatch(text)
	if match == nil || match[1] == "" && !strings.ContainsAny(match[3], "?？") {
		return "", ""
	}
	return match[1] + match[2], match[3]
}
