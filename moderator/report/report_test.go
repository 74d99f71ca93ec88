package report_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/moderator/render"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestPublicJSONContainsNoStoredStruct(t *testing.T) {
	var checkType func(reflect.Type)
	checkType = func(typ reflect.Type) {
		if typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			checkType(typ.Elem())
		} else if typ.Kind() == reflect.Struct {
			assert.Equal(t, "roundtable/moderator/report", typ.PkgPath(), "package of %s", typ)
			for i := range typ.NumField() {
				checkType(typ.Field(i).Type)
			}
		}
	}
	checkType(reflect.TypeFor[report.Report]())
	checkType(reflect.TypeFor[report.GuestView]())
}

func TestPhasesKeepTheirPublicNames(t *testing.T) {
	for phase, expected := range map[rt.Phase]string{
		"": "", rt.PhaseImplementing: "implementing", rt.PhaseInReview: "in review", rt.PhaseReworking: "reworking",
		rt.PhasePassed: "passed review", rt.PhaseNeedsInput: "stopped for a person",
	} {
		assert.Equal(t, expected, report.New(&rt.Branch{Phase: phase}, nil, render.EntryText).Phase)
	}
}

func TestReviewAndUsageKeepTheirPublicKeys(t *testing.T) {
	citation := rt.Citation{RawPath: "a.go", Path: "src/a.go", StartLine: 1, EndLine: 2, Quote: "q", Found: true, Lines: "l", Problem: "p"}
	var b rt.Branch
	b.TotalUsage = rt.Usage{Input: 1, Output: 2, USD: 0.5, Estimated: true}
	b.ReviewResult = &rt.ReviewResult{
		Verdict: reply.VerdictFail, Commit: "abc", OmittedFiles: []rt.Omission{{Name: "a.png", Reason: "binary"}},
		ReviewerVerdicts: []rt.ReviewerVerdict{{Participant: "ann", Role: rt.Proposer, Verdict: reply.VerdictPass, Reason: "r"}},
		Findings: []rt.Claim{{
			ID: 3, Author: "ann", Text: "t", Result: rt.Struck, Citations: []rt.Citation{citation},
			Checks: []rt.ClaimCheck{{Checker: "bob", Stance: reply.Refute, Reason: "r"}},
			Strike: &rt.Override{Actor: "mia", Reason: "r", PreviousOutcome: rt.Blocked},
		}},
	}
	r := report.New(&b, nil, render.EntryText)
	actual, err := json.Marshal([]any{r.Usage, r.Review})
	require.NoError(t, err)
	assert.JSONEq(t, `[{"input_tokens":1,"output_tokens":2,"cached_input_tokens":0,"cost_complete":true,"cost_usd":0.5,"estimated":true},
		{"verdict":"fail","commit":"abc","left_out":[{"name":"a.png","why":"binary"}],
		"opinions":[{"participant":"ann","role":"proposer","verdict":"pass","reason":"r"}],
		"findings":[{"id":3,"author":"ann","text":"t","result":"struck","status":"contested","finders":["ann"],
			"citations":[{"written":"a.go","path":"src/a.go","from":1,"to":2,"quote":"q","found":true,"lines":"l","problem":"p"}],
			"checks":[{"by":"bob","stance":"refute","reason":"r"}],"strike":{"by":"mia","reason":"r","over":"blocked"}}]}]`, string(actual))
}
