package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// ParseLine splits line into a command and its arguments. The Spec is nil if line does not start with a command name.
func ParseLine(line string) (*Spec, []ArgValue, error) {
	line = strings.TrimSpace(line)
	// Strip the backticks of a command copied from a card.
	if inner, ok := strings.CutPrefix(line, "`"); ok && strings.Index(inner, "`") == len(inner)-1 {
		line = strings.TrimSuffix(inner, "`")
	}
	word, rest := cutAtSpace(line)
	spec := FindSpec(normalizeCommandName(word))
	if spec == nil {
		return nil, nil, nil
	}
	if strings.Contains(word, "?") && spec != Help {
		return spec, nil, newUsageError(spec, "it reads as a question")
	}
	values, err := spec.parseArgs(rest)
	if spec == Review && isReviewSentence(values) {
		return spec, nil, newUsageError(spec, "it reads as a sentence")
	}
	return spec, values, err
}

func normalizeCommandName(word string) string { return strings.ToLower(strings.Trim(word, "/*_:,.!?")) }

// flagPattern accepts long dashes, because phone keyboards autocorrect "--".
var flagPattern = regexp.MustCompile(`^(--|[—–−]-?|-)(\pL[\pL-]*)(?:[\s\pZ]*=[\s\pZ]*|[\s\pZ]+|$)`)

// parseArgs parses the text after the command name. It never splits or unquotes an ArgText value.
func (s *Spec) parseArgs(line string) ([]ArgValue, error) {
	values, line, err := s.parseFlags(strings.TrimSpace(line))
	if err != nil {
		return nil, err
	}
	for _, arg := range s.Args {
		if arg.Flag {
			continue
		}
		var value string
		if value, line = arg.cutValue(line); value != "" {
			values = append(values, ArgValue{arg.Name, value})
		}
		if arg.Kind == ArgText {
			if trailingFlag := s.findTrailingFlag(value); trailingFlag != "" {
				return nil, newUsageError(s, fmt.Sprintf("--%s goes before the %s", trailingFlag, arg.Name))
			}
		}
	}
	if strings.Trim(line, ".! ") != "" {
		return nil, newUsageError(s, fmt.Sprintf("“%s” is left over", TruncateForError(line)))
	}
	return values, nil
}

func (s *Spec) parseFlags(line string) ([]ArgValue, string, error) {
	var values []ArgValue
	for slices.ContainsFunc(s.Args, func(a Arg) bool { return a.Flag && a.Kind != ArgFile }) {
		m := flagPattern.FindStringSubmatch(line)
		if m == nil {
			break
		}
		arg := s.findArg(strings.ToLower(m[2]))
		if arg == nil || !arg.Flag || arg.Kind == ArgFile {
			if m[1] == "-" {
				break // free text that starts with a dash
			}
			return nil, "", newUsageError(s, "it has no option --"+TruncateForError(m[2]))
		}
		value := "true"
		if line = line[len(m[0]):]; arg.Kind != ArgBool {
			if value, line = arg.cutValue(line); value == "" {
				return nil, "", newUsageError(s, "--"+arg.Name+" needs a value")
			}
		}
		values = append(values, ArgValue{arg.Name, value})
	}
	return values, line, nil
}

// findTrailingFlag returns the name of a flag in the last two words of text, where it is ambiguous, or "".
func (s *Spec) findTrailingFlag(text string) string {
	words := strings.Fields(text[max(0, len(text)-200):])
	for _, word := range words[max(0, len(words)-2):] {
		if m := flagPattern.FindStringSubmatch(word); m != nil && m[1] != "-" && !strings.HasSuffix(text, "?") {
			if arg := s.findArg(strings.ToLower(m[2])); arg != nil && arg.Flag {
				return arg.Name
			}
		}
	}
	return ""
}

var quotedValuePattern = regexp.MustCompile(`^["'“”‘’„]([^"'“”‘’„]+)["'“”‘’](?:[\s\pZ:,]+|$)`)

func (a Arg) cutValue(line string) (value, rest string) {
	if m := quotedValuePattern.FindStringSubmatch(line); m != nil && a.Kind != ArgText {
		return strings.TrimSpace(m[1]), line[len(m[0]):]
	}
	cut := a.cutPrefix
	if cut == nil {
		cut = CutWord
	}
	value, rest = cut(line)
	return value, strings.TrimSpace(rest)
}

func cutAtSpace(line string) (word, rest string) {
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// CutWord splits off the first word of line, without its trailing punctuation.
func CutWord(line string) (word, rest string) {
	word, rest = cutAtSpace(line)
	return strings.TrimRight(word, ":,."), rest
}

// cutList splits off a leading list of the form "a,b", "a, b", "a and b" or "@a @b".
func cutList(line string) (list, rest string) {
	for {
		var word string
		word, line = cutAtSpace(line)
		list += " " + word
		next, after := cutAtSpace(line)
		switch {
		case next == "" || strings.HasSuffix(word, ":"):
		case next == "and" || next == "&":
			line = after
			continue
		// A comma followed by a question word ends the list, as in "ann, what about cost?".
		case strings.HasSuffix(word, ",") && !isQuestionWord(next), next[0] == ',', next[0] == '@':
			continue
		}
		return strings.Trim(list, " :,"), line
	}
}

// mentionListPattern matches "@a @b", "@a, @b" or "@a and bob".
var mentionListPattern = regexp.MustCompile(`^@[^\s\pZ,]+(?:[\s\pZ,]+(?:@|(?:and|&)[\s\pZ]+)[^\s\pZ,]+|,[^\s\pZ,]+)*,?`)

// cutVoters is cutList, except that a comma after a mention may also begin the reason, as in "@raj, on leave".
func cutVoters(line string) (list, rest string) {
	if list = mentionListPattern.FindString(line); list != "" {
		rest = line[len(list):]
	} else {
		list, rest = cutList(line)
	}
	return strings.TrimRight(list, ":,."), rest
}

func isQuestionWord(word string) bool {
	return slices.Contains(strings.Fields("what what's why how when where which who is are do does did can could would should will please"),
		strings.ToLower(strings.ReplaceAll(strings.TrimRight(word, "?!.,"), "’", "'")))
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// findSimilarCommand returns the command that is one edit away from the first word of line, and the corrected line.
func findSimilarCommand(line string) (spec *Spec, corrected string) {
	word, rest := cutAtSpace(strings.TrimSpace(line))
	word = normalizeCommandName(word)
	for _, spec := range allSpecs {
		if len(word) >= 3 && utf8.RuneCountInString(word) <= len(spec.Name)+1 && len(spec.Name) >= 4 && edlib.OSADamerauLevenshteinDistance(word, spec.Name) <= 1 {
			return spec, spec.Name + " " + rest
		}
	}
	return nil, ""
}
