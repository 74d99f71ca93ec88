package reply

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPermissiveAnswerCountsAsWholeValue(t *testing.T) {
	for _, template := range []string{
		"LABEL: WORD", "**LABEL: WORD**", "LABEL: ✅ **WORD**!", "LABEL: WORD 👍🏽", "- LABEL： 「WORD」。", "| LABEL | WORD |",
		"## LABEL\n\n`WORD`", "LABEL: WORD.\nREASON: If anything, it is overdue. Why wait?", "LABEL: WORD\ncode_quality: 5",
		"The old test would fail, and nothing can block it.\nIt prints `FAIL` no more.\nLABEL: WORD", promptTemplate + "LABEL: WORD",
		"## LABEL\nThe change is small and sound.\n\nLABEL: WORD", "> LABEL: reject\n\nLABEL: WORD", "Security LABEL: WORD\nLABEL: WORD",
	} {
		vote := strings.NewReplacer("LABEL", "VOTE", "WORD", "approve").Replace(template)
		if ballot, err := ParseBallot(vote, 1); err != nil || ballot.Choice != Approve {
			t.Errorf("Vote(%q) = %+v, %v", vote, ballot, err)
		}
		verdict := strings.NewReplacer("LABEL", "VERDICT", "WORD", "pass").Replace(template)
		if markers := ParseMarkers(verdict); markers.Verdict != VerdictPass || markers.VerdictErrorMessage != "" {
			t.Errorf("Read(%q) = %+v", verdict, markers)
		}
	}
}

func TestQualifiedOrContradictedAnswerIsUnparsed(t *testing.T) {
	for _, template := range []string{
		"LABEL: WORD only if the SQL injection is fixed", "LABEL: WORD with required changes", "LABEL: WORD, assuming the backup exists",
		"LABEL: WORD 불가", "LABEL: WORD 하지 않습니다", "LABEL: WORD (unter Vorbehalt)", "LABEL: WORD。ただし条件付き", "LABEL: WORD. Not yet.",
		"LABEL: WORD?", "LABEL: **WORD** (?)", "LABEL: ~~WORD~~", "LABEL: ❌ WORD", "LABEL: WORD 👎", "🚫 LABEL: WORD", "LABEL: !WORD", "LABEL: [ ] WORD",
		"LABEL (once it is fixed): WORD", "LABEL: WORD,\nsofern es stimmt", "LABEL: WORD\n(only if it is fixed)", "Fixture:\n\n    LABEL: WORD",
		"LABEL: WORD\n\n**Overall: FAIL**", "LABEL: WORD\n\n최종 판정: 불합격", "LABEL: WORD\n\n**Rejected**", "LABEL: WORD\n\n| security | fail |",
		"LABEL: WORD\n\nDecision - do not merge", "LABEL: WORD\n\nOn balance this is a FAIL for me", "LABEL: WORD\nSecurity LABEL: nein",
		"Fixture:\n  LABEL: WORD\nLABEL: REQUEST_CHANGES", "LABEL: WORD\nLABEL: 보류", "LABEL: WORD\nLABEL: ❌", "LABEL: WORD\n## LABEL\nabgelehnt",
		"LABEL:\n☐ WORD\n☐ conditional\n☑ fail", "LABEL:\n- [ ] WORD\n- [x] reject", "LABEL: WORD\nLABEL: ☐ WORD ☐ conditional ☑ fail",
		"LABEL: Block storage is fine, so WORD", "LABEL: Reject rates are low", "LABEL: reject 하지 않습니다", "LABEL: reject, no wait, WORD",
		"LABEL:\n☐ reject\n☑ WORD",
	} {
		vote := strings.NewReplacer("LABEL", "VOTE", "WORD", "approve").Replace(template)
		if ballot, err := ParseBallot(vote, 1); err == nil || !strings.Contains(err.Error(), "“") {
			t.Errorf("Vote(%q) = %+v, %v", vote, ballot, err)
		}
		verdict := strings.NewReplacer("LABEL", "VERDICT", "WORD", "pass").Replace(template)
		if markers := ParseMarkers(verdict); markers.Verdict != "" || !strings.Contains(markers.VerdictErrorMessage, "“") {
			t.Errorf("Read(%q) = %+v", verdict, markers)
		}
	}
}

func TestSynonymsAndFullWidthFormsAreParsed(t *testing.T) {
	for text, expected := range map[string]Verdict{
		"**VERDICT: APPROVE**": VerdictPass, "ＶＥＲＤＩＣＴ：ＰＡＳＳ": VerdictPass, "VERDICT: REQUEST_CHANGES": VerdictFail,
		"VERDICT: fail - the tests do not pass": VerdictFail, "VERDICT: conditional on a fix": VerdictConditional,
	} {
		if markers := ParseMarkers(text); markers.Verdict != expected {
			t.Errorf("Read(%q) = %+v", text, markers)
		}
	}
	if ballot, err := ParseBallot("ＶＯＴＥ：ｒｅｊｅｃｔ\nＲＥＡＳＯＮ：太贵，不值", 1); err != nil || ballot != (Ballot{Choice: Reject, Reason: "太贵，不值"}) {
		t.Errorf("Vote = %+v, %v", ballot, err)
	}
}

