package reply

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
)

var numberWords = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")

var (
	// nonQuantityPattern matches URLs, dates, years, times and list numbers.
	nonQuantityPattern = regexp.MustCompile(`(?m)` + urlPattern + `|\b\d{4}[-/]\d\d?[-/]\d\d?(?:T[\d:.]+)?|\b\d\d?:[0-5]\d(?::\d\d)?\b|^\s*\d{1,3}[.)] |\b(?:19|20)\d\d[년年]` +
		`|\b(?:[Ii]n|[Ss]ince|[Uu]ntil) (?:19|20)\d\d(?:[.,;)]|$| (?:the|we|it|and)\b)`)
	// termPattern matches a run of ASCII that is one name or one number, such as utf-8, HTTP/2 or 1,200ms.
	termPattern        = regexp.MustCompile(`#?\w+(?:[-.,:/]\w+)*`)
	quantityPattern    = regexp.MustCompile(`^(\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(\.\d{1,9})?([a-zA-Z]*)(?:[-,:/]|$)`)
	unitPattern        = regexp.MustCompile(`(?i)^(?:[num]?s|secs?|mins?|h|hrs?|[dwx]|[kmgtp]i?b|[kmg]?(?:bps|hz)|[qrt]ps|rpm|px|[km]?g|kcal|[ck]m|[kmb]|bn|)$`)
	scaleSuffixPattern = regexp.MustCompile(`^(?: ?(?:%|％|percent\b|퍼센트|(?:hundred|thousand|million|billion)\b)|[천백]만|[천만억千万億亿])`)
	// identifierPrefixPattern matches a word after which a number is an identifier, not a quantity.
	identifierPrefixPattern = regexp.MustCompile(`(?i)^(?:lines?|versions?|v|claims?|items?|rounds?|sections?|steps?|phase|option|tier|level|issue|pr|port|status|http|rfc|iso|` +
		`python|java|node|postgres|postgresql|mysql|redis|ubuntu|tls|oauth|(?-i:Go|React)) $`)

	scaleFactors = map[string]int64{
		"hundred": 1e2, "k": 1e3, "K": 1e3, "thousand": 1e3, "천": 1e3, "千": 1e3, "만": 1e4, "万": 1e4,
		"M": 1e6, "million": 1e6, "백만": 1e6, "천만": 1e7, "억": 1e8, "億": 1e8, "亿": 1e8, "bn": 1e9, "billion": 1e9,
	}
)

// ParseQuantities returns the distinct quantities in text as plain decimals: 1,200 and 1.2k are both "1200". It keeps "%" and
// drops other units. Identifiers such as line and version numbers are excluded.
func ParseQuantities(text string) []string {
	text = nonQuantityPattern.ReplaceAllLiteralString(stripCitations(text), " ; ")
	var values []string
	previous := 0
	for _, match := range termPattern.FindAllStringIndex(text, -1) {
		termValues := parseTerm(text[match[0]:match[1]], text[match[1]:])
		if termValues != nil && !identifierPrefixPattern.MatchString(text[previous:match[0]]) {
			values = append(values, termValues...)
		}
		previous = match[0]
	}
	return deduplicate(values)
}

func stripCitations(text string) string {
	var out strings.Builder
	from := 0
	for _, c := range findCitationSpans(text) {
		out.WriteString(text[from:c.start] + " ; ")
		from = c.end
	}
	return out.String() + text[from:]
}

// parseTerm returns the quantities in a term such as 12, 10-20ms or 3/4. after is the text that follows term.
func parseTerm(term, after string) []string {
	// "Zero" and "one" are skipped because they are usually not quantities.
	if n := slices.Index(numberWords, strings.ToLower(term)); n > 1 {
		return []string{formatDecimal(big.NewRat(int64(n), 1), after, "")}
	}
	var values []string
	for term != "" {
		submatches := quantityPattern.FindStringSubmatch(term)
		if submatches == nil || !unitPattern.MatchString(submatches[3]) {
			break
		}
		n, _ := new(big.Rat).SetString(strings.ReplaceAll(submatches[1], ",", "") + submatches[2] + "e0")
		values, term = append(values, formatDecimal(n, after, submatches[3])), term[len(submatches[0]):]
	}
	return values
}

// formatDecimal formats n, scaled by the suffix attached or by the first word of after.
func formatDecimal(n *big.Rat, after, attached string) string {
	word, sign := attached, ""
	if word == "" {
		word = strings.TrimSpace(scaleSuffixPattern.FindString(after))
	}
	if scale, ok := scaleFactors[word]; ok {
		n.Mul(n, big.NewRat(scale, 1))
	} else if word != attached {
		sign = "%"
	}
	precision, _ := n.FloatPrec()
	return n.FloatString(precision) + sign
}
