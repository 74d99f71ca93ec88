package compare

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

const (
	// typicalReplyChars approximates the 600-token limit that the prompt requests.
	typicalReplyChars = 2400
	longReplyChars    = 4000
)

var participantNames = []string{"ann", "bob", "cat"}

func formatTopic(i int) string {
	changes := []string{"shard", "rewrite", "retire", "cache", "replicate", "rate-limit", "open-source"}
	systems := []string{"orders database", "billing service", "search index", "mobile API", "build pipeline"}
	return fmt.Sprintf("Should we %s the %s of team %d?", changes[i%len(changes)], systems[i%len(systems)], i)
}

// model is the mock that the bot and its peer call.
type model struct {
	*modelfake.Server
	// delay is called before each reply is streamed.
	delay     atomic.Pointer[func(context.Context)]
	callCount atomic.Int64
}

// newModel returns a model with replies of chars characters and no initial latency.
func newModel(b *testing.B, chars int) *model {
	text, err := loadCorpus()
	kit.RequireNoError(b, err)
	results.addMethodNote("Model", "An OpenAI-compatible mock on loopback. A reply is a seeded passage of %s, ending in a position and claims, "+
		"and has %d characters unless its row says otherwise. After the model's time it is streamed in one burst, a word to an event, "+
		"to the bot and the peer alike, so reading it adds to a turn's time. Three participants take part. The bot is the built binary, on SQLite with `synchronous=FULL` "+
		"unless a row says otherwise, with its engine's `concurrency`, `max_rounds` and token budgets raised.", text.source, typicalReplyChars)
	m := &model{}
	m.setLatency(0)
	m.Server = modelfake.New(b, func(ctx context.Context, r modelfake.Request) modelfake.Reply {
		reply := text.generateReply(rand.New(rand.NewPCG(1, uint64(m.callCount.Add(1)))), harness.ParseTurn(r), chars)
		(*m.delay.Load())(ctx)
		return modelfake.Reply{Text: reply}
	})
	return m
}

func (m *model) setDelayFunc(wait func(context.Context)) { m.delay.Store(&wait) }

func (m *model) setLatency(d time.Duration) { m.setDelayFunc(func(context.Context) { time.Sleep(d) }) }

// assertCallCount fails unless the model received exactly calls requests, and resets the counter.
func (m *model) assertCallCount(b *testing.B, calls int) {
	b.Helper()
	if actual := int(m.callCount.Swap(0)); actual != calls {
		b.Fatalf("the model was called %d times, not %d", actual, calls)
	}
}

// textCorpus is the source text of generated replies.
type textCorpus struct {
	source                string
	paragraphs, sentences []string
}

var (
	// Truncation inside a code fence would turn the marker lines into code.
	codeFencePattern = regexp.MustCompile("(?s)```.*?(```|$)")
	sentencePattern  = regexp.MustCompile(`\b[A-Z][a-z]+ [a-zA-Z ,'-]{60,160}\.`)
)

var loadCorpus = sync.OnceValues(func() (p textCorpus, err error) {
	var texts []string
	if p.source, texts, err = loadSourceTexts(); err != nil {
		return p, err
	}
	for _, text := range texts {
		text = codeFencePattern.ReplaceAllString(text, "")
		p.sentences = append(p.sentences, sentencePattern.FindAllString(text, -1)...)
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			if paragraph = strings.TrimSpace(paragraph); paragraph != "" {
				p.paragraphs = append(p.paragraphs, paragraph)
			}
		}
	}
	return p, nil
})

// loadSourceTexts falls back to the docs if the debates are missing, so that any checkout can be measured.
func loadSourceTexts() (source string, texts []string, err error) {
	debates, err := kit.LoadDebates()
	if errors.Is(err, fs.ErrNotExist) {
		pages, _ := filepath.Glob(filepath.Join(harness.RepoRoot(), "docs", "*.md"))
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				return "", nil, err
			}
			texts = append(texts, string(text))
		}
		return "this project's docs", texts, nil
	}
	for _, runDebates := range debates {
		for _, turn := range runDebates.Turns {
			if runDebates.Lang == "en" {
				texts = append(texts, turn.Text)
			}
		}
	}
	return "real models' debates in English (`../shared/data/debates.jsonl`)", texts, err
}

func (p textCorpus) generateReply(rng *rand.Rand, turn harness.Turn, chars int) string {
	if len(turn.Claims) > 0 {
		return p.generateChecks(turn)
	}
	pickSentence := func() string { return p.sentences[rng.IntN(len(p.sentences))] }
	markers := "\n\nPOSITION: " + pickSentence() + "\nCLAIM 1: " + pickSentence()
	if turn.Round == 1 {
		markers += "\nCLAIM 2: " + pickSentence() + "\nCLAIM 3: " + pickSentence()
	}
	var text []rune
	for i := rng.IntN(len(p.paragraphs)); len(text) < chars; i++ {
		text = append(text, []rune(p.paragraphs[i%len(p.paragraphs)]+"\n\n")...)
	}
	return string(text[:chars-utf8.RuneCountInString(markers)]) + markers
}

// generateChecks has the first participant refute one claim, which stays contested so that no roundtable stops early.
func (p textCorpus) generateChecks(turn harness.Turn) string {
	refuted := turn.Claims[slices.Min(slices.Collect(maps.Keys(turn.Claims)))]
	return turn.BuildCheckReply(func(claim string) string {
		reason := p.sentences[int(crc32.ChecksumIEEE([]byte(turn.Name+claim)))%len(p.sentences)]
		if turn.Name == participantNames[0] && claim == refuted {
			return "REFUTE " + reason
		}
		return "SUPPORT " + reason
	})
}
