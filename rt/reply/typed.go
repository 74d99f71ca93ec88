package reply

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Form is the type of answer that a turn asks for. An answer in a Form's JSON schema is translated into
// marker lines, so that both notations are displayed, stored and validated by the same code.
type Form int

// Form values.
const (
	FreeText Form = iota
	SpeechForm
	ReviewForm
	ChecksForm
	BallotForm
)

// optionBallotForm plus a number of options is the Form of a ballot on those options. See NewBallotForm.
const optionBallotForm Form = 100

// typedAnswer is the JSON notation of a Form. Models fill in fields in order, so each reason precedes its choice.
type typedAnswer interface {
	writeMarkers(out *markerWriter)
}

type speechAnswer struct {
	Text          string   `json:"text" description:"Your contribution, in Markdown, without the marker lines"`
	Claims        []string `json:"claims" description:"Checkable statements, each with its citation"`
	Position      string   `json:"position" description:"One sentence"`
	Proposals     []string `json:"proposals" description:"What the team should do. May be empty."`
	Changed       string   `json:"changed" description:"Why you changed your mind, or empty"`
	Backs         string   `json:"backs" description:"The label of the live proposal that you back, such as P2, or a participant's name, or empty"`
	Withdraws     []string `json:"withdraws" description:"Labels of your own proposals that you withdraw"`
	WouldChangeIf string   `json:"would_change_if" description:"What would change your mind"`
	Confidence    string   `json:"confidence" enum:"low,medium,high"`
	Question      string   `json:"question" description:"A question that only the team can answer, or empty"`
}

func (a *speechAnswer) writeMarkers(out *markerWriter) {
	out.writeProse(a.Text)
	out.writeMarker("POSITION", a.Position)
	out.writeClaims(a.Claims)
	for _, proposal := range a.Proposals {
		out.writeMarker("PROPOSAL", proposal)
	}
	out.writeMarker("CHANGED", a.Changed)
	out.writeMarker("BACKS", a.Backs)
	out.writeMarker("WITHDRAW", strings.Join(a.Withdraws, ", "))
	out.writeMarker("CONFIDENCE", a.Confidence)
	out.writeMarker("WOULD CHANGE IF", a.WouldChangeIf)
	out.writeMarker("QUESTION", a.Question)
}

type reviewAnswer struct {
	Text     string `json:"text" description:"Your review, in Markdown, without the marker lines"`
	Findings []struct {
		Location string   `json:"location" description:"path:line or path:first-last"`
		Problem  string   `json:"problem" description:"What goes wrong, and when"`
		Fix      string   `json:"fix"`
		Severity Severity `json:"severity" enum:"critical,major,minor"`
	} `json:"findings"`
	Position string `json:"position" description:"The main reason for your verdict"`
	Verdict  string `json:"verdict" enum:"pass,conditional,fail"`
}

func (a *reviewAnswer) writeMarkers(out *markerWriter) {
	out.writeProse(a.Text)
	var claims []string
	for _, finding := range a.Findings {
		if finding.Fix != "" {
			finding.Problem += " Fix: " + finding.Fix
		}
		if text := strings.TrimSpace(finding.Location + " " + finding.Problem); text != "" {
			claims = append(claims, FormatFinding(finding.Severity, text))
		}
	}
	out.writeClaims(claims)
	out.writeMarker("POSITION", a.Position)
	out.writeMarker("VERDICT", cmp.Or(a.Verdict, missingValue))
}

type checksAnswer struct {
	Checks []struct {
		Label  string `json:"label" description:"The claim or proposal, such as C7 or P2"`
		Reason string `json:"reason"`
		Stance string `json:"stance" enum:"support,partly,refute,pass"`
		SameAs string `json:"same_as" description:"The label of a claim that states the same, or empty"`
	} `json:"checks"`
}

func (a *checksAnswer) writeMarkers(out *markerWriter) {
	for _, check := range a.Checks {
		if label := claimRefPattern.FindString(strings.ToUpper(check.SameAs)); label != "" && label != check.Label {
			check.Reason += " (same as " + label + ")"
		}
		out.writeMarker(check.Label, cmp.Or(strings.ToUpper(check.Stance), missingValue))
		out.writeMarker("REASON", check.Reason)
	}
}

type ballotAnswer struct {
	Reason    string `json:"reason"`
	Amendment string `json:"amendment" description:"A sentence to add to the item, or empty"`
	Choice    string `json:"choice" enum:"approve,reject,abstain,needs_revision,block"`
}

func (a *ballotAnswer) writeMarkers(out *markerWriter) {
	out.writeMarker("REASON", a.Reason)
	out.writeMarker("AMENDMENT", a.Amendment)
	out.writeMarker("VOTE", cmp.Or(a.Choice, missingValue))
}

func (f Form) newAnswer() typedAnswer {
	if f > optionBallotForm {
		return &optionBallotAnswer{}
	}
	return map[Form]typedAnswer{SpeechForm: &speechAnswer{}, ReviewForm: &reviewAnswer{}, ChecksForm: &checksAnswer{}, BallotForm: &ballotAnswer{}}[f]
}

