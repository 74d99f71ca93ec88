package slackfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Slack documents its limits in characters but has been observed to count bytes, so the totals count bytes.
const (
	maxTextLength       = 4000
	maxTextObjectLength = 3000
	maxMarkdownBytes    = 12_000
	maxTotalBytes       = 13_200
	maxBlocks           = 50
)

// renderedContent is a message or modal as displayed to the user.
type renderedContent struct {
	lines         []string
	buttons       []button
	inputs        []input
	mentions      []string
	hasLinks      bool
	markdownBytes int
}

func (c renderedContent) text() string {
	return strings.ReplaceAll(strings.Join(c.lines, "\n"), "\u200b", "")
}

// button is a button, or an option of a select element if isOption is true.
type button struct {
	label, blockID, actionID, value string
	isOption                        bool
}

type input struct{ blockID, actionID string }

type textObject struct {
	Type, Text string
	Verbatim   bool
}

type block struct {
	Type        string
	ID          string `json:"block_id"`
	Text        json.RawMessage
	Label, Hint *textObject
	Element     element
	Elements    json.RawMessage
}

type element struct {
	Type, Value, Style string
	Text               *textObject
	ActionID           string `json:"action_id"`
	InitialValue       string `json:"initial_value"`
	Placeholder        *textObject
	Options            []element
}

// blockParser parses and validates blocks, and stores the first error.
type blockParser struct {
	renderedContent
	slack      *Slack
	isModal    bool
	blockCount int // after Markdown expansion
	byteCount  int
	firstError string
}

func (s *Slack) parseMessage(text string, blocks []byte) (renderedContent, error) {
	r := blockParser{slack: s}
	fallback := r.renderMarkup(text, false)
	if len(blocks) > 0 {
		r.parseBlocks(blocks)
	}
	r.checkRange("blocks after expansion", r.blockCount, 0, maxBlocks)
	switch {
	case r.firstError != "":
		return renderedContent{}, newValidationError("invalid_blocks", "%s", r.firstError)
	case r.markdownBytes > maxMarkdownBytes || r.byteCount > maxTotalBytes:
		return renderedContent{}, newValidationError("msg_blocks_too_long", "%d bytes, %d of them Markdown", r.byteCount, r.markdownBytes)
	case r.blockCount == 0 && text == "":
		return renderedContent{}, newValidationError("no_text", "the message is empty")
	case r.blockCount == 0:
		r.lines = []string{fallback}
	}
	return r.renderedContent, nil
}

func (r *blockParser) parseBlocks(raw []byte) {
	ids := map[string]bool{}
	for i, b := range decodeJSON[[]block](r, raw) {
		r.checkLength("block_id", b.ID, 0, 255)
		b.ID = cmp.Or(b.ID, fmt.Sprint("auto", i))
		r.checkCondition(!ids[b.ID], "block_id %q is repeated", b.ID)
		ids[b.ID] = true
		if b.Type == "markdown" && !r.isModal {
			r.parseMarkdown(decodeJSON[string](r, b.Text))
			continue
		}
		r.blockCount++
		switch {
		case b.Type == "section":
			r.parseText(decodeJSON[textObject](r, b.Text))
		case b.Type == "context":
			texts := decodeJSON[[]textObject](r, b.Elements)
			r.checkRange("context elements", len(texts), 1, 10)
			for _, text := range texts {
				r.parseText(text)
			}
		case b.Type == "actions":
			r.parseButtons(b.ID, decodeJSON[[]element](r, b.Elements))
		case b.Type == "input" && r.isModal:
			r.parseInput(b)
		default:
			r.checkCondition(false, "a %q block cannot be shown here", b.Type)
		}
	}
}

func (r *blockParser) parseText(t textObject) {
	r.checkCondition(t.Type == "plain_text" || t.Type == "mrkdwn", "a text's type is %q", t.Type)
	r.checkLength("text", t.Text, 1, maxTextObjectLength)
	r.byteCount += len(t.Text)
	if t.Type == "mrkdwn" {
		t.Text = r.renderMarkup(t.Text, !t.Verbatim)
	}
	r.lines = append(r.lines, t.Text)
}

