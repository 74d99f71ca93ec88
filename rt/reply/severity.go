package reply

import (
	"regexp"
	"strings"
)

// Severity is the impact that a reviewer assigns to a finding. It is empty if the reviewer gave none.
type Severity string

// Severity values.
const (
	SeverityCritical Severity = "critical"
	SeverityMajor    Severity = "major"
	SeverityMinor    Severity = "minor"
)

// severityPrefixPattern matches "[major]", "**(Major)**" or "major:", but not the first word of "Major versions differ".
var severityPrefixPattern = regexp.MustCompile("(?i)^[*_`\\s]*(?:\\\\?[\\[(][*_ ]*(critical|major|minor)[*_ ]*\\\\?[\\])]|(critical|major|minor)[*_`]*(?::|\\s[—–-]))" +
	"(?:[*_`]+(?:\\s|:))?[\\s:—–-]*")

// CutSeverity splits the severity from the start of a finding. If there is none, or nothing follows it, text is finding.
func CutSeverity(finding string) (severity Severity, text string) {
	match := severityPrefixPattern.FindStringSubmatch(finding)
	if match == nil || match[0] == finding {
		return "", finding
	}
	return Severity(strings.ToLower(match[1] + match[2])), finding[len(match[0]):]
}

// FormatFinding is the inverse of CutSeverity.
func FormatFinding(severity Severity, text string) string {
	if severity == "" {
		return text
	}
	return "[" + string(severity) + "] " + text
}

// Rank returns a sort key that is lowest for SeverityCritical. A missing severity ranks between SeverityMajor and SeverityMinor.
func (s Severity) Rank() int {
	return map[Severity]int{SeverityCritical: -2, SeverityMajor: -1, SeverityMinor: 1}[s]
}
