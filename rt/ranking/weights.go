package ranking

import (
	"math"
	"slices"
	"sync"
)

// These values were tuned with BenchmarkRetention, which is insensitive to small changes.
const (
	// A doc adds baseFrequency + 2^-age to the frequency of each of its terms. The newest doc has age 0.
	baseFrequency = 0.5
	// halfSaturation is the frequency at which a term's weight is half of its IDF.
	halfSaturation = 0.7
	// singletonFactor discounts a term that occurs in only one chunk.
	singletonFactor = 0.5
	// queryBoost scales the extra weight of query terms.
	queryBoost = 4
	// chunkOverhead is added to each chunk's character count, so that very short chunks are not favored.
	chunkOverhead = 30
)

// weightTable holds the remaining weight of each term during one selection. Query terms rank highest, then rare terms that recur
// across docs.
type weightTable struct {
	weight      [termCount]float32
	chunkCounts [termCount]int32 // number of chunks that contain the term
	seenTerms   []term
	queryTerms  []term
}

// weightTablePool reuses tables, which are too large to allocate per prompt.
var weightTablePool = sync.Pool{New: func() any { return new(weightTable) }}

func computeWeights(query string, docs []*Doc) *weightTable {
	w := weightTablePool.Get().(*weightTable)
	chunks := 0
	for i, d := range docs {
		chunks += len(d.chunks)
		w.countTerms(d, float32(baseFrequency+math.Ldexp(1, i+1-len(docs))))
	}
	idf := make([]float32, chunks+1) // indexed by the number of chunks that contain the term
	for n := 1; n <= chunks; n++ {
		idf[n] = float32(math.Log(float64(chunks+1) / float64(n)))
	}
	for _, t := range w.seenTerms {
		frequency, n := w.weight[t], w.chunkCounts[t]
		w.weight[t] = idf[n] * frequency / (frequency + halfSaturation)
		if n == 1 {
			w.weight[t] *= singletonFactor
		}
	}
	// Topic terms occur in many chunks, so the boost is divided by the square root of the chunk count.
	w.queryTerms = hashTerms(query)
	for _, t := range w.queryTerms {
		if n := w.chunkCounts[t]; n > 0 {
			w.weight[t] += queryBoost * idf[n] / float32(math.Sqrt(float64(n)))
		}
	}
	return w
}

// countTerms updates chunkCounts from d, and adds frequency once to the weight of each term in d.
func (w *weightTable) countTerms(d *Doc, frequency float32) {
	for i := range d.chunks {
		c := &d.chunks[i]
		// Writing every term and advancing n only for new ones avoids an unpredictable branch.
		n := len(w.seenTerms)
		seen := slices.Grow(w.seenTerms, c.newTermCount)[:n+c.newTermCount]
		for _, t := range c.terms[:c.newTermCount] {
			seen[n] = t
			if w.chunkCounts[t] == 0 {
				n++
			}
			w.chunkCounts[t]++
			w.weight[t] += frequency
		}
		w.seenTerms = seen[:n]
		for _, t := range c.terms[c.newTermCount:] {
			w.chunkCounts[t]++
		}
	}
}

// computeMarginalGain returns the sum of the term weights of c per character.
func (w *weightTable) computeMarginalGain(c *chunk) float32 {
	var even, odd float32
	terms := c.terms
	for ; len(terms) >= 2; terms = terms[2:] {
		even, odd = even+w.weight[terms[0]], odd+w.weight[terms[1]]
	}
	if len(terms) == 1 {
		even += w.weight[terms[0]]
	}
	return (even + odd) / float32(c.charCount+chunkOverhead)
}

// discountTerms updates the weights after c is selected: query terms are multiplied by 0.75 and other terms are set to 0.
func (w *weightTable) discountTerms(c *chunk) {
	for _, t := range c.terms {
		if _, inQuery := slices.BinarySearch(w.queryTerms, t); inQuery {
			w.weight[t] *= 0.75
		} else {
			w.weight[t] = 0
		}
	}
}

func (w *weightTable) returnToPool() {
	for _, t := range w.seenTerms {
		w.weight[t], w.chunkCounts[t] = 0, 0
	}
	w.seenTerms = w.seenTerms[:0]
	weightTablePool.Put(w)
}
