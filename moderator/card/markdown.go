package card

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"roundtable/rt"
)

// Builder builds a card's Markdown. It escapes every argument of type string, so that user and model text is never
// parsed as markup.
type Builder struct{ strings.Builder }

// Markdown is Markdown text that needs no further escaping.
type Markdown string

// Markdownf is fmt.Sprintf, except that it escapes each string argument and collapses its whitespace.
func Markdownf(format string, args ...any) Markdown {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = escapeMarkdown(rt.CollapseWhitespace(text))
		}
	}
	return Markdown(fmt.Sprintf(format, args...))
}

// WriteParagraph starts a new paragraph.
func (b *Builder) WriteParagraph(format string, args ...any) {
	if b.Len() > 0 {
		b.WriteString("\n\n")
	}
	b.WriteString(string(Markdownf(format, args...)))
}

// WriteLine appends a line to the current paragraph or list.
func (b *Builder) WriteLine(format string, args ...any) {
	b.WriteString("\n" + string(Markdownf(format, args...)))
}

// WriteList writes heading and listItems as a bulleted list. It writes nothing if listItems is empty.
func (b *Builder) WriteList(heading Markdown, listItems []Markdown) {
	if len(listItems) == 0 {
		return
	}
	if heading != "" {
		b.WriteParagraph("%s", heading)
	}
	b.WriteParagraph("- %s", JoinMarkdown(listItems, "\n- "))
}

var (
	indentedLinePattern = regexp.MustCompile(`(?m)^[ \t]+\S`)
	backtickRunPattern  = regexp.MustCompile("`{3,}")
)

// WriteQuote writes text as a block quote with its line breaks, or as a code block if it has indentation, which a quote drops.
func (b *Builder) WriteQuote(text string) {
	if indentedLinePattern.MatchString(text) {
		fence := slices.Max(append(backtickRunPattern.FindAllString(text, -1), "``")) + "`"
		b.WriteParagraph("%s", Markdown(fence+"\n"+strings.Trim(text, "\r\n")+"\n"+fence))
		return
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = "> " + escapeMarkdown(strings.TrimSpace(line))
	}
	b.WriteParagraph("%s", Markdown(strings.Join(lines, "\n")))
}

// JoinMarkdown concatenates parts with separator, which is not escaped.
func JoinMarkdown(parts []Markdown, separator string) Markdown {
	var builder strings.Builder
	for i, part := range parts {
		if i > 0 {
			builder.WriteString(separator)
		}
		builder.WriteString(string(part))
	}
	return Markdown(builder.String())
}

// URLs and intraword underscores are matched so that escapeMarkdown can leave them unescaped, for readability.
var markdownSyntaxPattern = regexp.MustCompile(`https?://(?:[[:alnum:]]_[[:alnum:]]|&\w+=|[[:alnum:]./?=%#:+-])+|[\pL\pN](?:_+[\pL\pN])+|` +
	`^[-+=#:]|^\d+[.)](\s|$)| #+$|&#?\w+;|[\\*_\[\]<>|~` + "`]")

// escapeMarkdown escapes the Markdown syntax in line.
func escapeMarkdown(line string) string {
	return markdownSyntaxPattern.ReplaceAllStringFunc(line, func(match string) string {
		if len(match) > 1 && (strings.HasPrefix(match, "http") || match[0] != '&' && strings.Contains(match, "_")) {
			return match
		}
		index := strings.IndexFunc(match, func(r rune) bool { return r != ' ' && !unicode.IsDigit(r) })
		return match[:index] + `\` + match[index:]
	})
}

// FormatCode returns text as a single-line code span.
func FormatCode(text string) Markdown {
	return Markdown("`" + strings.ReplaceAll(rt.CollapseWhitespace(text), "`", "'") + "`")
}

// FormatLink returns a Markdown link, or only label if url is empty.
func FormatLink(label, url string) Markdown {
	if url == "" {
		return Markdownf("%s", label)
	}
	return Markdownf("[%s](%s)", label, Markdown(url))
}

var codeFencePattern = regexp.MustCompile("(?m)^ {0,3}(```+|~~~+)([^`\n]*)$")

// CloseCodeFence terminates an unclosed code block in text, so that it does not include the following content.
func CloseCodeFence(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return text
	}
	openFence := ""
	for _, m := range codeFencePattern.FindAllStringSubmatch(text, -1) {
		if openFence == "" {
			openFence = m[1]
		} else if strings.HasPrefix(m[1], openFence) && strings.TrimSpace(m[2]) == "" {
			openFence = ""
		}
	}
	if openFence == "" {
		return text
	}
	return text + "\n" + openFence
}