// Schema returns the JSON schema of f, in the strict subset that all vendors accept, or nil for FreeText.
func (f Form) Schema() json.RawMessage {
	if f == FreeText {
		return nil
	}
	return json.RawMessage("{" + f.expandOptionLetters(describeType(reflect.TypeOf(f.newAnswer()).Elem())) + "}")
}

// describeType returns the members of t's schema object. It writes them as text, since a map would lose the order of properties.
func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return `"type":"string"`
	case reflect.Slice:
		return `"type":"array","items":{` + describeType(t.Elem()) + `}`
	}
	var names, properties []string
	for field := range t.Fields() {
		name, members := strconv.Quote(field.Tag.Get("json")), describeType(field.Type)
		if description := field.Tag.Get("description"); description != "" {
			members += `,"description":` + strconv.Quote(description)
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			members += `,"enum":["` + strings.ReplaceAll(enum, ",", `","`) + `"]`
		}
		names, properties = append(names, name), append(properties, name+":{"+members+"}")
	}
	return fmt.Sprintf(`"type":"object","properties":{%s},"required":[%s],"additionalProperties":false`, strings.Join(properties, ","), strings.Join(names, ","))
}

var (
	// jsonObjectPattern captures a reply that is a JSON object, or the start of one, with or without a code fence.
	jsonObjectPattern = regexp.MustCompile("(?s)^\\s*(?:```(?:json)?\\s*)?(\\{\\s*[\"}].*?)\\s*(?:```\\s*)?$")
	// textFieldPattern captures the complete characters of a "text" value that may be unterminated.
	textFieldPattern = regexp.MustCompile(`"text"\s*:\s*("(?:[^"\\\n]|\\[^u]|\\u[[:xdigit:]]{4})*)`)
	// decisiveKeyPattern matches a key whose repetition the decoder would resolve silently.
	decisiveKeyPattern = regexp.MustCompile(`(?i)[{,]\s*"(?:choice|verdict)"\s*:`)
)

// Decode returns text sanitized, and converted to marker lines if it is JSON. If the JSON violates the schema, problem is a
// phrase for the retry prompt, and sanitized contains the valid fields of a speechAnswer, or the recovered prose, or else the
// JSON itself.
func (f Form) Decode(text string) (sanitized, problem string) {
	// JSON is decoded before it is sanitized, since a string in it may mention a reasoning tag.
	match := jsonObjectPattern.FindStringSubmatch(text)
	if sanitized = Sanitize(text); match == nil {
		match = jsonObjectPattern.FindStringSubmatch(sanitized)
	}
	if match == nil || f == FreeText || startsWithJSONExample(match[1]) {
		return sanitized, ""
	}
	answer := f.newAnswer()
	if err := decodeStrictly(match[1], answer); err != nil {
		problem = "its JSON did not fit the schema (" + Truncate(strings.TrimPrefix(err.Error(), "json: "), 200) + ")"
		if speech, ok := answer.(*speechAnswer); !ok || speech.Text == "" {
			return cmp.Or(Sanitize(ExtractProse(match[1])), sanitized), problem
		}
	}
	var out markerWriter
	answer.writeMarkers(&out)
	return Sanitize(out.String()), problem
}

func decodeStrictly(object string, answer typedAnswer) error {
	decoder := json.NewDecoder(strings.NewReader(object))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(answer); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object")
	}
	if len(decisiveKeyPattern.FindAllString(object, 2)) > 1 {
		return errors.New("a key is repeated")
	}
	return nil
}

// ExtractProse returns the "text" field of a JSON answer, which may be incomplete. It returns any other reply unchanged.
func ExtractProse(text string) (prose string) {
	if !jsonObjectPattern.MatchString(text) {
		return text
	}
	if match := textFieldPattern.FindStringSubmatch(text); match != nil {
		_ = json.Unmarshal([]byte(match[1]+`"`), &prose) // an invalid escape leaves prose empty
	}
	return prose
}

// missingValue replaces an empty choice or verdict, so that a marker inside another field is not parsed as that value.
const missingValue = "(none given)"

type markerWriter struct{ strings.Builder }

// writeProse writes text and closes any code fence that it leaves open, which would hide the markers.
func (w *markerWriter) writeProse(text string) {
	var fence codeFence
	for line := range strings.Lines(text) {
		fence.consumeLine(line)
	}
	w.WriteString(strings.TrimSpace(text+"\n"+string(fence)) + "\n\n")
}

func (w *markerWriter) writeMarker(label, value string) {
	if strings.TrimSpace(value) != "" {
		w.WriteString(strings.Join(strings.Fields(label+": "+value), " ") + "\n")
	}
}

func (w *markerWriter) writeClaims(claims []string) {
	for i, claim := range claims {
		w.writeMarker(fmt.Sprint("CLAIM ", i+1), claim)
	}
}
