package reply

import (
	"regexp"
	"strings"
)

// maxErrorBytes is an upper bound on the size of an error message, including its JSON or HTML.
const maxErrorBytes = 3000

// An error phrase must end its clause: "Rate limit exceeded errors are…" is prose.
const clauseEndPattern = `(?:\s*(?:$|[\n.:;!·∙|({\[])|, please| [-—–] )`

const loginPhrasePattern = `(?:you are |you're )?not (?:logged|signed) in|(?:invalid|incorrect|missing|no) (?:x-)?api[ _-]key(?: provided| found)?` +
	`|api key (?:is )?(?:not valid|invalid|missing|expired)|please (?:run \W?(?:\w+ )*/?login\W?|(?:log|sign) ?in(?: again| first)?|set an auth method.*)` +
	`|authentication[ _](?:failed|required|error)|failed to (?:authenticate|log ?in)|login (?:required|failed|expired)` +
	`|(?:your )?(?:oauth |access )?(?:token|session) (?:has )?(?:expired|been revoked|revoked)|(?:401 )?unauthorized`

const limitPhrasePattern = `(?:[\w-]+ ){0,2}(?:usage|rate|hour|weekly|session)[ _]limit (?:reached|exceeded)(?: for .*)?|you.ve (?:hit|reached) your (?:\w+ )?limit` +
	`|(?:your )?credit balance is too low(?: to .*)?|you exceeded your current quota|quota exceeded(?: for .*)?|(?:429 )?too many requests`

const servicePhrasePattern = `(?:50\d )?(?:internal server error|bad gateway|service unavailable|gateway time-?out)|403 forbidden|overloaded` +
	`|request timed out|connection (?:error|refused)|prompt is too long|execution error|an (?:unexpected |unknown )?error (?:has )?occurred`

var (
	knownErrorPattern = regexp.MustCompile(`(?i)^\W*(?:(?:fatal )?error\W+)?(?:http )?(?:` + loginPhrasePattern + `|` + limitPhrasePattern + `|` + servicePhrasePattern + `)` + clauseEndPattern)
	// rawErrorPattern matches error output from a program.
	rawErrorPattern = regexp.MustCompile(`(?is)^\W*(?:api error(?::| \()|(?:stream )?error(?: code)?\W+(?:http )?[45]\d\d\b|(?:stream )?error\W+.{0,60}(?:status(?: code)?\W+[45]\d\d\b|(?-i:\bE[A-Z]{6,}\b)|fetch failed|api[ _]key)` +
		`|(?-i:[\w.]+(?:Error|Exception)): )|^[\[\s]*\{\s*(?:"type":\s*"error"|"error":\s*["{]).*[}\]]$|^<(?:!doctype )?html.*<title>[^<]*\b[45]\d\d\b`)
	// discussionPattern matches prose that discusses an error.
	discussionPattern = regexp.MustCompile(`(?i)\b(?:I|we|our|users|should|means|(?:that|this|it) is (?:what|why|how))\b|[\p{Hangul}\p{Han}\p{Hiragana}]`)

	loginErrorPattern = regexp.MustCompile(`(?i)\b(?:401|` + loginPhrasePattern + `)`)
	limitErrorPattern = regexp.MustCompile(`(?i)\b(?:429|rate_limit|` + limitPhrasePattern + `)`)

	stackFramePattern = regexp.MustCompile(`^\s+(?:at \S.*(?::\d+\)?|\(\w+ \w+\))(?: \{)?$|File ".*", line \d+|\S+\.go:\d+|from \S+:\d+:in )|^thread '.*' panicked at |^goroutine \d+ \[`)
	traceLinePattern  = regexp.MustCompile(`^(?:\s|Traceback \(|During handling of |The above exception |panic: |fatal error: |\[signal |created by |Caused by: ` +
		`|Exception in thread |Unhandled |An unexpected |thread '|called \W|note: run with |[\w.$]*(?:Error|Exception)\b[^:]{0,40}:)`)
	prosePattern = regexp.MustCompile(`\pL+,? \pL+,? \pL+|[\p{Hangul}\p{Han}\p{Hiragana}]{2}`)
)

