package bench

import (
	"fmt"
	"strings"
	"testing"

	"roundtable/adapters/markdown"
	"roundtable/internal/testutil/corpus"
)

const markdownReplyLimit = 200_000

var markdownSplitters = []struct {
	name  string
	split func(source string, reserve int) []string
}{{"slack", markdown.RenderSlack}, {"discord", markdown.RenderDiscord}}

func benchmarkSplit(b *testing.B, name string, texts ...string) {
	for _, s := range markdownSplitters {
		b.Run(name+"/"+s.name, func(b *testing.B) {
			b.SetBytes(int64(len(strings.Join(texts, ""))))
			for b.Loop() {
				for _, text := range texts {
					s.split(text, 100)
				}
			}
		})
	}
}

// BenchmarkSplitAnswers splits real replies, individually and concatenated to 10 times markdownReplyLimit.
func BenchmarkSplitAnswers(b *testing.B) {
	texts := corpus.LoadReplies(b, corpus.AnswersFile)
	benchmarkSplit(b, "each", texts...)
	benchmarkSplit(b, "2MB", strings.Repeat(strings.Join(texts, "\n\n"), 2)[:10*markdownReplyLimit])
}

// BenchmarkSplitPatterns shows that splitting takes linear time: each pattern has similar throughput at 1 and 10 times
// markdownReplyLimit.
func BenchmarkSplitPatterns(b *testing.B) {
	var nestedList strings.Builder
	for depth := range 100 {
		nestedList.WriteString(strings.Repeat("  ", depth) + "- one more level of the same list\n")
	}
	for _, pattern := range []struct{ name, start, unit string }{
		{"one-line", "", "Shard by **customer**, not by `order_id`. 고객 단위로 나눕니다. "},
		{"one-word", "", "가나다"},
		{"code", "```go\n", "\tif err := rows.Scan(&order.ID); err != nil {\n"},
		{"table", "| Option | Cost | 위험 |\n|---|---|---|\n", "| Shard by customer | two quarters | 높음 |\n"},
		{"nested-quotes", "", "> "},
		{"nested-bullets", "", "- 1. "},
		{"nested-stairs", "", nestedList.String()},
		{"nested-lines", "", strings.Repeat("> - ", 50) + "deep\n"},
		{"nested-brackets", "", "[a]("},
		{"nested-emphasis", "", "*a **b _c "},
		{"tiny-items", "", "- a\n"},
	} {
		for _, size := range []int{markdownReplyLimit, 10 * markdownReplyLimit} {
			text := pattern.start + strings.Repeat(pattern.unit, size/len(pattern.unit)) + "end"
			benchmarkSplit(b, fmt.Sprintf("%s/%dKB", pattern.name, size/1000), text)
		}
	}
}
