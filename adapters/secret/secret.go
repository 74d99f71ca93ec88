// Package secret recognizes credentials: in text, by value or by a vendor's format, and in files, by path.
package secret

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	replacement = "[secret]"
	// minLiteralBytes is the length from which a value that is not a word matches anywhere.
	minLiteralBytes = 8
	// minValueBytes is the length below which a value is ignored.
	minValueBytes = 4
)

// placeholderKeys are the dummy API keys in the documentation of local model servers. They are not secrets.
var placeholderKeys = strings.Fields(`none empty dummy ollama lm-studio not-needed`)

var (
	// wordPattern matches a single word in lower case, title case or upper case, and consonantRunPattern excludes most random letters.
	wordPattern         = regexp.MustCompile(`^(\p{Lu}?[\p{Ll}\p{Lo}]{1,14}|\p{Lu}{1,14})$`)
	consonantRunPattern = regexp.MustCompile(`(?i)[b-df-hj-np-tv-xz]{6}`)
)

// maxPrefixBytes limits the text before a value that is matched against credentialPrefixPattern.
const maxPrefixBytes = 100

var (
	// credentialPrefixPattern matches text whose suffix identifies the following value as a credential.
	credentialPrefixPattern = regexp.MustCompile(`(?i)(` +
		`(passw(or)?d|passphrase|pwd|[_.-]pass|secret|token|(api|access|secret)[ _-]?key)[\\"'*\x60\]]*[ \t]*([:=>]{1,2}|\s+value:)[ \t*]*|` +
		`passw(or)?d[ \t]+(is[ \t]+)?|\bpass=|\bbearer |\bidentified by |` + // PASSWORD 'x', --password x
		`\s(-u|--user) \S+:|\bmysql\w* .*-p|(^|\s)[^\s:]+:[\d*]+:[^\s:]+:[^\s:]+:` + // curl, mysql, a line of .pgpass
		`)[\\"'\x60]*$`)
	wordStartPattern = regexp.MustCompile(`^\w`)
)

// tokenFormats match vendors' tokens. Each pattern has a literal prefix, which speeds up scanning a large project.
var tokenFormats = compilePatterns(
	`sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})`, // Anthropic, OpenAI, OpenRouter, DeepSeek
	`AIza[\w-]{35,}`, `GOCSPX-[\w-]{24,}`, `ya29\.[\w-]{30,}`, // Google
	`gsk_[A-Za-z0-9]{40,}`, `xai-[A-Za-z0-9]{40,}`, `hf_[A-Za-z0-9]{30,}`, // Groq, xAI, Hugging Face
	`gh[pousr]_[A-Za-z0-9]{30,}`, `github_pat_\w{30,}`, `glpat-[\w-]{20,}`,
	`xox[abeprs]-\d+-[A-Za-z0-9-]{10,}`, `xapp-\d-[A-Za-z0-9-]{20,}`, `hooks\.slack\.com/services/T\w+/B\w+/\w{20,}`,
	`discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40,}`,
	`AKIA[A-Z0-9]{16}\b`, `ASIA[A-Z2-7]{16}\b`, `AccountKey=[A-Za-z0-9+/]{80,}=*`, // AWS, Azure
	`sk_live_[A-Za-z0-9]{20,}`, `rk_live_[A-Za-z0-9]{20,}`, `whsec_[A-Za-z0-9]{32,}`, // Stripe
	`npm_[A-Za-z0-9]{36,}`, `pypi-AgE[\w-]{40,}`, `dckr_pat_[\w-]{24,}`,
	`SG\.[\w-]{22}\.[\w-]{43}`, `shpat_[a-f0-9]{32}`, `dop_v1_[a-f0-9]{64}`, `hvs\.[\w-]{80,}`, // SendGrid, Shopify, DigitalOcean, Vault
)

