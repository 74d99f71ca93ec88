package reply

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Stance is a checker's assessment of a claim.
type Stance string

// Stance values.
const (
	Support Stance = "support"
	Partly  Stance = "partly"
	Refute  Stance = "refute"
	Pass    Stance = "pass"
)

var stanceMatcher = newKeywordMatcher(
	keywordPattern[Stance]{Support, `support(?:ed|s)?`},
	keywordPattern[Stance]{Partly, `partly(?: (?:supported|support|true|right))?|(?-i:PARTIAL(?:LY)?(?: SUPPORT(?:ED)?)?)`},
	keywordPattern[Stance]{Refute, `refute[ds]?|oppose[ds]?`},
	keywordPattern[Stance]{Pass, `pass`},
)

// Check is one checker's answer on one claim or proposal.
type Check struct {
	ID     int
	Stance Stance
	Reason string
	// SameAs is the ID of a duplicate claim, or 0.
	SameAs int
}

// maxQuotedChecks limits the claims that DescribeUnparsedChecks describes individually.
const maxQuotedChecks = 5

const (
	problemNoStance  = "did not start with exactly one of SUPPORT, PARTLY, REFUTE and PASS"
	problemQualified = "had a SUPPORT that may be qualified (follow it with a full sentence of evidence that starts with a capital letter; if only a part holds, write PARTLY)"
	problemConflict  = "had two different answers"
	problemNoReason  = "had a REFUTE or PARTLY with no reason"
)

// checkResult is the answer on one claim, or the problem with it.
type checkResult struct {
	Check
	problem string
	source  string // the line that gave the answer or the problem
}

// ParseChecks parses the answers on the claims in claimIDs, in that
// order. A claim is unparsed if it has no answer, answers that conflict,
// a qualified support, or a REFUTE or PARTLY with no reason. Other ids are ignored.
func ParseChecks(sanitized string, claimIDs []int) (checks []Check, unparsedIDs []int) {
	results := parseCheckResults(sanitized, checkLabel, claimLabel)
	for _, id := range deduplicate(claimIDs) {
		if result, ok := results[id]; ok && result.problem == "" {
			checks = append(checks, result.Check)
		} else {
			unparsedIDs = append(unparsedIDs, id)
		}
	}
	return checks, unparsedIDs
}

// ParseProposalChecks returns the parsable checks of the proposals in proposalIDs. An objection requires no reason.
func ParseProposalChecks(sanitized string, proposalIDs []int) (checks []Check) {
	results := parseCheckResults(sanitized, proposalCheckLabel, proposalLabel)
	for _, id := range proposalIDs {
		if result, ok := results[id]; ok && (result.problem == "" || result.problem == problemNoReason) {
			checks = append(checks, result.Check)
		}
	}
	return checks
}

// DescribeUnparsedChecks returns a phrase that tells the model why the claims in unparsedIDs
// were not parsed, and quotes their lines.
func DescribeUnparsedChecks(sanitized string, unparsedIDs []int) string {
	results := parseCheckResults(sanitized, checkLabel, claimLabel)
	var problems, missing, others []string
	for _, id := range deduplicate(unparsedIDs) {
		name := fmt.Sprintf("C%d", id)
		switch result, ok := results[id]; {
		case !ok:
			missing = append(missing, name)
		case result.problem == "":
		case len(problems) < maxQuotedChecks:
			problems = append(problems, formatParseError(name+" "+result.problem, result.source))
		default:
			others = append(others, name)
		}
	}
	if others != nil {
		problems = append(problems, "it had no single readable line for "+strings.Join(others, ", "))
	}
	if missing != nil {
		problems = append(problems, "it had no line for "+strings.Join(missing, ", "))
	}
	return strings.Join(problems, "; ")
}

// parseCheckResults returns a result for each ID that has a line with idLabel ("C7: REFUTE") or wordLabel ("Claim 7: REFUTE").
func parseCheckResults(sanitized string, idLabel, wordLabel label) map[int]checkResult {
	results := make(map[int]checkResult)
	markers := scanMarkers(sanitized)
	for i, m := range markers {
		if m.label != idLabel && m.label != wordLabel {
			continue
		}
		result := parseCheck(markers[i:])
		if result.Stance == "" && (m.label == wordLabel || stanceMatcher.isTemplate(m)) {
			continue
		}
		for _, id := range m.numbers {
			result.ID = id
			results[id] = mergeResults(results[id], result)
		}
	}
	return results
}

