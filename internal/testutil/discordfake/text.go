package discordfake

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	authorHeaderPattern = regexp.MustCompile(`^💬 \*\*(.+)\*\*(?:\n|$)`)
	mentionPattern      = regexp.MustCompile(`<(@!?|@&|#)(\d+)>`)
	everyonePattern     = regexp.MustCompile(`@(?:everyone|here)`)
	bareLinkPattern     = regexp.MustCompile(`(?:^|[^<])https?://`)

	// verbatimPattern matches text that is displayed literally: an escaped character, code or a URL.
	verbatimPattern = regexp.MustCompile("(?s)\\\\([^\\pL\\pN\\s])|```(?:[\\w+#.-]*\\n)?(.+?)\\n?```|``(.+?)``|`([^`]+)`|<(https?://[^\\s>]+)>|(https?://[^\\s<]*[^\\s<.,:;\"')\\]*_~|])")
	markupRules     = []struct {
		pattern  *regexp.Regexp
		rendered string
	}{
		{regexp.MustCompile(`(?m)^(?:>>> |> )?(?:#{1,3} |-# )?`), ""},
		{regexp.MustCompile(`\[([^\]]+)\]\((\x00)\)`), "$1 ($2)"},
		{regexp.MustCompile(`(?s)\*\*(.+?)\*\*|__(.+?)__|~~(.+?)~~|\|\|(.+?)\|\|`), "$1$2$3$4"},
		{regexp.MustCompile(`\*([^\s*][^*]*)\*|\b_([^_]+)_\b`), "$1$2"},
	}
)

// renderText returns content as a client displays it, with markup removed and mentions resolved to names. A masked link includes
// its URL for assertions.
func (f *Fake) renderText(content string) string {
	const placeholder = "\x00"
	var literals []string
	saveLiteral := func(text string) string {
		literals = append(literals, text)
		return placeholder
	}
	text := verbatimPattern.ReplaceAllStringFunc(strings.ReplaceAll(content, placeholder, ""), func(match string) string {
		return saveLiteral(cmp.Or(verbatimPattern.FindStringSubmatch(match)[1:]...))
	})
	for _, rule := range markupRules {
		text = rule.pattern.ReplaceAllString(text, rule.rendered)
	}
	text = mentionPattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := mentionPattern.FindStringSubmatch(match)
		return parts[1][:1] + f.resolveName(parts[2])
	})
	var rendered strings.Builder
	for n, segment := range strings.Split(text, placeholder) {
		if n > 0 {
			rendered.WriteString(literals[n-1])
		}
		rendered.WriteString(segment)
	}
	return strings.ReplaceAll(rendered.String(), "\u200b", "")
}

func (f *Fake) resolveName(id string) string {
	if u := f.users[id]; u != nil {
		return u.Name
	}
	if c := f.channels[id]; c != nil {
		return c.name
	}
	return cmp.Or(f.roles[id], "unknown")
}

// listNotified returns the names that content notifies. As a worst case, mentions in code or after a backslash also notify.
func (f *Fake) listNotified(content string, allowed allowedMentions) []string {
	var names []string
	if slices.Contains(allowed.Parse, "everyone") {
		names = everyonePattern.FindAllString(content, -1)
	}
	for _, match := range mentionPattern.FindAllStringSubmatch(content, -1) {
		switch kind, id := match[1], match[2]; kind {
		case "@", "@!":
			if slices.Contains(allowed.Parse, "users") || slices.Contains(allowed.Users, id) {
				names = append(names, f.resolveName(id))
			}
		case "@&":
			if slices.Contains(allowed.Parse, "roles") || slices.Contains(allowed.Roles, id) {
				names = append(names, "@"+f.resolveName(id))
			}
		}
	}
	return names
}

var typedMentionPattern = regexp.MustCompile(`\B@\w+(?:\.\w+)*`)

// encodeMentions converts each "@name" in text to a mention and adds the user to mentioned.
func (f *Fake) encodeMentions(text string, mentioned map[string]*user) string {
	return typedMentionPattern.ReplaceAllStringFunc(text, func(match string) string {
		if match == "@everyone" || match == "@here" {
			return match
		}
		u := f.ensureUser(match[1:])
		mentioned[u.ID] = u
		return "<@" + u.ID + ">"
	})
}
