package ranking

import (
	"slices"
	"strings"
	"testing"
)

func formatWords(words []Word) string {
	var formatted []string
	for _, word := range words {
		formatted = append(formatted, strings.Join(word.Terms, "+"))
	}
	return strings.Join(formatted, " ")
}

func TestExtractWordsStemsAndRemovesStopWords(t *testing.T) {
	for text, expected := range map[string]string{
		"Should we shard? Sharding, shards!": "shard",
		"migrate the migrations to v2":       "migrat v2",
		"우리는 주문을 샤딩해야 할까요?":                  "주문 샤딩",
		"데이터베이스에서는 API가 큐를":                  "데이+이터+터베+베이+이스 api 큐",
		"큐가 역할 결정할 가을":                       "큐가+큐 역할 결정 가",
		"分割する":                               "分割 割す する",
		"What would we do? — …":              "",
		strings.Repeat("x", 5000):            strings.Repeat("x", maxTermChars),
	} {
		if actual := formatWords(ExtractWords(text)); actual != expected {
			t.Errorf("ExtractWords(%.60q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestSelectTopWordsPrefersEarlyAndFrequentWords(t *testing.T) {
	words := ExtractWords("alpha beta gamma delta omega omega omega")
	if actual := formatWords(SelectTopWords(words, 3)); actual != "alpha omega beta" {
		t.Errorf("actual %q", actual)
	}
}

func FuzzWordsHaveTerms(f *testing.F) {
	f.Add("Sharding 큐가 分割 yyés")
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range ExtractWords(text) {
			if word.Count < 1 || len(word.Terms) == 0 || slices.Contains(word.Terms, "") {
				t.Errorf("Words(%q) has %+v", text, word)
			}
		}
	})
}
