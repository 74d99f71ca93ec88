package project

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

const maxReasonChars = 300

var (
	authFailurePattern = regexp.MustCompile(`Authentication failed|could not read (Username|Password)|Permission denied|error: 40[13]`)
	// diagnosticLinePattern matches the errors of git and ssh, and not what a credential helper or the server prints.
	diagnosticLinePattern = regexp.MustCompile(`(?m)^(?:(?:fatal|error|ERROR|ssh): |Load key |Bad owner or permissions|Connection (?:closed|reset|timed)|` +
		`Host key |\S+: Permission denied \(|.*: (?:command )?not found\r?$).*`)
	urlPattern = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://\S*[^\s':.]`)
	// credentialFieldPattern captures the user information of a URL, or the value of an HTTP header.
	credentialFieldPattern = regexp.MustCompile(`://(.*)@|extraheader\n[^:]*:(.*)`)
)

// describeFetchFailure returns a summary of a common failure cause, based on stderr and timedOut, or "".
func describeFetchFailure(stderr string, timedOut bool) string {
	switch {
	case timedOut:
		return ": it took over a minute"
	case authFailurePattern.MatchString(stderr):
		return ": the bot could not log in"
	case strings.Contains(stderr, "Host key verification failed"):
		return ": its ssh host key is not known"
	case strings.Contains(stderr, "No space left"):
		return ": the bot's disk is full"
	}
	return ""
}

// listCredentials returns the credentials in settings, longest first.
func listCredentials(settings []string) (credentials []string) {
	const minLength = 4 // keeps the ssh user "git"
	for _, match := range credentialFieldPattern.FindAllStringSubmatch(strings.Join(settings, "\n"), -1) {
		// Git splits a password at an unescaped delimiter, and then reports a part of it as the host.
		for part := range strings.FieldsFuncSeq(match[1]+match[2], func(r rune) bool { return strings.ContainsRune(":@/?# ", r) }) {
			decoded, _ := url.PathUnescape(part)
			credentials = append(credentials, part, decoded)
		}
	}
	credentials = slices.DeleteFunc(credentials, func(credential string) bool { return len(credential) < minLength })
	slices.SortFunc(credentials, func(a, b string) int { return len(b) - len(a) })
	return credentials
}

// extractFetchReason returns a sentence with the errors in stderr, without URLs and credentials, or "" if it has none.
func extractFetchReason(stderr string, credentials []string) string {
	reason := urlPattern.ReplaceAllString(strings.Join(diagnosticLinePattern.FindAllString(stderr, -1), " "), "[URL]")
	if reason == "" {
		return ""
	}
	for _, credential := range credentials {
		reason = strings.ReplaceAll(reason, credential, "[secret]")
	}
	return " Git reported: “" + reply.Truncate(rt.CollapseWhitespace(strings.ToValidUTF8(reason, "")), maxReasonChars) + "”"
}
