package command

import (
	"regexp"
	"slices"
	"strings"
)

var focusArg = Arg{Name: "focus", Help: "What the reviewers should look at most", Kind: ArgText, Optional: true, Placeholder: "TEXT",
	cutPrefix: func(line string) (string, string) { return line, "" },
	setValue:  func(cmd *Parsed, value string) error { cmd.Focus = value; return nil },
}

// pullRequestPattern matches the start of a pull request's number or URL.
var pullRequestPattern = regexp.MustCompile(`^(?:[#!]\d|\w+://\S+/(?:pulls?|merge_requests)/\d)`)

// findFocusedRef returns the ref in the values of a review command, or "" if they have no focus or have an option.
func findFocusedRef(values []ArgValue) string {
	if len(values) != 2 || values[0].Name != "ref" {
		return ""
	}
	return values[0].Text
}

// isReviewSentence reports whether the ref in values is a word that starts a phrase, as in "review the design".
func isReviewSentence(values []ArgValue) bool {
	ref := strings.ToLower(findFocusedRef(values))
	return slices.Contains(continuationWords, ref) || slices.Contains(finiteVerbs, ref) || slices.Contains(fileReferences, ref) || isQuestionWord(ref)
}

// isPlausibleReviewTopic reports whether line is a review command with a focus whose ref could be any word, as in "Review Q3 pricing".
func isPlausibleReviewTopic(line string) bool {
	spec, values, _ := ParseLine(line)
	ref := findFocusedRef(values)
	return spec == Review && ref != "" && !pullRequestPattern.MatchString(ref)
}
