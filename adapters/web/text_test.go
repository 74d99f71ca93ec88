package web

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"roundtable/rt"
)

func TestMarkdownIsRenderedAndHTMLIsEscaped(t *testing.T) {
	for source, expected := range map[string]string{
		"**a**\nb `c`":                        "<p><strong>a</strong><br>\nb <code>c</code></p>",
		"<script>alert(1)</script>":           "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"a List<T> <!-- b -->":                "<p>a List&lt;T&gt; &lt;!-- b --&gt;</p>",
		"[a](javascript:alert(1))":            "<p>a</p>",
		"[a](&#106;avascript:alert(1))":       "<p>a</p>",
		"<javascript:alert(1)>":               "<p>javascript:alert(1)</p>",
		"[a](//example.com) [b](/?token=x)":   "<p>a b</p>",
		"[a](/b/abc#abc-7-main)":              `<p><a href="/b/abc#abc-7-main">a</a></p>`,
		"![plan](https://example.com/a.png)":  `<p><a href="https://example.com/a.png" target="_blank" rel="noreferrer">Image: plan</a></p>`,
		"![plan](data:image/png;base64,AAAA)": "<p>Image: plan</p>",
		"[1]: https://example.com":            "<p>[1]: https://example.com</p>",
	} {
		if actual := strings.TrimSpace(string(renderMarkdown(source))); actual != expected {
			t.Errorf("%q\n  actual %s\nexpected %s", source, actual, expected)
		}
	}
}

var allowedTagPattern = regexp.MustCompile(`</?(p|br|hr|em|strong|del|a|b|ul|ol|li|h[1-6]|pre|code|blockquote|table|thead|tbody|tr|th|td)>` +
	`|<(a href="(?i:https?://|/b/)[^"<>]*"( target="_blank" rel="noreferrer")?|(code|b) class="[^"<>]*"|ol start="\d+"|t[hd] align="\w+")>`)

func TestRenderedHTMLContainsOnlyAllowedTags(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"<img src=x onerror=a>", "<", ">", `"`, "[a](", "![a](", ")", "https://example.com/", "javascript:", "/b/a", "&quot;", "&lt;",
		"\n", "\n\n", "```", "`", "**", "# ", "- ", "2. ", "|a|\n|:-:|\n", " ", `\`, "POSITION:", "{onclick=a}",
	})
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // any integer is valid
	}
	rapid.Check(t, func(t *rapid.T) {
		html := string(renderReply(strings.Join(rapid.SliceOfN(piece, 1, 30).Draw(t, "pieces"), "")))
		if strings.Contains(allowedTagPattern.ReplaceAllString(html, ""), "<") {
			t.Fatal(html)
		}
	})
}

func TestReplyOverParseBudgetIsRenderedVerbatim(t *testing.T) {
	repeatToReplyLimit := func(unit string) string { return strings.Repeat(unit, rt.MaxReplyBytes/len(unit)) }
	wideTable := strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("x\n", 1000)
	deepList := strings.Repeat("+ ", 1000) + "a" + strings.Repeat("\n", 50_000)
	for _, source := range []string{repeatToReplyLimit(">"), repeatToReplyLimit("> - "), repeatToReplyLimit("[a]("), repeatToReplyLimit("*a_ "), repeatToReplyLimit("*a_\n"), wideTable, deepList} {
		if !strings.HasPrefix(string(renderMarkdown(source)), `<p class="verbatim">`) {
			t.Errorf("%.20q… was parsed", source)
		}
	}
	assert.False(t, exceedsParseBudget(repeatToReplyLimit("## Cost\n\nThe **replica** reads `orders[i]`, as the plan for this quarter has it.\n\n- one of its points\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n")), "the longest ordinary reply would lose its formatting")
}