func TestSupportWithReasonCounts(t *testing.T) {
	for _, rest := range []string{
		"", " seen", " it holds", " Neither schema has it", " conclude pauses at rt/agenda.go:175", " rt/agenda.go:14, applied later",
		" Same as C2; count() never looks", " I checked all eleven. One nuance: it is clipped, but only there", " (a.go:3) it is there",
		" - Only one caller exists", ": If the list is empty it panics", ", the schema has it", " streaming replication needs no restart",
		" el esquema tiene esa tabla", " 확인 결과, 해당 테이블은 없습니다", " 확인했습니다", " 스키마에 해당 테이블이 없습니다", " 테이블이 존재합니다", " - 코드에서 확인함", " 数据库中确实没有这个表", " Das Schema hat keine Tabelle",
	} {
		if checks, _ := ParseChecks("C1: SUPPORT"+rest, []int{1}); len(checks) != 1 || checks[0].Stance != Support {
			t.Errorf("%q: %s", rest, DescribeUnparsedChecks("C1: SUPPORT"+rest, []int{1}))
		}
	}
}

func TestQualifiedSupportIsUnparsed(t *testing.T) {
	texts := []string{"C1: ❌ SUPPORT it holds", "C1: ~~SUPPORT~~ it holds", "C1 (partially): SUPPORT it holds", "C1: SUPPORT (weak)\nC1: SUPPORT it holds"}
	for _, rest := range []string{
		" (partially) - its size is 40, not 10", " 불가", " 할 수 없습니다", " 어렵습니다", " 부분적으로 맞지만 크기는 40입니다", " できません", "（一部）", " teilweise",
		" en partie - la taille est 40", " [weak] it may hold", " (the first half) - see above", " with reservations about the size", ", but its size is 40",
		" only if the backup exists", " - Partially, its size is 40", " up to half: its size is 40", ", sofern das Backup existiert", " withheld", " 50%",
		" tentatively because it may hold", " Correct, but its size is 40", " the first half, REFUTE the second", "?", " (?)", " 👎", " is not possible here",
		" 라고 보기는 어렵습니다", " conditional on the backup", " denied because the size is 40", " IF THE BACKUP EXISTS", "\nREASON: Partially true",
		" sofern das Backup existiert", " à condition que la sauvegarde existe", " siempre que exista la copia",
		"\nunless the table is empty", " it holds\nC1: on reflection it is wrong",
	} {
		texts = append(texts, "C1: SUPPORT"+rest)
	}
	for _, text := range texts {
		if checks, _ := ParseChecks(text, []int{1}); checks != nil || !strings.Contains(DescribeUnparsedChecks(text, []int{1}), "“") {
			t.Errorf("Checks(%q) = %+v", text, checks)
		}
	}
}

func TestProblemQuotesOneTruncatedLine(t *testing.T) {
	tail := strings.Repeat(" and\tmore", 100) + "\nsecond line"
	_, err := ParseBallot("VOTE: approve with conditions"+tail, 1)
	for expected, problem := range map[string]string{
		"“VOTE: approve with conditions and more": err.Error(),
		"“VERDICT: pass 불가":                       ParseMarkers("VERDICT: pass 불가" + tail).VerdictErrorMessage,
		"“**Overall: FAIL**”":                     ParseMarkers("Verdict: pass\n\n**Overall: FAIL**").VerdictErrorMessage,
		"no single VERDICT line":                  ParseMarkers("Fine.").VerdictErrorMessage,
		"“C1: SUPPORT (partially)":                DescribeUnparsedChecks("C1: SUPPORT (partially)"+tail, []int{1}),
		"C1 had a REFUTE or PARTLY with no reason: “C1: REFUTE”; it had no line for C2, C3": DescribeUnparsedChecks("C1: REFUTE", []int{1, 2, 3}),
	} {
		if !strings.Contains(problem, expected) || strings.ContainsAny(problem, "\n\t") || utf8.RuneCountInString(problem) > 320 {
			t.Errorf("problem %q, expected %q", problem, expected)
		}
	}
}

func TestOwnPositionOutranksOtherLines(t *testing.T) {
	for _, text := range []string{
		"POSITION: One queue.\n\nAnn:\n- Position: Two queues.", "POSITION: One queue.\nposition: absolute;", "Position: One queue.\n  position: 3",
		"POSITION: One queue.\n- POSITION: Two queues.", "POSITION: One queue.\nPOSITION (Ann): Two.", "POSITION: Two.\nFinal position: One queue.",
	} {
		if markers := ParseMarkers(text); markers.Position != "One queue." {
			t.Errorf("Read(%q) = %+v", text, markers)
		}
	}
	if markers := ParseMarkers("POSITION: No."); markers.Position != "No." {
		t.Errorf("Read = %+v", markers)
	}
}