func (r *blockParser) parseButtons(blockID string, elements []element) {
	r.checkRange("actions", len(elements), 1, 25)
	ids := map[string]bool{}
	for _, e := range elements {
		r.checkCondition(e.Type == "button" || e.Type == "static_select", "an action's type is %q", e.Type)
		r.checkCondition(e.Style == "" || e.Style == "primary" || e.Style == "danger", "a button's style is %q", e.Style)
		r.checkCondition(!ids[e.ActionID], "action_id %q is repeated", e.ActionID)
		ids[e.ActionID] = true
		r.checkLength("action_id", e.ActionID, 1, 255)
		r.checkLength("value", e.Value, 0, 2000)
		if e.Type == "button" {
			r.buttons = append(r.buttons, button{r.parseLabel("button", e.Text, 75), blockID, e.ActionID, e.Value, false})
			continue
		}
		r.parseLabel("placeholder", e.Placeholder, 150)
		r.checkRange("options", len(e.Options), 1, 100)
		for _, option := range e.Options {
			r.checkLength("option value", option.Value, 1, 150)
			r.buttons = append(r.buttons, button{r.parseLabel("option", option.Text, 75), blockID, e.ActionID, option.Value, true})
		}
	}
}

func (r *blockParser) parseInput(b block) {
	r.checkCondition(b.Element.Type == "plain_text_input", "an input's type is %q", b.Element.Type)
	r.checkLength("action_id", b.Element.ActionID, 1, 255)
	r.checkLength("initial_value", b.Element.InitialValue, 0, maxTextObjectLength)
	r.lines = append(r.lines, r.parseLabel("label", b.Label, 2000))
	if b.Element.InitialValue != "" {
		r.lines = append(r.lines, b.Element.InitialValue)
	}
	if b.Hint != nil {
		r.lines = append(r.lines, r.parseLabel("hint", b.Hint, 2000))
	}
	r.inputs = append(r.inputs, input{b.ID, b.Element.ActionID})
}

var (
	mentionPattern      = regexp.MustCompile(`<(@[UW][A-Z0-9]+|!(?:here|channel|everyone|subteam\^\w+))(?:\|[^>]*)?>`)
	groupMentionPattern = regexp.MustCompile(`\B@(?:here|channel|everyone)\b`)
	entityDecoder       = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// renderMarkup records the mentions and links in text, and returns the displayed text.
func (r *blockParser) renderMarkup(text string, notifyBareMentions bool) string {
	return entityDecoder.Replace(r.resolveMentions(text, notifyBareMentions))
}

func (r *blockParser) resolveMentions(text string, notifyBareMentions bool) string {
	r.hasLinks = r.hasLinks || strings.Contains(text, "://")
	if notifyBareMentions {
		r.mentions = append(r.mentions, groupMentionPattern.FindAllString(text, -1)...)
	}
	return mentionPattern.ReplaceAllStringFunc(text, func(token string) string {
		target := mentionPattern.FindStringSubmatch(token)[1]
		name := target[1:]
		if u := r.slack.users.byID[name]; u != nil {
			name = u.name
			r.mentions = append(r.mentions, name)
		} else {
			r.mentions = append(r.mentions, "@"+name)
		}
		return "@" + name
	})
}

func (r *blockParser) parseLabel(description string, t *textObject, maximum int) string {
	if t == nil || t.Type != "plain_text" {
		r.checkCondition(false, "%s needs plain_text", description)
		return ""
	}
	r.checkLength(description, t.Text, 1, maximum)
	r.byteCount += len(t.Text)
	return t.Text
}

func (r *blockParser) checkLength(description, text string, minimum, maximum int) {
	r.checkRange("characters in "+description, utf8.RuneCountInString(text), minimum, maximum)
}

func (r *blockParser) checkRange(description string, n, minimum, maximum int) {
	r.checkCondition(minimum <= n && n <= maximum, "%d %s, not %d to %d", n, description, minimum, maximum)
}

func (r *blockParser) checkCondition(ok bool, format string, args ...any) {
	if !ok && r.firstError == "" {
		r.firstError = fmt.Sprintf(format, args...)
	}
}

func decodeJSON[T any](r *blockParser, raw []byte) (v T) {
	err := json.Unmarshal(raw, &v)
	r.checkCondition(err == nil, "malformed block: %v", err)
	return v
}
