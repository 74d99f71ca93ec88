package command

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Usage shows spend. It needs no moderator permission.
var Usage = &Spec{
	Name: "usage", Kind: KindSpendQuery, Summary: "Shows spend by person, channel and engine, for today and 30 days.", Example: "usage",
	Group: showGroup,
}

const (
	currencySyntax = `(?:(?:us)?[$＄]|usd|dollars?)`
	spaceSyntax    = `[\s\pZ]*`
)

var (
	// dollarPrefixPattern matches a line that starts with an amount in dollars, valid or not. "500k $5" starts with tokens.
	dollarPrefixPattern = regexp.MustCompile(`(?i)^-?(?:` + currencySyntax + `|[\d.,]+` + spaceSyntax + currencySyntax + `(?:` + spaceSyntax + `usd)?[.!]*$)`)
	dollarAmountPattern = regexp.MustCompile(`(?i)^` + currencySyntax + `?` + spaceSyntax +
		`((?:\d{1,9}|\d{1,3}(?:,\d{3}){1,2})(?:\.\d{1,4})?|\.\d{1,4})(?:` + spaceSyntax + currencySyntax + `){0,2}$`)
)

func newTokenLimitArg() Arg {
	arg := newNumberArg("tokens", "The new limit in tokens").asOptional()
	arg.cutPrefix = func(line string) (string, string) {
		if dollarPrefixPattern.MatchString(line) {
			return "", line
		}
		return CutWord(line)
	}
	return arg
}

func newDollarLimitArg() Arg {
	return Arg{Name: "dollars", Help: "The new limit in dollars, such as $2.50", Kind: ArgWord, Optional: true,
		cutPrefix: func(line string) (string, string) {
			if dollarPrefixPattern.MatchString(line) {
				return strings.TrimRight(line, ".!"), ""
			}
			return "", line
		},
		setValue: func(cmd *Parsed, value string) error {
			if m := dollarAmountPattern.FindStringSubmatch(value); m != nil {
				cmd.USD, _ = strconv.ParseFloat(strings.ReplaceAll(m[1], ",", ""), 64) // m[1] matches only decimal numbers
			}
			if cmd.USD == 0 {
				return fmt.Errorf("dollars takes an amount above 0, such as $5 or $2.50, not “%s”", TruncateForError(value))
			}
			return nil
		},
	}
}
