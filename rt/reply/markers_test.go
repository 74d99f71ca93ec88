package reply

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

const promptTemplate = `POSITION: <one sentence>
CLAIM 1: <one checkable statement>
PROPOSAL: <what to do>
VERDICT: <pass|conditional|fail>
VOTE: <approve|reject|abstain|needs_revision|block>
REASON: <why>
C7: <SUPPORT|REFUTE|PASS> <reason>
`

// parseMarkersWithoutProblem returns the result of ParseMarkers without its VerdictErrorMessage.
func parseMarkersWithoutProblem(text string) Markers {
	markers := ParseMarkers(text)
	markers.VerdictErrorMessage = ""
	return markers
}

func TestParseMarkersAcceptsFormatVariants(t *testing.T) {
	for text, expected := range map[string]Markers{
		"POSITION: Wait.\nPOSITION: Shard now.\nBecause it is full.": {Position: "Shard now."},
		"**Final position:** Use **one** table":                      {Position: "Use **one** table"},
		"**POSITION: Shard.**":                                       {Position: "Shard."},
		"## Position\n\nShard it\nThe table is full.":                {Position: "Shard it"},
		"POSITION: Move the orders to\nPostgres this\nyear.":         {Position: "Move the orders to Postgres this year."},
		"It is full. POSITION: Shard.":                               {Position: "Shard."},
		"POSITION: Wait. Why pay now?":                               {Position: "Wait. Why pay now?"},
		"- position： 샤딩합니다.":                                         {Position: "샤딩합니다."},
		promptTemplate + "POSITION: Shard.\n" + promptTemplate:       {Position: "Shard."},

		"CLAIM 1: The table\nhas no index.\nCLAIM 2: It is slow.\n\nMore prose.": {Claims: []string{"The table has no index.", "It is slow."}},
		"1. **Claim 1** - A.\n   - see a.go:1\n2. **Claim #2**: B.\n3. Other.":   {Claims: []string{"A. see a.go:1", "B."}},
		"CLAIM 1: A.\n## Risks\nCLAIM 2: A.":                                     {Claims: []string{"A."}},
		"## Claims\n\n1. A.\n2. B\n   runs on.\n\nRisks:\n- not a claim":         {Claims: []string{"A.", "B runs on."}},
		"CLAIM 1: It filters on id = ?\nPROPOSAL: Shard now?":                    {Claims: []string{"It filters on id = ?"}, Proposals: []string{"Shard now?"}},
		"CLAIM 1: <div> is never closed.":                                        {Claims: []string{"<div> is never closed."}},
		"PROPOSAL: Do both:\n\n- index\n- archive\n\nProposal 2: Wait.":          {Proposals: []string{"Do both: index archive", "Wait."}},

		"VERDICT: **PASS**\nVerdict: pass.": {Verdict: VerdictPass},
		"### Verdict\n❌ Fail: no tests":     {Verdict: VerdictFail},
		"VERDICT: Conditional pass":         {Verdict: VerdictConditional},
		"VERDICT: pass with conditions":     {Verdict: VerdictConditional},
	} {
		if actual := parseMarkersWithoutProblem(text); !reflect.DeepEqual(actual, expected) {
			t.Errorf("ParseMarkers(%q) = %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestParseMarkersIgnoresQuotedAndAmbiguousText(t *testing.T) {
	for _, text := range []string{
		promptTemplate,
		"> POSITION: Shard.\n- > CLAIM 1: x",
		"```\nPOSITION: Shard.\n```",
		"````md\n```\nCLAIM 1: x\n```\nCLAIM 2: y\n````",
		"1. ~~~\n   PROPOSAL: x",
		`Ann wrote "Fine. POSITION: Shard."`,
		"Ann's position: shard.\nPositioning: top.\nClaim 3 is wrong.\nClaim-based auth is in use.\nPosition 2: wait",
		"| Position | Before | After |\n\n| Claim | Evidence |",
		"CLAIM 1: ...\nPOSITION:",
		"POSITION: Should we shard the orders database?\nCLAIM 1: 샤딩이 필요할까요?",
		"VERDICT: pass|conditional|fail",
		"VERDICT: pass\nVERDICT: fail",
		"VERDICT: pass\nVERDICT: does not pass",
	} {
		if actual := parseMarkersWithoutProblem(text); !reflect.DeepEqual(actual, Markers{}) {
			t.Errorf("ParseMarkers(%q) = %+v", text, actual)
		}
	}
}

func TestCutChoiceAcceptsSpellingVariants(t *testing.T) {
	for text, expected := range map[string]Ballot{
		"Needs Revision: no plan":  {Choice: NeedsRevision, Reason: "no plan"},
		"needs-revision":           {Choice: NeedsRevision, Reason: ""},
		"  NEEDS_REVISION — why":   {Choice: NeedsRevision, Reason: "why"},
		"block no rollback plan":   {Choice: Block, Reason: "no rollback plan"},
		"block: no approved plan":  {Choice: Block, Reason: "no approved plan"},
		"block: is it reversible?": {Choice: Block, Reason: "is it reversible?"},
		"block --force is unsafe":  {Choice: Block, Reason: "--force is unsafe"},
		"block .env is committed":  {Choice: Block, Reason: ".env is committed"},
		"block   ":                 {Choice: Block, Reason: ""},
		"reject, not block":        {Choice: Reject, Reason: "not block"},
		"Approved.":                {Choice: Approve, Reason: ""},
		"approve 좋습니다":             {Choice: Approve, Reason: "좋습니다"},
	} {
		if c, rest, ok := CutChoice(text); !ok || (Ballot{Choice: c, Reason: rest}) != expected {
			t.Errorf("CutChoice(%q) = %q, %q, %v", text, c, rest, ok)
		}
	}
	for _, c := range Choices {
		if actual, _, _ := CutChoice(string(c)); actual != c {
			t.Errorf("CutChoice(%q) = %q", c, actual)
		}
	}
}

func TestParseBallotAcceptsFormatVariants(t *testing.T) {
	for _, text := range []string{
		"VOTE: block\nREASON: no plan",
		"REASON: no\nplan\n\nVOTE: block",
		"**VOTE:** Block\n**REASON:** no plan",
		"**VOTE: Block** - no plan",
		"VOTE: **Block:** no plan",
		"`VOTE: block`\n`REASON: no plan`",
		"## Vote\n\n**Block**\n\n## Reason\nno plan",
		"- vote： block (no plan)",
		"| Vote | block |\n| Reason | no plan |",
		"VOTE: block\nno plan",
		"VOTE: block REASON: no plan",
		"VOTE: <block>, sadly\nREASON: no plan",
		"I read it. VOTE: block. REASON: no plan",
		"My final vote: I block - no plan",
		"VOTE 1: approve\nREASON: fine\nVOTE (item 2): block\nREASON: no plan",
		"VOTE: #2 block no plan\nVOTE: item 3: approve",
		"VOTE: block\nVOTE: BLOCK\nREASON: no plan",
		promptTemplate + "\nVOTE: block\nREASON: no plan",
		"VOTE: approve | reject | abstain\n\nVOTE: block: no plan",
		"> VOTE: approve\n```\nVOTE: reject\n```\n<think>\nVOTE: abstain</think>\nVOTE: block no plan",
		"## Vote\nI cannot approve this.\n\nVOTE: block no plan",
	} {
		if actual, err := ParseBallot(Sanitize(text), 2); err != nil || actual != (Ballot{Choice: Block, Reason: "no plan"}) {
			t.Errorf("ParseBallot(%q) = %+v, %v", text, actual, err)
		}
	}
}

func TestParseBallotRejectsAmbiguousVote(t *testing.T) {
	for expected, texts := range map[string][]string{
		"it had no VOTE line": {"", "I approve.", "> VOTE: approve", "```\nVOTE: approve\n```", "Ann said VOTE: approve", "Ann's vote: approve"},
		"its VOTE line did not give exactly one of the choices": {
			promptTemplate, "VOTE:", "VOTE: I would not approve this", "VOTE: not approve", "VOTE: ~~approve~~",
			"VOTE: blocker", "VOTE: block-level locks", "VOTE: disapprove", "VOTE: approve\nVOTE: I do not approve",
		},
		"approve counts only as the whole value": {
			"VOTE: approve or reject", "VOTE: approve? no", "VOTE: approve/reject", "VOTE: approve, reject", "VOTE: **approve** or **block**",
			"VOTE: approve... no, reject", "VOTE: approve would be wrong", "VOTE: approve - not!", "VOTE: approve\nor reject",
			"VOTE: approve only if the tests pass",
		},
		"it held two different votes":   {"VOTE: approve\nVOTE: reject", "VOTE: approve. VOTE: reject", "VOTE: approve VOTE: reject", "VOTE 2: abstain\nVOTE: approve", "## Vote\n- approve\n- reject\n- block"},
		"it had no vote on item 2":      {"VOTE 1: approve"},
		"block needs a reason":          {"VOTE: block", "VOTE: block.\nREASON:  ", "VOTE: block\nREASON: <why>", "VOTE: block\n> REASON: theirs"},
		"needs_revision needs a reason": {`VOTE: needs\_revision`},
	} {
		for _, text := range texts {
			if actual, err := ParseBallot(text, 2); err == nil || !strings.HasPrefix(err.Error(), expected) || actual != (Ballot{}) {
				t.Errorf("ParseBallot(%q) = %+v, %v; expected %q", text, actual, err, expected)
			}
		}
	}
}

func TestParseChecksAcceptsFormatVariants(t *testing.T) {
	for _, text := range []string{
		"C3: REFUTE it has one\nC7: SUPPORT",
		"C7: support\nC3: Refuted. it\nhas one",
		"**C3** - refute: it has one\n**C7 — SUPPORT**",
		"| Claim | Stance | Why |\n|---|---|---|\n| C3 | REFUTE | it has one |\n| C7 | SUPPORT | |",
		"|C3|No index|REFUTE|it has one|\n|C7|Slow|SUPPORT||",
		"1. [C3] REFUTE it has one\n2. c7) ✅ Support",
		"### C3\n**REFUTE**\nReason: it has one\n### C7\nSUPPORT",
		"C3: Support for indexes is missing\nREFUTE: it has one\n\nC7: It is slow.\nVerdict: support",
		"C3: REFUTE it has one; C7: SUPPORT",
		"Claim 3: REFUTE it has one\nClaim C7: SUPPORT",
		"C3: REFUTE it has one\nC7, C8 and C9: SUPPORT\nC1: REFUTE not shown",
		promptTemplate + "> C3: SUPPORT\nC3: REFUTE\nC3: REFUTE it has one\nC7: SUPPORT <reason>",
	} {
		checks, unparsedIDs := ParseChecks(text, []int{3, 7})
		if expected := []Check{{3, Refute, "it has one", 0}, {7, Support, "", 0}}; !slices.Equal(checks, expected) || unparsedIDs != nil {
			t.Errorf("ParseChecks(%q) = %+v, %v", text, checks, unparsedIDs)
		}
	}
}

func TestParseChecksReportsAmbiguousCheckAsUnparsed(t *testing.T) {
	for _, text := range []string{
		"", promptTemplate, "C70: SUPPORT", "> C7: SUPPORT", "C7: REFUTE", "C7: REFUTE <reason>", "C7: REFUTE\n\nThanks.",
		"C7: SUPPORT\nC7: REFUTE no", "C7: SUPPORT\nC7: on reflection I cannot support it", "C7: SUPPORT or REFUTE", "C7: SUPPORT|REFUTE|PASS reason",
		"C7: I do not support this", "C7: Support for IPv6 is missing", "C7: Supports three databases", "C7: Passwords are hashed",
		"C7: It is wrong because the docs say it is\nsupported only on Linux", "C7: fast\nVERDICT: pass",
	} {
		checks, unparsedIDs := ParseChecks("C2: PASS unsure\n"+text, []int{7, 2})
		if !slices.Equal(checks, []Check{{2, Pass, "unsure", 0}}) || !slices.Equal(unparsedIDs, []int{7}) {
			t.Errorf("ParseChecks(%q) = %+v, %v", text, checks, unparsedIDs)
		}
	}
}
