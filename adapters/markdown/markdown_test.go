package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type example struct{ name, source, expected string }

// assertExamples compares the output of render for each example, with zero-width spaces shown as ¦.
func assertExamples(t *testing.T, render func(string) string, examples []example) {
	t.Helper()
	for _, e := range examples {
		if actual := strings.ReplaceAll(render(e.source), zeroWidthSpace, "¦"); actual != e.expected {
			t.Errorf("%s:\n  actual %q\nexpected %q", e.name, actual, e.expected)
		}
	}
}

const koreanTable = "| 방안 | 비용 | Risk |\n|:--|--:|---|\n| **샤딩** | 2~3개월 | high |\n| 유지 | | low |"

func TestRenderSlackEmitsStandardMarkdown(t *testing.T) {
	assertExamples(t, func(s string) string { return strings.Join(RenderSlack(s, 0), "✂") }, []example{
		{"line break", "one\ntwo", "one  \ntwo"},
		{"mentions", "<!channel> &#60;@U1> \\@here @**every**one", "&lt;!channel> &lt;@U1> @¦here @¦**every**one"},
		{"mentions in code", "`<@U1>`\n```\n<!here> a < b\n```", "`<¦@U1>`\n\n```\n<¦!here> a < b\n```"},
		{"mentions in links", "[<@U1>](https://a.b/@here?x=1&y=2)", "[&lt;@U1>](https://a.b/%40here?x=1&y=2)"},
		{"html", "<div>\n<!-- note -->\n</div>", "&lt;div>  \n&lt;!-- note -->  \n&lt;/div>"},
		{"bold before a particle", "**값(x)**은", "**값(x)¦**은"},
		{"image", "![chart](https://a.b/c.png)", "[chart](https://a.b/c.png)"},
		{"local link", "[orders](db/orders.go)", "orders (db/orders.go)"},
		{"misleading link", "[https://good.b](https://evil.b)", "[https://good.b](https://good.b) ([https://evil.b](https://evil.b))"},
		{"long row", "a | b\n-|-\n1 | `x\\|y` | 3", "| a | b |  |\n|---|---|---|\n| 1 | `x\\|y` | 3 |"},
		{"list", "2. a\n   * [x] b\n5. c", "2. a\n   - ☑ b\n5. c"},
	})
}

func TestRenderDiscordEmitsOnlySupportedMarkup(t *testing.T) {
	assertExamples(t, func(s string) string { return strings.Join(RenderDiscord(s, 0), "✂") }, []example{
		{"headings", "Title\n===\n#### A **deep** one\n***", "# Title\n\n**A deep one**\n\n────────────"},
		{"underline and spoilers", "__bold__ a || b snake_case 2*3*4", "**bold** a \\|\\| b snake_case 2\\*3\\*4"},
		{"mentions", "@everyone <@&9> `@here`", "@¦everyone \\<¦@&9> `@¦here`"},
		{"entities", "a &lt; b &amp; c &copy;", "a \\< b & c ©"},
		{"urls", "See https://a.b/c_(d). [e](https://f.g) https&#58;//h.i", "See <https://a.b/c_%28d%29>. [e](<https://f.g>) https\\://h.i"},
		{"escaped url", `https\:\/\/a\.b\/c\_d\.`, "<https://a.b/c_d>."},
		{"nested fence", "~~~md\n```go\nx\n```\n~~~", "```md\n``¦`go\nx\n``¦`\n```"},
		{"unclosed fence in a list", "- a\n  ```go\n  x", "- a\n\n```go\nx\n```"},
		{"nested quote", "> a\n>> b", "> a\n> \n> b"},
		{"narrow table", "| Option | Cost |\n|-|-|\n| **shard** | 3 |", "```\nOption  Cost\n------------\nshard   3\n```"},
		{"korean table", koreanTable, "**방안: 샤딩**\n• 비용: 2\\~3개월\n• Risk: high\n\n**방안: 유지**\n• 비용\n• Risk: low"},
	})
}

func TestPlainHasNoMarkup(t *testing.T) {
	assertExamples(t, RenderPlain, []example{
		{"inline", "# A **b** `c` [d](https://e.f) \\*g\\* &amp; @here", "A b c d (https://e.f) *g* & @¦here"},
		{"blocks", "> a\n\n- b\n\n```go\nc\n```\n|d|e|\n|-|-|\n|f|g|", "a\n\n• b\n\nc\n\nd | e\nf | g"},
		{"a part for slack", RenderSlack("<b> https://a.b/c_d", 0)[0], "<b> https://a.b/c_d"},
	})
}