var (
	// toolCallStartPattern matches a tool call in a chat template's syntax or as bare JSON, after at most one sentence that announces it.
	toolCallStartPattern = regexp.MustCompile(`(?i)^(?:(?:let me|let's|i'll|i will|i need to) [^\n<]{0,200}\s*)?(?:\x60{3}(?:json|xml)?\s*)?(?:` +
		`(?:[<\[][|｜]?(?:\w+[:｜])?(?:tool[_▁ ]?(?:call|use|code|request)|function[_=]|invoke |python_tag|start_action)[^>\]\n]*[>\]]|\x60{3}tool_\w+)` +
		`(?:\s*(?:$|[{\[<])|\s*[\w.:]+\s*[{(\[<])` +
		`|(?:<\|start\|>assistant)?<\|channel\|>\w+ to=` +
		`|\[?\s*\{\s*(?:"type":\s*"\w+",\s*)?(?:"tool_calls":|"(?:name|tool|function)":\s*"[\w.-]+",\s*"(?:arguments|parameters|args|input)":))`)
	// textAfterCallPattern matches prose that follows the end of the last tag or JSON value.
	textAfterCallPattern = regexp.MustCompile(`(?:</[^<>]+>|[|｜]>|\}|\n\x60{3})[^<>{}]*(?:\pL+ \pL+|\p{Hangul}|\p{Han})[^<>{}]*$`)
)

// ToolCallAsText is the result of DetectErrorText for a reply that is only a tool call.
const ToolCallAsText = "tool call written as text"

// DetectErrorText returns the cause if sanitized is unusable: it is empty, or is only
// a tool call, a login error, an API error or a stack trace. Otherwise it returns "".
func DetectErrorText(sanitized string) string {
	switch {
	case strings.Trim(sanitized, " \t\n.…`") == "":
		return "empty reply"
	case toolCallStartPattern.MatchString(sanitized) && !textAfterCallPattern.MatchString(sanitized) && scanMarkers(sanitized) == nil:
		return ToolCallAsText
	case isStackTrace(sanitized):
		return "stack trace"
	case !isErrorMessage(sanitized):
		return ""
	case loginErrorPattern.MatchString(sanitized):
		return "not logged in"
	case limitErrorPattern.MatchString(sanitized):
		return "usage limit reached"
	}
	return "API error"
}

func isErrorMessage(sanitized string) bool {
	if len(sanitized) > maxErrorBytes || isQuoted(sanitized) || !knownErrorPattern.MatchString(sanitized) && !rawErrorPattern.MatchString(sanitized) {
		return false
	}
	// A JSON or HTML payload can contain any text, so only the text outside it is tested.
	outsidePayload := sanitized
	if from, to := strings.IndexAny(sanitized, "{<"), strings.LastIndexAny(sanitized, "}>"); 0 <= from && from < to {
		outsidePayload = sanitized[:from] + sanitized[to:]
	}
	return len(outsidePayload) <= 500 && !discussionPattern.MatchString(outsidePayload) && scanMarkers(outsidePayload) == nil
}

func isStackTrace(sanitized string) bool {
	hasFrame := false
	for line := range strings.SplitSeq(sanitized, "\n") {
		if stackFramePattern.MatchString(line) {
			hasFrame = true
		} else if !traceLinePattern.MatchString(line) && prosePattern.MatchString(line) {
			return false
		}
	}
	return hasFrame && scanMarkers(sanitized) == nil
}

// IsPromptEcho reports whether sanitized consists only of lines of prompt, which weak models produce.
func IsPromptEcho(sanitized, prompt string) bool {
	promptLines := map[string]bool{"": true}
	for line := range strings.Lines(prompt) {
		promptLines[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(sanitized) {
		if !promptLines[strings.TrimSpace(line)] {
			return false
		}
	}
	return sanitized != ""
}
