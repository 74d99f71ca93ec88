package reply

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
)

// IsTypedAnswer reports whether text is meant as the JSON notation of a Form: it is an object, possibly malformed, that has a
// field of any Form. Other JSON, and an object that prose follows, is ordinary text.
func IsTypedAnswer(text string) bool {
	match := jsonObjectPattern.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(match[1]))
	if decoder.Decode(new(json.RawMessage)) == nil && decoder.More() {
		return false
	}
	return answerFieldPattern.MatchString(match[1])
}

// startsWithJSONExample reports whether text is a JSON object that is not a typedAnswer, such as a configuration file, followed
// by prose.
func startsWithJSONExample(text string) bool {
	var object json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text))
	return decoder.Decode(&object) == nil && decoder.More() && !answerFieldPattern.Match(object)
}

var answerFieldPattern = regexp.MustCompile(`[{,]\s*"(?:` + strings.Join(listAnswerFields(), "|") + `)"\s*:`)

func listAnswerFields() (names []string) {
	for form := SpeechForm; form.newAnswer() != nil; form++ {
		for field := range reflect.TypeOf(form.newAnswer()).Elem().Fields() {
			names = append(names, field.Tag.Get("json"))
		}
	}
	return names
}