var (
	// exampleTokenPattern matches the placeholder tokens that documentation uses.
	exampleTokenPattern = regexp.MustCompile(`(?i)x{8}|example|[_-]your[_-]`)
	// identifierEndPattern matches text after which a token's prefix is only the middle of a longer name or of base64 data.
	identifierEndPattern = regexp.MustCompile(`[^\\][A-Za-z0-9]$`)
	privateKeyPattern    = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)
)

func compilePatterns(expressions ...string) (patterns []*regexp.Regexp) {
	for _, expression := range expressions {
		patterns = append(patterns, regexp.MustCompile(expression))
	}
	return patterns
}

// Scanner finds the configured secrets and vendors' tokens in text. It is safe for concurrent use.
type Scanner struct {
	// literals match at any position. They are sorted by descending length, so that none is only partially redacted.
	literals []string
	// words also occur in ordinary text, so they match only in the position of a credential.
	words []*regexp.Regexp
}

// NewScanner returns a Scanner for the given secret values.
func NewScanner(values []string) *Scanner {
	s := &Scanner{}
	compareByLengthDescending := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, value := range slices.SortedFunc(slices.Values(values), compareByLengthDescending) {
		switch {
		case len(value) < minValueBytes || slices.Contains(placeholderKeys, strings.ToLower(value)):
		case len(value) < minLiteralBytes || wordPattern.MatchString(value) && !consonantRunPattern.MatchString(value):
			s.words = append(s.words, regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD"))))
		default:
			s.literals = append(s.literals, value)
		}
	}
	return s
}

// Redact replaces each secret in text with "[secret]". It preserves the line count.
func (s *Scanner) Redact(text string) string {
	for _, literal := range s.literals {
		text = strings.ReplaceAll(text, literal, replacement+strings.Repeat("\n", strings.Count(literal, "\n")))
	}
	for _, word := range s.words {
		text = redactMatches(text, word, isCredentialPosition)
	}
	for _, format := range tokenFormats {
		text = redactMatches(text, format, isRealToken)
	}
	return text
}

// isCredentialPosition reports whether text[start:end] is the password of a URL, or a whole word after a credentialPrefixPattern.
func isCredentialPosition(text string, start, end int) bool {
	before, after := text[max(0, start-maxPrefixBytes):start], text[end:min(len(text), end+1)]
	return strings.HasSuffix(before, ":") && after == "@" || !wordStartPattern.MatchString(after) && credentialPrefixPattern.MatchString(before)
}

func isRealToken(text string, start, end int) bool {
	return !identifierEndPattern.MatchString(text[max(0, start-2):start]) && !exampleTokenPattern.MatchString(text[start:end])
}

// redactMatches replaces those matches of pattern for which isSecret returns true.
func redactMatches(text string, pattern *regexp.Regexp, isSecret func(text string, start, end int) bool) string {
	if prefix, _ := pattern.LiteralPrefix(); !strings.Contains(text, prefix) {
		return text
	}
	var redacted strings.Builder
	offset := 0
	for _, match := range pattern.FindAllStringIndex(text, -1) {
		if start, end := match[0], match[1]; isSecret(text, start, end) {
			redacted.WriteString(text[offset:start] + replacement)
			offset = end
		}
	}
	return redacted.String() + text[offset:]
}

// ContainsSecret reports whether content contains a private key, or a value that Redact would replace.
func (s *Scanner) ContainsSecret(content []byte) bool {
	text := string(content)
	return privateKeyPattern.Match(content) || s.Redact(text) != text
}

// DescribeRules returns a string that depends on the secret values and on this package's rules, for use in a cache key. It
// contains the secret values, so the caller must hash it.
func (s *Scanner) DescribeRules() string {
	patterns := []*regexp.Regexp{credentialPrefixPattern, exampleTokenPattern, identifierEndPattern, privateKeyPattern}
	return fmt.Sprintf("%q %q %s", s.literals, slices.Concat(s.words, tokenFormats, patterns), describePathRules())
}
