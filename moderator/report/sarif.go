package report

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// SARIF is a SARIF 2.1.0 log.
type SARIF struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name string `json:"name"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool `json:"executionSuccessful"`
}

type sarifResult struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
			EndLine   int `json:"endLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

var sarifLevels = map[reply.Severity]string{reply.SeverityCritical: "error", reply.SeverityMajor: "warning", "": "warning", reply.SeverityMinor: "note"}

// sarifTextEscaper prevents a finding from becoming a placeholder or an embedded link.
var sarifTextEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

// NewSARIF returns the unresolved findings of review. The execution is unsuccessful if a verdict or a changed file is missing.
func NewSARIF(review *rt.ReviewResult) SARIF {
	isVerdictMissing := slices.ContainsFunc(review.ReviewerVerdicts, func(v rt.ReviewerVerdict) bool { return v.Verdict == "" })
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{!isVerdictMissing && len(review.OmittedFiles) == 0}}}
	run.Tool.Driver.Name = "Roundtable"
	for _, finding := range review.UnresolvedFindings() {
		result := sarifResult{RuleID: "finding", Level: sarifLevels[finding.Severity], Locations: findSARIFLocations(finding)}
		result.Message.Text = sarifTextEscaper.Replace(fmt.Sprintf("%s (%s; found by %s)", finding.Text, finding.Status, rt.JoinWithAnd(finding.ListFinders())))
		run.Results = append(run.Results, result)
	}
	return SARIF{Version: "2.1.0", Runs: []sarifRun{run}}
}

// findSARIFLocations returns the first of finding's citations whose lines exist in the project, or nil.
func findSARIFLocations(finding rt.Finding) []sarifLocation {
	for _, claim := range finding.ListClaims() {
		for _, citation := range claim.Citations {
			if citation.RawRange == [2]int{} && citation.StartLine > 0 && (citation.Found || citation.Lines != "") {
				var location sarifLocation
				physical := &location.PhysicalLocation
				physical.ArtifactLocation.URI = (&url.URL{Path: citation.Path}).String()
				physical.Region.StartLine, physical.Region.EndLine = citation.StartLine, max(citation.StartLine, citation.EndLine)
				return []sarifLocation{location}
			}
		}
	}
	return nil
}
