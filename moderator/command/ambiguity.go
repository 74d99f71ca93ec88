package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"roundtable/rt"
)

// AmbiguousTextError is returned for text that is plausible both as a command and as a topic or comment.
type AmbiguousTextError struct {
	rt.UserError
	// Spec is nil if the text resembles a command that does not exist.
	Spec *Spec
}

func (e AmbiguousTextError) Unwrap() error { return e.UserError }

func newAmbiguousTextError(spec *Spec, inBranch bool) error {
	alternative := "a topic"
	if inBranch {
		alternative = "a comment"
	}
	return AmbiguousTextError{rt.UserError(fmt.Sprintf("Is that the command “%s”, or %s? Nothing has been done yet.", spec.Name, alternative)), spec}
}

var (
	// continuationWords follow the first word of a sentence, and rarely begin a topic or a query.
	continuationWords = strings.Fields("a an the our my your their it its this that these those them us " +
		"with without by from of to on off at in into over up out and or vs for about as after before once now here there " +
		"small simple slow slowly early late later today tomorrow again first fresh")
	// finiteVerbs lists verbs which indicate that the preceding words are the subject of a sentence.
	finiteVerbs = strings.Fields("is isn't are aren't was wasn't were has hasn't have does doesn't can can't cannot " +
		"will won't would should must needs seems feels looks works takes gets keeps")
)

// isSentence reports whether line, which parsed as cmd, is also plausible as a sentence whose first word is the command's name.
// A leading slash, backticks or an option always make it a command.
func (cmd *Parsed) isSentence(line string, inBranch bool) bool {
	word, rest := cutAtSpace(strings.TrimSpace(line))
	_, afterOptions, _ := cmd.Spec.parseFlags(rest)
	if cmd.Text == "" || strings.ContainsAny(word, "/`") || afterOptions != rest {
		return false
	}
	word = strings.Trim(word, "*_")
	text := cmd.Text
	nextWord := listWords(text)[0]
	allUpperCase := line == strings.ToUpper(line)
	isCapitalized := unicode.IsUpper(decodeFirstRune(word)) && (word != strings.ToUpper(word) || allUpperCase)
	continuesSentence := unicode.IsLower(decodeFirstRune(text)) || allUpperCase
	isQuestion := strings.Contains(text, "?")

	switch cmd.Spec {
	case Start, Chat, Fork, Search:
		if cmd.Spec != Search && isQuestionWord(nextWord) && !continuesSentence {
			return false // "Start Should we shard?"
		}
		if isCapitalized || !strings.EqualFold(word, cmd.Spec.Name) || cmd.Spec == Fork && !inBranch {
			return true
		}
		if cmd.Spec == Search {
			return isQuestion || strings.Contains(text, ": ") || slices.ContainsFunc(listWords(text), func(w string) bool { return slices.Contains(finiteVerbs, w) })
		}
		return continuesSentence && cmd.isSentenceContinuation(nextWord, isQuestion)
	case Steer, Propose, Comment:
		isIdiom := cmd.Spec == Steer && nextWord == "clear" || cmd.Spec == Comment && nextWord == "out"
		return continuesSentence && !strings.HasSuffix(word, ":") && !IsReferenceList(text) && (isCapitalized || isIdiom)
	case Choose:
		return !strings.Contains(text, "|") && (isCapitalized || isQuestion || !inBranch) // "Choose a database for orders"
	case Review:
		return isCapitalized && isPlausibleReviewTopic(line)
	case Ask:
		return isCapitalized && continuesSentence && slices.Equal(cmd.Names, []string{rt.AllKeyword}) && !isQuestionWord(nextWord)
	case Revise, Defer, Strike:
		return isCapitalized && continuesSentence && unicode.IsDigit(decodeFirstRune(rest)) // "Defer 2 weeks"
	}
	return false
}

// isSentenceContinuation reports whether nextWord, in lower case after "start", "chat" or "fork", continues a sentence.
func (cmd *Parsed) isSentenceContinuation(nextWord string, isQuestion bool) bool {
	switch {
	case slices.Contains(continuationWords, nextWord):
		return true
	case slices.Contains(finiteVerbs, nextWord), nextWord == "when":
		return !isQuestion
	case cmd.Spec == Start:
		return strings.HasSuffix(nextWord, "ing")
	}
	return strings.HasSuffix(strings.Fields(cmd.Text)[0], ":") || isQuestion && !isQuestionWord(nextWord)
}

// listWords returns the words of text in lower case, without the punctuation around them.
func listWords(text string) []string {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, "’", "'")))
	for i, word := range words {
		words[i] = strings.TrimFunc(word, unicode.IsPunct)
	}
	return words
}

func decodeFirstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

var (
	// singleWordPattern allows only 4 letters outside ASCII, since some scripts write a whole topic without spaces.
	singleWordPattern = regexp.MustCompile(`^(?:[!->@-~]+|\pL{1,4})$`)
	// guessedCommandPattern matches common bot commands that do not exist here, with up to two arguments.
	guessedCommandPattern = regexp.MustCompile(`(?i)^/?(?:config(?:ure|uration)?|settings?|setup|participants?|engines?|models?|projects?|` +
		`commands?|version|doctor|info|about|costs?|history|show|set|get|cancel|delete|reset|restart|pause|approve|reject)(?:\?|(?:\s+[^\s?]+){1,2})$`)
)

// checkGuessedCommand returns an AmbiguousTextError for a topic that is more likely an attempt at a command that does not exist.
func checkGuessedCommand(topic string) error {
	if topic = strings.TrimSpace(topic); !singleWordPattern.MatchString(topic) && !guessedCommandPattern.MatchString(topic) {
		return nil
	}
	return AmbiguousTextError{UserError: rt.UserError(fmt.Sprintf("“%s” is not a command here. Is it a topic to debate? Nothing has been done yet.", TruncateForError(topic)))}
}

// checkFormTopic returns an AmbiguousTextError if the topic of a start form parses as a command which needs no branch.
func checkFormTopic(topic string) error {
	spec, _, _ := ParseLine(topic)
	if spec == nil || !spec.readsChannel() && spec.Kind != KindSearch && (spec.Kind != KindCreate || spec.ModeratorOnly) {
		return checkGuessedCommand(topic)
	}
	if _, err := Parse(Input{Text: topic}, ParseContext{}); err != nil || isPlausibleReviewTopic(topic) {
		return checkGuessedCommand(topic)
	}
	return newAmbiguousTextError(spec, false)
}

// fileReferences are the words that refer to an attached file in "review this".
var fileReferences = strings.Fields("this these that it attached attachment please")

// describesFiles reports whether a line that starts with "review" is a topic about its attached files.
// parseErr is the error from parsing line as that command.
func describesFiles(line string, parseErr error) bool {
	_, rest := cutAtSpace(strings.TrimSpace(line))
	return !flagPattern.MatchString(rest) && (parseErr != nil || isPlausibleReviewTopic(line) || rest == "" || slices.Contains(fileReferences, listWords(rest)[0]))
}
