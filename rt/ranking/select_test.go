package ranking

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

func TestTokenizeNormalizesText(t *testing.T) {
	for text, expected := range map[string]string{
		"Shard the ORDERS_db, v2!":  "shard the orders db v2",
		"Ｓｔｒａße e\u0301 ✔️":         "strasse é",
		"\u1112\u1161\u11ab글은 API를": "한글 글은 api 를",
		"ｻｰﾊﾞｰを分割。表":                "サー ーバ バー ーを を分 分割 表",
		"हिन्दी":                    "हिन्दी",
		" — ":                       "",
	} {
		if actual := strings.Join(Tokenize(text), " "); actual != expected {
			t.Errorf("Tokenize(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestChunksEndAtNaturalBoundaries(t *testing.T) {
	for _, unit := range []string{
		"## Cost\nThe plan needs two more replicas, and somebody on call who knows how to move a shard while it is taking writes.\n\n",
		"See main.go v1.2, e.g. the loop that\nretries. ",
		"주문 테이블은 아직 작습니다. ",
		"分片还太早了。",
		"unbroken ",
		"👩\u200d💻",
	} {
		chunks := NewDoc(strings.Repeat(unit, 400)).Chunks()
		for _, c := range chunks {
			if strings.ReplaceAll(c, unit, "") != "" || utf8.RuneCountInString(c) > maxChunkChars {
				t.Errorf("%q was cut into %q", unit, c)
				break
			}
		}
	}
}

// buildPassage returns words padded to one chunk with tokens that are unique to id.
func buildPassage(id int, words string) string {
	for i := 0; len(words) < 150; i++ {
		words += fmt.Sprintf(" w%dx%d", id, i)
	}
	return words + "."
}

// buildDocs returns 12 docs of 8 passages. extraText is keyed by 8*docIndex+passageIndex.
func buildDocs(extraText map[int]string) []*Doc {
	var docs []*Doc
	for d := range 12 {
		var passages []string
		for id := 8 * d; id < 8*d+8; id++ {
			passages = append(passages, buildPassage(id, "We should shard orders "+extraText[id]))
		}
		docs = append(docs, NewDoc(strings.Join(passages, "\n\n")))
	}
	return docs
}

func TestDocsWithinBudgetAreNotTruncated(t *testing.T) {
	texts := []string{" 주문은 작다\n", "", "same", "same"}
	var docs []*Doc
	for _, text := range texts {
		docs = append(docs, NewDoc(text))
	}
	if actual := SelectPassages(Query{}, docs, 16); !slices.Equal(actual, texts) {
		t.Errorf("actual %q", actual)
	}
}

func TestQuerySelectsOldMatchingPassages(t *testing.T) {
	for note, passageText := range map[string]string{
		"What about Replication lag?": "but replication lag hurts",
		"복제 지연은 어떻습니까?":               "복제의 지연이 문제입니다",
		"複製の遅延はどうですか":                 "複製には遅延がある",
		"复制延迟怎么办":                     "但复制延迟很高",
	} {
		selected := SelectPassages(Query{Text: "Should we shard orders?\n" + note}, buildDocs(map[int]string{5: passageText, 21: passageText}), 500)
		if !strings.Contains(selected[0], passageText) || !strings.Contains(selected[2], passageText) {
			t.Errorf("for %q kept %q", note, selected)
		}
	}
}

func TestDuplicatePassageIsSelectedOnce(t *testing.T) {
	same, other := NewDoc(buildPassage(1, "Shard.")), NewDoc(buildPassage(2, "Wait."))
	actual := SelectPassages(Query{Text: "shard"}, []*Doc{other, same, same, same}, 350)
	if expected := []string{other.text, "", "", same.text}; !slices.Equal(actual, expected) {
		t.Errorf("actual %q", actual)
	}
}

func TestOnlySkippedTextIsMarkedAsAGap(t *testing.T) {
	docs := buildDocs(map[int]string{1: "alpha", 2: "beta", 6: "gamma"})[:1]
	chunks := docs[0].Chunks()
	expected := strings.TrimSpace(chunks[1]+chunks[2]) + " […] " + strings.TrimSpace(chunks[6])
	if actual := SelectPassages(Query{Text: "alpha beta gamma"}, docs, 500); actual[0] != expected {
		t.Errorf("actual %q, expected %q", actual[0], expected)
	}
}

func TestFiveNearestChunksAreSelectedFirst(t *testing.T) {
	for _, c := range []struct {
		name          string
		query         []float32
		cosines       []float64
		chunkCapacity int
		expected      []int
	}{
		{"best first", []float32{3, 0}, []float64{0.5, 0.9, 0.3}, 1, []int{1}},
		{"five, then by words", []float32{3, 0}, []float64{0.9, 0.3, 0.8, 0.7, 0.6, 0.5}, 6, []int{0, 2, 3, 4, 5, 7}},
		{"none is near", []float32{3, 0}, []float64{0.19, -1}, 1, []int{7}},
		{"another model's vector", []float32{3, 0, 0}, []float64{0.9}, 1, []int{7}},
		{"no direction", []float32{0, 0}, []float64{0.9}, 1, []int{7}},
	} {
		var docs []*Doc
		for i := range 10 {
			docs = append(docs, NewDoc(buildPassage(i, fmt.Sprint("point", i))))
		}
		for i, cosine := range c.cosines {
			docs[i] = docs[i].WithVectors([][]float32{{float32(9 * cosine), float32(9 * math.Sqrt(1-cosine*cosine))}})
		}
		var actual []int
		for i, text := range SelectPassages(Query{Text: "point7", Vector: c.query}, docs, 165*c.chunkCapacity) {
			if text != "" {
				actual = append(actual, i)
			}
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: selected %v, expected %v", c.name, actual, c.expected)
		}
	}
}

func TestConcurrentSelectionIsDeterministic(t *testing.T) {
	docs := buildDocs(nil)
	expected := SelectPassages(Query{Text: "w3x1"}, docs, 2000)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			SelectPassages(Query{Text: "orders"}, docs[i:], 900)
			docs[0].WithVectors(slices.Repeat([][]float32{{1}}, 8))
			if actual := SelectPassages(Query{Text: "w3x1", Vector: []float32{1}}, docs, 2000); !slices.Equal(actual, expected) {
				t.Errorf("actual %q, expected %q", actual, expected)
			}
		})
	}
	wg.Wait()
}

