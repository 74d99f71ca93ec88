package ranking

import (
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// term is a 16-bit token hash, used directly as a table index. Collisions have little effect on ranking.
type term uint16

const termCount = 1 << 16

// Doc is an indexed reply. It is immutable and safe for concurrent use.
type Doc struct {
	text      string
	charCount int
	chunks    []chunk
}

type chunk struct {
	start, end                int // byte offsets in Doc.text
	charCount, lineBreakCount int
	terms                     []term    // distinct
	newTermCount              int       // terms[:newTermCount] occur in no earlier chunk of the doc
	vector                    []float32 // unit vector, or nil
}

// NewDoc splits text into chunks and indexes their terms.
func NewDoc(text string) *Doc {
	d := &Doc{text: text}
	var seen [termCount]bool
	for start := 0; start < len(text); {
		end := start + findChunkEnd(text[start:])
		c := chunk{start: start, end: end, charCount: utf8.RuneCountInString(text[start:end]), terms: hashTerms(text[start:end])}
		for i, t := range c.terms {
			if !seen[t] {
				seen[t] = true
				c.terms[i], c.terms[c.newTermCount] = c.terms[c.newTermCount], t
				c.newTermCount++
			}
		}
		c.lineBreakCount = strings.Count(text[start:end], "\n")
		d.chunks, d.charCount, start = append(d.chunks, c), d.charCount+c.charCount, end
	}
	return d
}

// Chunks returns the passages that SelectPassages chooses from. Each has at most 800 characters, and their concatenation is the
// text.
func (d *Doc) Chunks() []string {
	texts := make([]string, len(d.chunks))
	for i, c := range d.chunks {
		texts[i] = d.text[c.start:c.end]
	}
	return texts
}

// WithVectors returns a copy of d with one embedding per chunk. vectors is ignored if its length differs from the chunk count.
func (d *Doc) WithVectors(vectors [][]float32) *Doc {
	clone := &Doc{d.text, d.charCount, slices.Clone(d.chunks)}
	if len(vectors) == len(d.chunks) {
		for i, v := range vectors {
			clone.chunks[i].vector = normalizeVector(v)
		}
	}
	return clone
}

// hashTerms returns the distinct terms of text, sorted.
func hashTerms(text string) []term {
	tokens := Tokenize(text)
	terms := make([]term, len(tokens))
	for i, token := range tokens {
		h := fnv.New32a()
		_, _ = h.Write([]byte(token))
		terms[i] = term(h.Sum32()>>16 ^ h.Sum32())
	}
	slices.Sort(terms)
	return slices.Clone(slices.Compact(terms))
}

// normalizeVector returns v scaled to length 1, or nil for a zero vector.
func normalizeVector(v []float32) []float32 {
	length := float32(math.Sqrt(float64(dotProduct(v, v))))
	if length == 0 {
		return nil
	}
	scaled := make([]float32, len(v))
	for i, x := range v {
		scaled[i] = x / length
	}
	return scaled
}

// dotProduct uses four accumulators to avoid a dependency between consecutive additions.
func dotProduct(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}