func TestTerminalIsReadableAndSafe(t *testing.T) {
	assertExamples(t, func(s string) string { return RenderTerminal(s, false) }, []example{
		{"escapes", "a\x1b[2Jb\x1b]0;title\x07c\u009b\x08d&#27;[1m\re", "abcd [1m\ne"},
		{"table", koreanTable, "방안  비용     Risk\n-------------------\n샤딩  2~3개월  high\n유지           low"},
		{"quote", "> `a`\n> - b", "│ `a`\n│ • b"},
	})
	assertExamples(t, func(s string) string { return RenderTerminal(s, true) }, []example{
		{"styles end with each line", "**a\nb**", "\x1b[1ma\x1b[22m\n\x1b[1mb\x1b[22m"},
	})
}

func TestEmptyInputYieldsNoMessages(t *testing.T) {
	for _, source := range []string{"", " \n\t\n", "\x1b[0m", "```\n```", ">"} {
		if parts := append(RenderSlack(source, 0), RenderDiscord(source, 0)...); len(parts) > 0 || RenderPlain(source) != "" {
			t.Errorf("%q gave %q", source, parts)
		}
	}
}

func TestEscapedTextRendersLiterally(t *testing.T) {
	const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	pieces := append(strings.Split(punctuation, ""), "a", "1", "한", "a b", "&lt;", "https://a.b/c", "here", "1. a", "a\nb")
	checkProperty(t, func(t *rapid.T) {
		typed := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "typed"), "")
		var escaped strings.Builder
		for _, r := range typed {
			if strings.ContainsRune(punctuation, r) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(r)
		}
		card := fmt.Sprintf(rapid.SampledFrom([]string{"%s", "**%s**", "- %s", "> %s"}).Draw(t, "card"), escaped.String())
		for _, p := range platforms {
			actual := strings.TrimSpace(renderVisibleText(t, splitAndValidate(t, p, card, 0)...))
			if p.name == "discord" && strings.Contains(actual, "%") { // URLs are displayed percent-encoded
				continue
			}
			if actual != typed {
				t.Fatalf("%s shows %q as %q, from %q", p.name, typed, actual, p.split(card, 0))
			}
		}
	})
}

func TestSplitBlocksReopen(t *testing.T) {
	for _, c := range []struct{ name, start, line, end, prefix, suffix string }{
		{"fence", "```go\n", "x := 1\n", "```", "```go\nx", "1\n```"},
		{"table", "| a | b |\n|-|-|\n", "| 1 | 2 |\n", "", "a", ""},
		{"bold", "**", "word ", "word**", "**word", "word**"},
		{"quote", "> ", "word ", "", "> word", "word"},
		{"graphemes", "", "👩‍👩‍👧", "", "👩‍👩‍👧", "👩‍👩‍👧"},
		{"decomposed korean", "", "\u1112\u1161\u11ab", "", "\u1112", "\u11ab"},
		{"long url", "https://a.b/", "c", "", "`", "`"},
	} {
		for _, p := range platforms {
			if c.name == "table" {
				c.prefix = map[string]string{"slack": "| a | b |\n|---|---|\n| 1", "discord": "```\na  b\n----\n1"}[p.name]
			}
			parts := splitAndValidate(t, p, c.start+strings.Repeat(c.line, 15000/len(c.line))+c.end, 0)
			if len(parts) < 2 || slices.ContainsFunc(parts, func(part string) bool {
				return !strings.HasPrefix(part, c.prefix) || !strings.HasSuffix(part, c.suffix)
			}) {
				t.Errorf("%s on %s: %.60q", c.name, p.name, parts)
			}
		}
	}
}

func TestBlocksAreSplitOnlyToSaveMessages(t *testing.T) {
	buildParagraph := func(size int) string { return strings.Repeat("Nine ten. ", size/10-1) + "The end." }
	a, b := buildParagraph(1200), buildParagraph(1100)
	if actual := RenderDiscord(a+"\n\n## Next\n\n"+b, 0); !slices.Equal(actual, []string{a, "## Next\n\n" + b}) {
		t.Errorf("a heading and its paragraph should move together: %q", actual)
	}
	if actual := RenderDiscord(a+"\n\n"+a+"\n\n"+a, 0); len(actual) != 2 || !strings.HasSuffix(actual[0], "ten.") {
		t.Errorf("the middle paragraph should be split after a sentence: %q", actual)
	}
}

func TestSlackStaysWithinItsBlockAndRowLimits(t *testing.T) {
	if parts := splitAndValidate(t, platforms[0], strings.Repeat("## a\n\nb\n\n", 50), 0); len(parts) != 3 {
		t.Errorf("100 blocks took %d messages", len(parts))
	}
	for _, part := range RenderSlack("|a|b|\n|-|-|\n"+strings.Repeat("|1|2|\n", 250), 0) {
		if rows := strings.Count(part, "\n"); rows > 100 {
			t.Errorf("a table of %d rows", rows)
		}
	}
}
