package reply

import (
	"regexp"
	"strings"
)

// Verdict is a reviewer's overall assessment.
type Verdict string

// Verdict values.
const (
	VerdictPass        Verdict = "pass"
	VerdictConditional Verdict = "conditional"
	VerdictFail        Verdict = "fail"
)

const (
	passPattern        = `pass(?:ed|es)?|approved?`
	conditionalPattern = `conditional(?:(?:ly)?[ _-]pass)?|pass,? \(?(?:with conditions|conditional(?:ly)?)`
	failPattern        = `fail(?:ed|s)?|reject(?:ed)?|(?:request|needs)[\\ _-]+changes|changes[\\ _-]+(?:requested|required)`
)

var verdictMatcher = newKeywordMatcher(
	keywordPattern[Verdict]{VerdictPass, passPattern},
	keywordPattern[Verdict]{VerdictConditional, conditionalPattern},
	keywordPattern[Verdict]{VerdictFail, failPattern},
)

// Markers holds the values of a reply's labeled lines. No value contains a line break.
type Markers struct {
	Position  string   `json:"position,omitempty"`
	Claims    []string `json:"claims,omitempty"`
	Proposals []string `json:"proposals,omitempty"`
	Verdict   Verdict  `json:"verdict,omitempty"`
	// VerdictErrorMessage is set when Verdict is empty. It is a phrase to show the model in the retry prompt.
	VerdictErrorMessage string `json:"-"`
	// Changed reports that a "CHANGED: why" line declares a change of position.
	Changed bool `json:"changed,omitempty"`
	// Backs names the proposal ("P2") or the participant that the writer backs. Withdraws names its own withdrawn proposals.
	Backs     string `json:"backs,omitempty"`
	Withdraws string `json:"withdraws,omitempty"`
	// Confidence is "low", "medium", "high" or "".
	Confidence    string `json:"confidence,omitempty"`
	WouldChangeIf string `json:"would_change_if,omitempty"`
	// Question is a question for the team.
	Question string `json:"question,omitempty"`
}

var (
	// noneValuePattern matches a null value: "None" or "No findings.", but not "None of the tests run".
	noneValuePattern = regexp.MustCompile(`(?i)^[\s*_("\[—–-]*(?:no\W*$|(?:none|nothing|nil|n/?a|not applicable` +
		`|(?:(?:i have|there (?:are|is)) )?no (?:(?:new|further|other|additional|significant|blocking) )?(?:findings?|issues?|claims?|problems?|concerns?|proposals?|changes?)` +
		`|(?:(?:해당|지적|발견|변경|특이) ?(?:사항)? ?)?없(?:음|습니다|다)|(?:特に|該当)?なし|ありません|[无無]|没有|keine|aucune?|ningun[oa]|nenhuma?|nessun[oa]|нет)` +
		`(?: (?:new|found|identified|noted|to (?:report|add)|at this time|for now|this round))*[*_")\]]*(?:\s*$|[.;!](?:\s|$|\*)|。|\s*[—–]|\s*\([^)]*(?:$|\)\s*(?:$|[^\pL\s]))| - ))`)
	// unchangedValuePattern matches the negative values of a CHANGED line that noneValuePattern does not match.
	unchangedValuePattern = regexp.MustCompile(`(?i)^[^\pL\pN]*(?:(?:no|nope|false|nein|non|아니[오요]|아님|いいえ|否)\s*(?:$|\p{P})` +
		`|(?:(?:my|the) )?(?:position )?(?:is |remains |has |i have |i did )?(?:unchanged|(?:the )?same(?: as| position|\W*$)|not(?: changed?| really| at all| yet|\W*$))` +
		`|i (?:haven.t|didn.t) change|no change\b|nothing (?:has )?changed)`)
	confidencePattern = regexp.MustCompile(`(?i)^[*_ ]*(?:low|medium|high)\b`)
	// cssDeclarationPattern matches "position: absolute;".
	cssDeclarationPattern = regexp.MustCompile(`^\W*position: *(?:[\w-]+(?: !important)?;|(?:absolute|relative|fixed|sticky|static)\W*$)`)
	// ownPositionPattern matches a label that presents a position as the writer's conclusion.
	ownPositionPattern = regexp.MustCompile(`(?i)\b(?:my|final|updated|revised)\b`)
)

