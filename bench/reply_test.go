package bench

import (
	"fmt"
	"strings"
	"testing"

	"roundtable/rt/reply"
)

const replySample = `Ann is right that the table is large, but C3 overstates it: the hot set is 1,200 rows, not 40% of the table.
The slow part is the missing index, which sharding would only multiply across more machines.

POSITION: Add the index first, and shard only if p99 stays above 200ms.
CLAIM 1: Every lookup scans the table, db/orders.go:42 "WHERE lower(email) = ?".

`

// runAllParsers applies every reply parser to text.
func runAllParsers(text string) {
	clean := reply.Sanitize(text)
	reply.DetectErrorText(clean)
	reply.ParseMarkers(clean)
	_, _ = reply.ParseBallot(clean, 1)
	reply.ParseChecks(clean, []int{3, 7})
	reply.ExtractExcerpt(clean)
	reply.ParseCitations(clean)
	reply.ParseQuantities(clean)
	reply.FindMentionedNames(clean, []string{"ann", "bob", "민수"})
	reply.ParseClaimRefs(clean)
}

// BenchmarkReply parses typical and pathological replies at two sizes. Parsing takes linear time if both sizes have the same
// throughput.
func BenchmarkReply(b *testing.B) {
	for _, c := range []struct{ name, start, unit string }{
		{"ordinary", "", replySample},
		{"one-word", "", "a"},
		{"one-claim", "CLAIM 1: ", "and on\n"},
		{"checks", "", "C7: REFUTE no. "},
		{"reasons", "VOTE: block ", "REASON: "},
		{"many-ids", "C1", ", C7"},
		{"tags", "", "a <think> `"},
		{"blank", "a", " "},
		{"open-quotes", "", "a.go:1 “"},
		{"numbers", "", "1,"},
	} {
		for _, size := range []int{4_000, 200_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, size), func(b *testing.B) {
				text := c.start + strings.Repeat(c.unit, size/len(c.unit)) + ": x"
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					runAllParsers(text)
				}
			})
		}
	}
}

func BenchmarkReplyTruncate(b *testing.B) {
	text := strings.Repeat(replySample, 600)
	for b.Loop() {
		reply.Truncate(text, 300)
	}
}
