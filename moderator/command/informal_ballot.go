package command

import (
	"regexp"
	"strconv"
	"strings"

	"roundtable/rt/reply"
)

var (
	ballotPrefixPattern = regexp.MustCompile("(?i)^[\\s`*_/]*(?:(?:my vote(?: is)?|(?:i )?vot(?:e|ing))\\b[\\s:]*(?:(?:to|on) )?|i )?")
	// ballotAliases match informal ballots. An alias that is a common word matches only if it is the entire comment.
	ballotAliases = map[reply.Choice]*regexp.Regexp{
		reply.Approve: regexp.MustCompile(`(?i)^(?:\+1\b|lgtm\b|[👍✅]|:(?:\+1|thumbsup|white_check_mark):|(?:yes|aye|agreed?|ship it)[\s.!]*$)` + aliasSuffix),
		reply.Reject:  regexp.MustCompile(`(?i)^(?:-1\b|[👎❌]|:(?:-1|thumbsdown|x):|(?:no|nay|disagree)[\s.!]*$)` + aliasSuffix),
	}
	optionIntentPattern = regexp.MustCompile(`(?i)^\W*(?:my |i )?(?:vot(?:e|ing)|option)\b`)
	trailingItemPattern = regexp.MustCompile(`(?i)^(?:(?:on|for|to) )?(?:(?:item ?#?|#)(\d+)\b[\s:,.]*|(\d+)(?:[:,.]\s+|\.?$))`)
)

// aliasSuffix matches an emoji's skin tone, and the separator before a reason.
const aliasSuffix = `(?::skin-tone-\d:|[\s\p{Sk}\x{FE0F}\p{Pd},.!:])*`

// ParseInformalBallot parses a comment such as "vote 1 block no rollback plan", "approve" or "+1".
// The result has no Choice if text is not a ballot, and its Item is 0 if text has no item number.
func ParseInformalBallot(text string) (ballot Args) {
	prefix := ballotPrefixPattern.FindString(text)
	text = strings.TrimRight(text[len(prefix):], "`")
	number, text := openItemArg.cutPrefix(text)
	ballot.Choice, ballot.Text, _ = reply.CutChoice(text)
	// An option letter can also start a sentence, so it is accepted only as the entire text, or after "vote" or "option".
	if choice, reason, ok := reply.CutOption(text); ok && (reason == "" || optionIntentPattern.MatchString(prefix+text)) {
		ballot.Choice, ballot.Text = choice, reason
	}
	for choice, alias := range ballotAliases {
		if match := alias.FindString(text); match != "" {
			ballot.Choice, ballot.Text = choice, text[len(match):]
		}
	}
	if m := trailingItemPattern.FindStringSubmatch(ballot.Text); m != nil && number == "" {
		number, ballot.Text = m[1]+m[2], ballot.Text[len(m[0]):]
	}
	ballot.Item, _ = strconv.Atoi(number)
	return ballot
}