func TestNoneValueYieldsNoMarker(t *testing.T) {
	for value, expected := range map[string]bool{
		"None": false, "**none**.": false, "N/A": false, "no": false, "(none)": false, "No issues found.": false, "None — it is clean": false, "없음": false, "<why>": false,
		"None of the tests run": true, "No index exists": true, "No longer true after C3": true, "인덱스가 없습니다": true,
	} {
		markers := ParseMarkers("CLAIM 1: " + value + "\nPROPOSAL: " + value + "\nCHANGED: " + value)
		if (markers.Claims != nil) != expected || (markers.Proposals != nil) != expected || markers.Changed != expected {
			t.Errorf("%q: %+v", value, markers)
		}
	}
	for _, text := range []string{"CHANGED: No, I keep it", "CHANGED: unchanged", "CHANGED: I have not changed my mind", "### Changed\n- the parser", "changed: true"} {
		if ParseMarkers(text).Changed {
			t.Errorf("%q declares a change", text)
		}
	}
}

func TestVendorReasoningIsStripped(t *testing.T) {
	for _, text := range []string{
		"<|channel>thought\nVOTE: approve\n<channel|>VOTE: block", "<mm:think>VOTE: approve</mm:think>VOTE: block", "VOTE: approve\n</mm:think>\nVOTE: block",
		"<|START_THINKING|>x<|END_THINKING|>VOTE: block", `<thinking effort="high"> hmm </thinking> VOTE: block`, "VOTE: block\n<think> or approve </think>",
	} {
		if sanitized := Sanitize(text); sanitized != "VOTE: block" {
			t.Errorf("Clean(%q) = %q", text, sanitized)
		}
	}
}

func TestReasoningTagInProseIsKept(t *testing.T) {
	for _, text := range []string{
		"Findings:\n- <think> blocks leak into the UI\n- the parser is slow", "1. <think> leaks\n2. </think> too", "Findings:\n<think> blocks leak\nIt is slow",
		"<think> tags leak into the UI.", "- a stray </think>\n- it is slow", "CLAIM 1: <think> is not stripped\nVERDICT: fail", "- **<think>** leaks\n- slow",
		"It prints <think>hi</think> before each answer.", "- <think> 블록이 노출됩니다\n- 느립니다", "It leaks. <think> opens and </think> closes it.",
	} {
		if sanitized := Sanitize(text); sanitized != text {
			t.Errorf("Clean(%q) = %q", text, sanitized)
		}
	}
}

func TestToolCallAsWholeReplyIsErrorText(t *testing.T) {
	const call = `{"name":"read","arguments":{"path":"a.go"}}`
	for text, expected := range map[string]bool{
		"<tool_call>" + call + "</tool_call>": true, "<tool_call>\n" + call: true, call: true, "```json\n" + call + "\n```": true,
		"[TOOL_CALLS]read[ARGS]{}": true, "<|tool_call>call:read{path:a}<tool_call|>": true, "<function=read><parameter=path>a</parameter></function>": true,
		"Let me read it.\n<minimax:tool_call><invoke name=\"read\"></invoke></minimax:tool_call>": true,
		"<tool_call> tags leak into the UI.":                                                      false, "<tool_call>" + call + "</tool_call> is what it printed.": false, `{"name":"shop"}`: false,
	} {
		if fault := DetectErrorText(Sanitize(text)); (fault != "") != expected {
			t.Errorf("Fault(%q) = %q", text, fault)
		}
	}
}

func TestCitationFormsAreParsed(t *testing.T) {
	quoted := Citation{"a.go", 2, 2, "it's invented"}
	for text, expected := range map[string]Citation{
		"a.go:2 'it's invented'": quoted, "a.go:2 „it's invented“": quoted, "a.go:2: « it's invented »": quoted, "a.go:2 ‘it's invented’": quoted,
		"a.go:2 『it's invented』": quoted, "„it's invented“ (a.go:2)": quoted,
		"a.go:2's callers' names": {"a.go", 2, 2, ""}, "a.go:2, 3 callers": {"a.go", 2, 2, ""}, "`x` and a.go:2`": {"a.go", 2, 2, ""},
		"a.go:2,99 shows it": {"a.go", 2, 99, ""}, "a.go:2, 5-7 and 99.": {"a.go", 2, 99, ""},
		"See `docs/my notes.md:2` \"x\"": {"docs/my notes.md", 2, 2, "x"}, `See "docs/my notes.md:2".`: {"docs/my notes.md", 2, 2, ""},
	} {
		if citations := ParseCitations(text); !slices.Equal(citations, []Citation{expected}) {
			t.Errorf("Citations(%q) = %+v", text, citations)
		}
	}
}
