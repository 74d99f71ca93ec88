package report_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestSARIFHasOnlyUnresolvedFindings(t *testing.T) {
	actual, err := json.Marshal(report.NewSARIF(&rt.ReviewResult{
		Findings: []rt.Claim{
			{ID: 1, Author: "ann", Text: "See [x](y) {0}", Severity: reply.SeverityMinor, Citations: []rt.Citation{{Path: "missing.go", StartLine: 1}}},
			{ID: 2, Author: "bob", Text: "A leak.", Severity: reply.SeverityCritical, Citations: []rt.Citation{{Path: "db/a b.go", StartLine: 3, EndLine: 4, Found: true}}},
		},
		DroppedFindings: []rt.Claim{{ID: 3, Author: "ann", Text: "A race."}},
	}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"Roundtable"}},"invocations":[{"executionSuccessful":true}],"results":[
		{"ruleId":"finding","level":"error","message":{"text":"A leak. (unverified; found by bob)"},
			"locations":[{"physicalLocation":{"artifactLocation":{"uri":"db/a%20b.go"},"region":{"startLine":3,"endLine":4}}}]},
		{"ruleId":"finding","level":"note","message":{"text":"See [x] (y) {{0}} (unverified; found by ann)"}}]}]}`, string(actual))
}
