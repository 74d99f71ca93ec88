package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"roundtable/bench/kit"
	"roundtable/rt/ranking"
)

// historySelector fits the previous turns, oldest first, into budget characters. It does not receive the turn that it is scored
// on.
type historySelector func(topic string, previous []kit.Turn, budget int) string

// selectRanked is the selector under test.
func selectRanked(topic string, previous []kit.Turn, budget int) string {
	docs := make([]*ranking.Doc, len(previous))
	for i, turn := range previous {
		docs[i] = ranking.NewDoc(turn.Text)
	}
	return strings.Join(ranking.SelectPassages(ranking.Query{Text: topic}, docs, budget), "\n")
}

// selectNewest is the baseline that keeps the end of the transcript.
func selectNewest(_ string, previous []kit.Turn, budget int) string {
	var retained []string
	for _, turn := range slices.Backward(previous) {
		text := []rune(turn.Text)
		n := min(len(text), budget)
		retained, budget = append(retained, string(text[len(text)-n:])), budget-n
	}
	return strings.Join(retained, "\n")
}

// selectPrefixes is the baseline that keeps the first 800 characters of each reply, newest first.
func selectPrefixes(_ string, previous []kit.Turn, budget int) string {
	var retained []string
	for _, turn := range slices.Backward(previous) {
		text := []rune(turn.Text)
		n := min(len(text), 800, budget)
		retained, budget = append(retained, string(text[:n])), budget-n
	}
	return strings.Join(retained, "\n")
}

// BenchmarkRetention reports the fraction of a turn's reused terms that its history retained. The ranking was tuned on every
// second debate; the rest are held out.
func BenchmarkRetention(b *testing.B) {
	allDebates := loadDebates(b)
	for _, lang := range []string{"en", "ko"} {
		debates := slices.DeleteFunc(slices.Clone(allDebates), func(d kit.Debate) bool { return d.Lang != lang })
		idf := computeIDF(debates)
		var halves [2][]kit.Debate
		for i, d := range debates {
			halves[i%2] = append(halves[i%2], d)
		}
		for _, budget := range []int{2400, 6000} {
			for i, half := range []string{"tuning", "held-out"} {
				b.Run(fmt.Sprintf("%s/%d/%s", lang, budget, half), func(b *testing.B) {
					var retained, newest, prefixes float64
					for b.Loop() {
						retained = measureRetention(halves[i], idf, budget, selectRanked)
						newest = measureRetention(halves[i], idf, budget, selectNewest)
						prefixes = measureRetention(halves[i], idf, budget, selectPrefixes)
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(100*retained, "%kept")
					b.ReportMetric(100*newest, "%newest")
					b.ReportMetric(100*prefixes, "%first-800")
					if retained <= max(newest, prefixes) {
						b.Errorf("kept %.3f; the baselines kept %.3f and %.3f", retained, newest, prefixes)
					}
				})
			}
		}
	}
}

// measureRetention returns the mean fraction of terms that history retains. It counts the terms that a turn shares with previous
// turns but not with the topic, weighted by idf.
func measureRetention(debates []kit.Debate, idf map[string]float64, budget int, history historySelector) float64 {
	var sum, turns float64
	for _, d := range debates {
		topic, previous := extractTerms(d.Topic), make(map[string]bool)
		for i, turn := range d.Turns {
			retained := extractTerms(history(d.Topic, d.Turns[:i:i], budget))
			var totalWeight, retainedWeight float64
			for term := range extractTerms(turn.Text) {
				if previous[term] && !topic[term] {
					totalWeight += idf[term]
					if retained[term] {
						retainedWeight += idf[term]
					}
				}
				previous[term] = true
			}
			if totalWeight > 0 {
				sum, turns = sum+retainedWeight/totalWeight, turns+1
			}
		}
	}
	return sum / turns
}

// computeIDF returns each term's inverse document frequency over all turns.
func computeIDF(debates []kit.Debate) map[string]float64 {
	idf, turns := make(map[string]float64), 0.0
	for _, d := range debates {
		for _, turn := range d.Turns {
			turns++
			for term := range extractTerms(turn.Text) {
				idf[term]++
			}
		}
	}
	for term, n := range idf {
		idf[term] = math.Log(turns / n)
	}
	return idf
}

func extractTerms(text string) map[string]bool {
	terms := make(map[string]bool)
	for _, token := range ranking.Tokenize(text) {
		terms[token] = true
	}
	return terms
}

func loadDebates(tb testing.TB) []kit.Debate {
	debates, err := kit.LoadDebates()
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("needs ../shared/data/debates.jsonl")
	} else if err != nil {
		tb.Fatal(err)
	}
	return debates
}

// buildReplies splits the debates in lang into 60 replies of 4,000 characters.
func buildReplies(b *testing.B, lang string) []string {
	var text []rune
	for _, d := range loadDebates(b) {
		for _, turn := range d.Turns {
			if d.Lang == lang {
				text = append(text, []rune(turn.Text+"\n\n")...)
			}
		}
	}
	replies := make([]string, 60)
	for i := range replies {
		replies[i] = string(text[i*4000 : (i+1)*4000])
	}
	return replies
}

func BenchmarkRecallIndex(b *testing.B) {
	for _, lang := range []string{"en", "ko"} {
		b.Run(lang, func(b *testing.B) {
			replies := buildReplies(b, lang)
			for i := 0; b.Loop(); i++ {
				ranking.NewDoc(replies[i%len(replies)])
			}
		})
	}
}

func BenchmarkRecallSelect(b *testing.B) {
	for _, c := range []struct {
		lang, topic string
		dimensions  int
	}{
		{"en", "Should we use REST or GraphQL for our new API?", 0},
		{"ko", "전기차는 진정한 친환경차인가?", 0},
		{"en", "Should we use REST or GraphQL for our new API?", 768},
	} {
		b.Run(fmt.Sprintf("%s/dimensions=%d", c.lang, c.dimensions), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			generateVector := func() (v []float32) {
				for range c.dimensions {
					v = append(v, rng.Float32())
				}
				return v
			}
			var docs []*ranking.Doc
			for _, text := range buildReplies(b, c.lang) {
				doc := ranking.NewDoc(text)
				var vectors [][]float32
				for range doc.Chunks() {
					vectors = append(vectors, generateVector())
				}
				docs = append(docs, doc.WithVectors(vectors))
			}
			query := ranking.Query{Text: c.topic, Vector: generateVector()}
			b.ReportAllocs()
			for b.Loop() {
				ranking.SelectPassages(query, docs, 6000)
			}
		})
	}
}