func FuzzSelectionIsSubsequenceWithinBudget(f *testing.F) {
	f.Add(buildPassage(1, "# a\n")+"\n"+buildPassage(2, "B")+"\n"+buildPassage(3, "C")+"\x00"+buildPassage(4, "주문。表"), "a c", int16(340))
	f.Add(strings.Repeat("é ", 900)+"\x00\x00"+strings.Repeat("\u0301", 900), "", int16(-1))
	f.Fuzz(func(t *testing.T, texts, query string, budget int16) {
		var docs []*Doc
		for text := range strings.SplitSeq(strings.ReplaceAll(texts, "…", ""), "\x00") {
			d := NewDoc(text)
			exceedsMaxChunkChars := func(c string) bool { return utf8.RuneCountInString(c) > maxChunkChars }
			if strings.Join(d.Chunks(), "") != text || slices.ContainsFunc(d.Chunks(), exceedsMaxChunkChars) {
				t.Errorf("%q was cut into %q", text, d.Chunks())
			}
			docs = append(docs, d)
		}
		used := 0
		for i, selected := range SelectPassages(Query{Text: query}, docs, int(budget)) {
			used += utf8.RuneCountInString(selected)
			rest, found := docs[i].text, false
			for run := range strings.SplitSeq(selected, gapMarker) {
				if _, rest, found = strings.Cut(rest, run); !found {
					t.Errorf("%q is not from %q, in order", selected, docs[i].text)
				}
			}
		}
		if used > max(0, int(budget)) {
			t.Errorf("used %d of %d characters", used, budget)
		}
	})
}