// questionPattern matches text that is a single question. It does not match "id = ?".
var questionPattern = regexp.MustCompile(`^[^.!。！:;]*\pL[?？]$`)

// ParseMarkers returns the markers in sanitized. Position is the last one with the best rankLabel score, duplicate claims and
// proposals are removed, and Verdict is empty if verdicts conflict.
func ParseMarkers(sanitized string) Markers {
	markers := Markers{VerdictErrorMessage: "it had no single VERDICT line"}
	var verdictMarks []marker
	var explicitProposals []string
	positionRank := 0
	for _, m := range scanMarkers(sanitized) {
		if m.label == verdictLabel {
			verdictMarks = append(verdictMarks, m)
			continue
		}
		text := m.joinLines()
		if text == "" || m.label != proposalLabel && m.label != questionLabel && questionPattern.MatchString(text) { // for example, an echo of the topic
			continue
		}
		sentence := joinStatement(getFirstSentenceLines(m.lines)...)
		switch {
		case m.label == positionLabel:
			// "Position 2:" lists an option.
			if rank := rankLabel(m); m.numbers == nil && rank >= positionRank && !cssDeclarationPattern.MatchString(m.line) {
				markers.Position, positionRank = sentence, rank
			}
		case noneValuePattern.MatchString(sentence):
		case m.label == changedLabel:
			// A changelog's heading or list item is not the marker line.
			marker := strings.Contains(m.head, "CHANGED") || strings.Contains(m.head, "Changed") && !m.isHeading && !m.isListItem
			markers.Changed = markers.Changed || marker && !unchangedValuePattern.MatchString(sentence)
		case m.label == claimLabel:
			markers.Claims = append(markers.Claims, text)
		case m.label == proposalLabel:
			if markers.Proposals = append(markers.Proposals, text); strings.Contains(m.head, "PROPOSAL") || !m.isHeading || m.numbers != nil {
				explicitProposals = append(explicitProposals, text)
			}
		case m.label == backsLabel:
			markers.Backs = sentence
		case m.label == withdrawLabel:
			markers.Withdraws += " " + sentence
		case m.label == confidenceLabel:
			markers.Confidence = strings.ToLower(strings.Trim(confidencePattern.FindString(sentence), "*_ "))
		case m.label == wouldChangeLabel:
			markers.WouldChangeIf = sentence
		case m.label == questionLabel:
			markers.Question = sentence
		}
	}
	if explicitProposals != nil {
		markers.Proposals = explicitProposals // with explicit markers, a "Proposal" section is treated as prose
	}
	markers.Claims, markers.Proposals = deduplicate(markers.Claims), deduplicate(markers.Proposals)
	if verdictMarks != nil {
		markers.Verdict, _, markers.VerdictErrorMessage = verdictMatcher.parseAnswer(sanitized, verdictMarks)
	}
	return markers
}

// rankLabel scores how closely a position's label follows the requested form.
// A summary of another speaker's position scores lower than the writer's own.
func rankLabel(m marker) (rank int) {
	topLevel := !m.isListItem && m.indent == 0
	if strings.Contains(m.head, "POSITION") || topLevel && ownPositionPattern.MatchString(m.head) {
		rank += 4
	}
	if topLevel && (m.parenthetical == "" || ownPositionPattern.MatchString(m.parenthetical)) {
		rank += 2
	}
	if m.head != strings.ToLower(m.head) {
		rank++
	}
	return rank
}

// getFirstSentenceLines returns lines[0] and its continuation lines.
func getFirstSentenceLines(lines []string) []string {
	n := 1
	for n < len(lines) && (isContinuation(lines[n-1], lines[n]) || decodeLastRune(lines[n-1]) == ':') {
		n++
	}
	return lines[:n]
}

var leadingProposalIDsPattern = regexp.MustCompile(`(?i)^[\s*_\x60]*(?:(?:my |proposal )*P\d{1,6}\b[\s*_\x60,&]*(?:and )?)+`)

// ParseProposalIDs returns the IDs of the labels that text starts with: 2 and 5 for "P2 and P5, but not P1".
func ParseProposalIDs(text string) (ids []int) {
	for _, digits := range digitsPattern.FindAllString(leadingProposalIDsPattern.FindString(text), -1) {
		ids = append(ids, parseValidatedInt(digits))
	}
	return ids
}
