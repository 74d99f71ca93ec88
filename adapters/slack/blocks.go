package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/slack-go/slack/slackutilsx"
)

// blockNode is an element of a message's block tree. Slack returns a markdown block as the rich text, header and table blocks
// that it was converted to.
type blockNode struct {
	literal string // set when the JSON value is a string, as text and style can be

	Type, URL, Name, Range string

	User             string `json:"user_id"`
	Channel          string `json:"channel_id"`
	Code             bool
	Value            float64
	Indent, Offset   uint8
	Text, Style      *blockNode
	Elements, Fields []blockNode
	Rows             [][]blockNode
}

// UnmarshalJSON ignores decoding errors, so that an unknown block type does not discard user input.
func (n *blockNode) UnmarshalJSON(data []byte) error {
	type rawNode blockNode
	if json.Unmarshal(data, &n.literal) != nil {
		_ = json.Unmarshal(data, (*rawNode)(n))
	}
	return nil
}

// renderNodes converts nodes to Slack message markup, joined by separator.
func renderNodes(nodes []blockNode, separator string) string {
	var parts []string
	for _, n := range nodes {
		if part := n.renderMarkup(); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, separator)
}

func (n blockNode) renderMarkup() string {
	var text string
	if n.Text != nil {
		text = n.Text.renderMarkup()
	}
	switch n.Type {
	case "":
		return slackutilsx.EscapeMessage(n.literal)
	case "actions":
		return ""
	case "mrkdwn", "markdown":
		return entityDecoder.Replace(text) // already markup; undo the escaping
	case "user":
		return "<@" + n.User + ">"
	case "channel":
		return "<#" + n.Channel + ">"
	case "broadcast":
		return "@" + n.Range
	case "emoji":
		return ":" + n.Name + ":"
	case "link":
		return "<" + n.URL + "|" + text + ">"
	case "rich_text_section", "rich_text_quote":
		return strings.TrimSuffix(renderNodes(n.Elements, ""), "\n")
	case "rich_text_preformatted":
		return "```\n" + strings.TrimSuffix(renderNodes(n.Elements, ""), "\n") + "\n```"
	case "rich_text_list":
		return n.renderList()
	case "raw_number":
		return cmp.Or(text, strconv.FormatFloat(n.Value, 'f', -1, 64))
	case "table":
		return n.renderTable()
	}
	if n.Style != nil && n.Style.Code {
		return "`" + text + "`"
	}
	if inner := renderNodes(append(n.Fields, n.Elements...), "\n"); inner != "" {
		return strings.TrimPrefix(text+"\n"+inner, "\n")
	}
	return text
}

func (n blockNode) renderList() string {
	lines := make([]string, len(n.Elements))
	for i, item := range n.Elements {
		marker := "- "
		if n.Style != nil && n.Style.literal == "ordered" {
			marker = strconv.Itoa(int(n.Offset)+i+1) + ". "
		}
		lines[i] = strings.Repeat("  ", int(n.Indent)) + marker + item.renderMarkup()
	}
	return strings.Join(lines, "\n")
}

func (n blockNode) renderTable() string {
	lines := make([]string, len(n.Rows))
	for i, row := range n.Rows {
		lines[i] = "|"
		for _, cell := range row {
			lines[i] += " " + escapeCell(cell.renderMarkup()) + " |"
		}
	}
	return strings.Join(lines, "\n")
}

// cellDelimiterPattern matches a pipe, and a whole token so that the pipe inside it is skipped.
var cellDelimiterPattern = regexp.MustCompile(`<[^<>]*>|\|`)

// escapeCell replaces newlines in text with spaces and escapes pipes, so that text remains one table cell.
func escapeCell(text string) string {
	return cellDelimiterPattern.ReplaceAllStringFunc(strings.ReplaceAll(text, "\n", " "), func(match string) string {
		if match == "|" {
			return `\|`
		}
		return match
	})
}
