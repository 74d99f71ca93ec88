package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"roundtable/internal/testutil/corpus"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

var fullCorpus = flag.Bool("full-corpus", false, "post every text of the corpus, instead of every eighth")

func TestCorpusRepliesPostWithoutRejectionMentionOrTextLoss(t *testing.T) {
	texts := corpus.LoadReplies(t, corpus.AnswersFile, corpus.DebatesFile)
	if !*fullCorpus {
		var sample []string
		for chunk := range slices.Chunk(texts, 8) {
			sample = append(sample, chunk[0])
		}
		texts = sample
	}
	// Each text has its own scripted participant, which avoids streaming it word by word.
	var names []string
	var replies []map[string]string
	for n, text := range texts {
		names = append(names, fmt.Sprint("p", n))
		replies = append(replies, map[string]string{"participant": names[n], "text": text})
	}
	script, err := toml.Marshal(map[string][]map[string]string{"replies": replies})
	require.NoError(t, err)
	tables := buildScriptedConfig(t, string(script), names...)

	// The fakes fail the test if they reject any message.
	runOnBothPlatformsAtRate(t, 1e5, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{participants: []string{"ann"}, tablesTOML: tables}.startBot(t, p)
		threads := map[string]*harness.Conversation{}
		for participants := range slices.Chunk(names, rt.MaxParticipants) {
			thread := fixture.StartRoundtable("host-"+participants[0], "start --mode deliberative --with "+strings.Join(participants, ",")+" Say your piece")
			thread.ExpectMessage("Over to you")
			for _, name := range participants {
				threads[name] = thread
			}
		}
		for n, name := range names {
			var shown strings.Builder
			for _, m := range threads[name].ListMessagesBy(name) {
				shown.WriteString(m.Text + "\n" + m.FileContent + "\n")
				assert.Equal(t, "", strings.Join(m.Mentions, " "), "mentions")
			}
			if missing := findMissingWords(texts[n], shown.String()); len(missing) > 0 {
				t.Errorf("text %d lost %d words, among them %q", n, len(missing), missing[:min(len(missing), 10)])
			}
		}
		harness.AssertNotContains(t, fixture.bot.Log(), "rejected")
		t.Logf("%d texts, %d messages", len(texts), len(fixture.ListAllMessages()))
	})
}

// hiddenTextPattern matches text that is not displayed: reasoning, a code fence's language, HTML entity names, and a link label
// that is a URL.
var hiddenTextPattern = regexp.MustCompile("(?s)<think>.*?</think>|```[\\w+#.-]+|&\\w+;|\\[https?://[^]]+]")

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// findMissingWords returns the words that occur fewer times in displayedText than in sourceText.
func findMissingWords(sourceText, displayedText string) (missing []string) {
	expectedCounts := map[string]int{}
	for _, word := range splitWords(hiddenTextPattern.ReplaceAllString(norm.NFC.String(sourceText), " ")) {
		expectedCounts[word]++
	}
	// Ignore word boundaries: removing markup joins words, and splitting a message can divide one.
	letters := strings.Join(splitWords(norm.NFC.String(displayedText)), "")
	for word, count := range expectedCounts {
		if strings.Count(letters, word) < count {
			missing = append(missing, word)
		}
	}
	return missing
}
