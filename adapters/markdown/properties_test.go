package markdown

import (
	"bytes"
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"roundtable/internal/testutil/corpus"
)

// referenceParser is a complete CommonMark implementation that parses the output as a platform would.
var referenceParser = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))

type platform struct {
	name  string
	split func(string, int) []string
	limit int
	size  func(string) int
}

var platforms = []platform{
	{"slack", RenderSlack, 12000, func(s string) int { return len(s) }},
	{"discord", RenderDiscord, 2000, func(s string) int { return len(utf16.Encode([]rune(s))) }},
}

type testReporter interface {
	Helper()
	Fatalf(string, ...any)
}

var (
	mentionPattern = regexp.MustCompile(`(?i)<[@!]|@(here|channel|everyone)`)
	fencePattern   = regexp.MustCompile("(?m)^[-> \\d.]*```")
	tagPattern     = regexp.MustCompile(`<[^>]*>`)
	wordPattern    = regexp.MustCompile(`[\pL\pN]+`)
	letterPattern  = regexp.MustCompile(`\pL`)
	// selfLinkPattern matches a link whose label is a URL, which is displayed once.
	selfLinkPattern = regexp.MustCompile(`\[https?://[^\]]*\]\(`)
)

// splitAndValidate splits source and checks the invariants that hold for any input.
func splitAndValidate(t testReporter, p platform, source string, reserve int) []string {
	t.Helper()
	parts := p.split(source, reserve)
	for _, part := range parts {
		switch {
		case p.size(part) > p.limit-reserve:
			t.Fatalf("%s: part size %d exceeds capacity %d: %q", p.name, p.size(part), p.limit-reserve, part)
		case strings.TrimSpace(part) == "" || !utf8.ValidString(part) || strings.ContainsFunc(part, isControl):
			t.Fatalf("%s: not text: %q", p.name, part)
		case mentionPattern.MatchString(part):
			t.Fatalf("%s: contains a mention: %q", p.name, part)
		case len(fencePattern.FindAllString(part, -1))%2 != 0:
			t.Fatalf("%s: an open fence: %q", p.name, part)
		case p.name == "slack" && countSlackBlocks(part) > 45:
			t.Fatalf("slack: %d blocks: %s", countSlackBlocks(part), part)
		}
	}
	return parts
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// countSlackBlocks returns the maximum number of Slack blocks for part: one per top-level block, and two per block that
// interrupts a list or quote.
func countSlackBlocks(part string) (n int) {
	inText := false
	_ = ast.Walk(referenceParser.Parser().Parse(text.NewReader([]byte(part))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Parent() == nil {
			return ast.WalkContinue, nil
		}
		inText = inText && node.Parent().Parent() != nil
		if node.Kind() == ast.KindList || node.Kind() == ast.KindListItem || node.Kind() == ast.KindBlockquote {
			return ast.WalkContinue, nil
		}
		isText := node.Kind() == ast.KindParagraph || node.Kind() == ast.KindTextBlock
		if !isText || !inText {
			n++
		}
		inText = isText
		return ast.WalkSkipChildren, nil
	})
	return n
}

// renderVisibleText returns the text that a user sees in parts.
func renderVisibleText(t testReporter, parts ...string) string {
	var page bytes.Buffer
	for _, part := range parts {
		if err := referenceParser.Convert([]byte(part), &page); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return strings.ReplaceAll(html.UnescapeString(tagPattern.ReplaceAllString(page.String(), "")), zeroWidthSpace, "")
}

// computeMinMessages returns the minimum message count for parts, by size and by Slack's block limit.
func computeMinMessages(p platform, parts []string, reserve int) (bySize, byBlocks int) {
	size, blocks := 0, 0
	for _, part := range parts {
		if size += p.size(part); p.name == "slack" {
			blocks += countSlackBlocks(part)
		}
	}
	capacity := p.limit - reserve
	return (size + capacity - 1) / capacity, (blocks + 44) / 45
}

// documentGenerator generates Markdown with the words w1, w2 and so on. Table headers, which are repeated, use other words.
type documentGenerator struct {
	*rapid.T
	wordCount int
}

func (d *documentGenerator) drawChoice(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(d.T, "")
}
func (d *documentGenerator) drawCount(n int) int { return rapid.IntRange(1, n).Draw(d.T, "") }

func (d *documentGenerator) generateLine(maxCount int) string {
	var b strings.Builder
	for range d.drawCount(3) {
		var run []string
		for range d.drawCount(maxCount) {
			d.wordCount++
			run = append(run, fmt.Sprintf("w%d", d.wordCount))
		}
		fmt.Fprintf(&b, d.drawChoice("%s. ", "%s ", "**%s** ", "*%s* ", "~~%s~~ ", "`%s` ", "***%s*** ", "**(%s)**는 ",
			"[%s](https://example.com/a_b) ", "%s <b> ", "%s 👩‍👩‍👧 한글 ", "%s @everyone &lt;!here> \\<\\@U1> ", "%s `<@U1>` "), strings.Join(run, " "))
	}
	return strings.TrimSpace(b.String())
}

func (d *documentGenerator) generateLines(maxCount int, generateNextLine func() string) string {
	lines := make([]string, d.drawCount(maxCount))
	for i := range lines {
		lines[i] = generateNextLine()
	}
	return strings.Join(lines, "\n")
}

func (d *documentGenerator) generateBlocks(depth int) string {
	generateShortLine := func() string { return d.generateLine(4) }
	return d.generateLines(6-depth, func() string {
		switch kind := d.drawChoice("prose", "heading", "code", "table", "rule", "- ", "7. ", "> "); {
		case kind == "heading":
			return d.drawChoice("# ", "### ", "##### ") + generateShortLine() + "\n"
		case kind == "code":
			mark := d.drawChoice("```", "~~~", "````")
			return mark + "go\n" + d.generateLines(30, generateShortLine) + "\n" + mark + "\n"
		case kind == "table":
			return "| a | b | 다 |\n|---|---|---|\n" + d.generateLines(12, func() string { return "| " + generateShortLine() + " | x | " + generateShortLine() + " |" }) + "\n"
		case kind == "rule":
			return "___\n"
		case kind == "prose" || depth == 3:
			return d.generateLines(3, func() string { return d.generateLine(60) }) + "\n"
		case kind == "> ":
			return "> " + strings.ReplaceAll(d.generateBlocks(depth+1), "\n", "\n> ") + "\n"
		default:
			return kind + strings.ReplaceAll(d.generateBlocks(depth+1), "\n", "\n"+strings.Repeat(" ", len(kind))) + "\n"
		}
	})
}

// checkProperty checks property with a fixed seed, unless -rapid.seed is set.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

func TestSplitPreservesWordOrderWithinLimits(t *testing.T) {
	numbered := regexp.MustCompile(`w\d+`)
	checkProperty(t, func(t *rapid.T) {
		d := documentGenerator{T: t}
		source := d.generateBlocks(0)
		expected := strings.Join(numbered.FindAllString(source, -1), " ")
		for _, p := range platforms {
			parts := splitAndValidate(t, p, source, p.limit-rapid.IntRange(minMessageCapacity, p.limit).Draw(t, "room"))
			if actual := strings.Join(numbered.FindAllString(renderVisibleText(t, parts...), -1), " "); actual != expected {
				t.Fatalf("%s shows %s\nexpected %s\nin %q", p.name, actual, expected, parts)
			}
			for _, part := range parts {
				if strings.Count(part, "👩") != 2*strings.Count(part, "👩‍👩‍👧") {
					t.Fatalf("%s cut a grapheme: %q", p.name, part)
				}
			}
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("# T\n\n- a **b\n  c** `d`\n  ```go\n  e\n  ```\n> f\n\n|g|h|i|\n|-|-|-|\n|j|k\\||l|", uint8(9))
	f.Add("@&#104;ere <\\!here> [@everyone](https://a.b/@here \"t\") ![x](<http://y>) \x1b[31m\xff\r", uint8(40))
	f.Add("***a*_b_~~c~~**``` ` ```https://a.b/(c)e\u0301👩‍👩‍👧", uint8(200))
	f.Fuzz(func(t *testing.T, unit string, times uint8) {
		source := strings.Repeat(unit, 1+min(int(times), 4000/(len(unit)+1)))
		for _, p := range platforms {
			parts := splitAndValidate(t, p, source, p.limit-minMessageCapacity)
			// Splitting must preserve every letter of the unsplit rendering.
			actualCounts := countMatches(strings.Join(parts, ""), letterPattern)
			for l, n := range countMatches(RenderPlain(source), letterPattern) {
				if actualCounts[l] < n {
					t.Fatalf("%s lost %q: %q", p.name, l, parts)
				}
			}
		}
		if actual := RenderPlain(source); mentionPattern.MatchString(actual) {
			t.Fatalf("the plain form contains a mention: %q", actual)
		}
		if actual := RenderTerminal(source, false); strings.ContainsFunc(actual, isControl) {
			t.Fatalf("a control character reached the terminal: %q", actual)
		}
	})
}

func countMatches(text string, unit *regexp.Regexp) map[string]int {
	counts := map[string]int{}
	for _, w := range unit.FindAllString(text, -1) {
		counts[w]++
	}
	return counts
}

func TestCorpusSplitPreservesWordsInFewMessages(t *testing.T) {
	const reserve = 100
	texts := corpus.LoadReplies(t, corpus.AnswersFile, corpus.DebatesFile)
	for _, p := range platforms {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			messages, minMessages := 0, 0
			for i, source := range texts {
				parts := splitAndValidate(t, p, source, reserve)
				actualCounts := countMatches(html.UnescapeString(strings.Join(parts, "\n")), wordPattern)
				for w, n := range countMatches(html.UnescapeString(selfLinkPattern.ReplaceAllString(source, "(")), wordPattern) {
					if actualCounts[w] < n {
						t.Errorf("text %d has %q %d times, and its parts %d", i, w, n, actualCounts[w])
					}
				}
				bySize, byBlocks := computeMinMessages(p, parts, reserve)
				messages, minMessages = messages+len(parts), minMessages+max(bySize, byBlocks)
				// A message ends at a word or code line boundary, so it is never completely full. Some messages may be limited by size and
				// others by block count.
				bySize, byBlocks = computeMinMessages(p, parts, reserve+40)
				if n := bySize + max(byBlocks-1, 0); len(parts) > n*5/4 {
					t.Errorf("text %d took %d messages, where %d would do", i, len(parts), n)
				}
			}
			t.Logf("%d texts took %d messages; their size needs %d", len(texts), messages, minMessages)
		})
	}
}

func TestCorpusRendersNoExtraMarkup(t *testing.T) {
	for i, source := range corpus.LoadReplies(t, corpus.AnswersFile, corpus.DebatesFile) {
		expected, actual := RenderPlain(source), renderVisibleText(t, RenderSlack(source, 0)...)
		for _, markup := range []string{"*", "\\", "`", "~", "&", "<", "#"} {
			if strings.Count(actual, markup) > strings.Count(expected, markup) {
				t.Errorf("text %d shows a stray %s", i, markup)
			}
		}
	}
}