// mergeResults combines two lines on one claim. A line with no stance may
// repeat the claim before the answer; after the answer, it may retract it.
func mergeResults(earlier, later checkResult) checkResult {
	switch {
	case earlier.Stance == "":
		return later
	case earlier.problem == problemConflict, earlier.problem == problemQualified:
		return earlier
	case later.Stance == "" && earlier.Stance != Support && !stanceMatcher.mentionsOther(later.source, earlier.Stance):
		return earlier
	case later.Stance != earlier.Stance:
		later.Stance, later.problem = earlier.Stance, problemConflict
	case later.problem != problemQualified && earlier.Reason != "":
		return earlier
	}
	return later
}

// parseCheck parses the check that markers starts with. Its stance and its reason
// may follow as VERDICT and REASON lines.
func parseCheck(markers []marker) checkResult {
	result := markers[0].parseStance()
	for _, m := range markers[1:min(len(markers), 3)] {
		if m.label == reasonLabel {
			result.Reason = cmp.Or(result.Reason, m.joinLines())
		}
		if m.label != verdictLabel || result.Stance != "" {
			break
		}
		// A verdict of "pass" could also mean that the claim is true.
		if verdict := m.parseStance(); verdict.Stance != Pass {
			result = verdict
		}
	}
	if match := sameAsPattern.FindStringSubmatch(result.Reason); match != nil {
		result.SameAs = parseValidatedInt(match[1])
	}
	if (result.Stance == Refute || result.Stance == Partly) && result.Reason == "" {
		result.problem = problemNoReason
	}
	if result.Stance == Support && (continuesClause(result.Reason) || otherStancePattern.MatchString(result.Reason)) {
		result.problem = problemQualified
	}
	return result
}

var (
	// restatedClaimPattern matches a restated claim whose first word is a stance keyword.
	restatedClaimPattern = regexp.MustCompile(`^(?:[Ss]upport(?:s|ed)?|[Pp]ass) (?:for|of|rates?)\b|^(?:Supports?|Supported|Pass) \pL`)
	justificationPattern = regexp.MustCompile(`^(?:because|by|as|since)\b`)
	// sameAsPattern matches "same as C6" at the start of a clause.
	sameAsPattern = regexp.MustCompile(`(?i)(?:^|[.,;:(—–]\s*)same as C(\d{1,6})\b`)
	// otherStancePattern matches a second stance in the reason of a support.
	otherStancePattern = regexp.MustCompile(`\b(?:REFUTE[DS]?|OPPOSE|PARTLY|PARTIAL(?:LY)?)\b|\bPASS (?:on|for)\b`)
)

// parseStance finds the marker's stance: first, or in a cell or line after the repeated claim.
func (m marker) parseStance() checkResult {
	for i, line := range m.lines {
		if i > 0 && isContinuation(m.lines[i-1], line) {
			continue
		}
		cells := strings.SplitN(line, " | ", 3)
		for skip := range min(len(cells), 2) {
			text := strings.Join(cells[skip:], " | ")
			stance, rest, ok := stanceMatcher.cutWord(text)
			if !ok && stanceMatcher.prefixPattern.MatchString(text) {
				return checkResult{problem: problemNoStance, source: m.getSource()}
			}
			reason := trimSeparator(rest)
			if !ok || restatedClaimPattern.MatchString(text) && !justificationPattern.MatchString(reason) {
				continue
			}
			result := checkResult{Check: Check{Stance: stance, Reason: m.getTextAfter(i, reason)}, source: m.getSource()}
			if i > 0 {
				result.source = line
			}
			if stance == Support && (isQualified(rest) || continuesClause(m.parenthetical) || negatingSignPattern.MatchString(m.head)) {
				result.problem = problemQualified
			}
			return result
		}
	}
	return checkResult{problem: problemNoStance, source: m.getSource()}
}
