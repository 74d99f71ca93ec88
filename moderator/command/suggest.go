package command

import (
	"slices"
	"strings"

	"roundtable/rt"
	"roundtable/rt/reply"
)

// SuggestValues returns the autocomplete options for the argument name of in.Command. b may be nil.
func SuggestValues(configured []rt.Participant, b *rt.Branch, in Input, name string) []Suggestion {
	spec := FindSpec(in.Command)
	if spec == nil || spec.findArg(name) == nil || spec.findArg(name).suggest == nil {
		return nil
	}
	if b == nil || spec.Kind == KindCreate && spec.Creates != CreateImplementation {
		b = &rt.Branch{}
	}
	// In a list, complete only the text after the last comma.
	partialValue := findValue(in.Values, name)
	completedPrefix := partialValue[:strings.LastIndex(partialValue, ",")+1]
	var suggestions []Suggestion
	for _, s := range spec.findArg(name).suggest(configured, b) {
		matches := strings.Contains(strings.ToLower(s.Label), strings.ToLower(strings.TrimSpace(partialValue[len(completedPrefix):])))
		if matches && !slices.Contains(splitList(completedPrefix), s.Text) {
			suggestions = append(suggestions, Suggestion{Label: reply.Truncate(completedPrefix+s.Label, 100), Text: completedPrefix + s.Text})
		}
	}
	return suggestions
}

func newSuggestion(text, description string) Suggestion {
	return Suggestion{Label: reply.Truncate(text+" · "+rt.CollapseWhitespace(description), 80), Text: text}
}

func findValue(values []ArgValue, name string) string {
	if i := slices.IndexFunc(values, func(value ArgValue) bool { return value.Name == name }); i >= 0 {
		return values[i].Text
	}
	return ""
}
