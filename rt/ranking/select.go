package ranking

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	gapMarker = " […] "
	// Up to maxNearestChunks chunks with a cosine similarity above minCosine are selected first.
	maxNearestChunks = 5
	minCosine        = 0.2
)

// Query is the ranking input: the topic and the latest steering note.
type Query struct {
	Text string
	// Vector is the embedding of Text, or nil for lexical ranking only.
	Vector []float32
	// LabelChars and LineBreakChars are the prompt's overhead per included doc and per line break.
	LabelChars, LineBreakChars int
}

// candidate is a chunk's state during one selection.
type candidate struct {
	*chunk
	// size includes the line break overhead. labelChars is shared per doc and is 0 once any of its chunks is selected.
	size       int
	labelChars *int
	docIndex   int
	selected   bool
}

// computeSelectionCost returns the characters that selecting candidates[i] adds. Each run of selected chunks costs one gapMarker, so
// extending a run adds none.
func computeSelectionCost(candidates []candidate, i int) int {
	gaps := 1
	for _, j := range [...]int{i - 1, i + 1} {
		if 0 <= j && j < len(candidates) && candidates[j].selected && candidates[j].docIndex == candidates[i].docIndex {
			gaps--
		}
	}
	return candidates[i].size + *candidates[i].labelChars + gaps*utf8.RuneCountInString(gapMarker)
}

// scoredIndex is a candidate's index and its score.
type scoredIndex struct {
	index int
	score float32
}

// ranksAbove compares by score, and breaks ties in favor of the newer chunk.
func (r scoredIndex) ranksAbove(other scoredIndex) bool {
	return r.score > other.score || r.score == other.score && r.index > other.index
}

// SelectPassages returns one string per element of docs (oldest first), with at most budget characters in total. If all docs fit
// they are returned in full. Otherwise each string is the doc's selected chunks in order, with " […] " at gaps, or "".
func SelectPassages(q Query, docs []*Doc, budget int) []string {
	selected := make([]string, len(docs))
	chars, chunks := 0, 0
	for i, d := range docs {
		selected[i], chars, chunks = d.text, chars+d.charCount+q.LabelChars+q.LineBreakChars*strings.Count(d.text, "\n"), chunks+len(d.chunks)
	}
	if chars <= budget {
		return selected
	}
	candidates := make([]candidate, 0, chunks)
	labels := slices.Repeat([]int{q.LabelChars}, len(docs))
	for i, d := range docs {
		for j := range d.chunks {
			c := &d.chunks[j]
			candidates = append(candidates, candidate{chunk: c, size: c.charCount + q.LineBreakChars*c.lineBreakCount, labelChars: &labels[i], docIndex: i})
		}
	}
	termWeights := computeWeights(q.Text, docs)
	selectChunks(candidates, findNearestChunks(q.Vector, candidates), termWeights, budget)
	termWeights.returnToPool()
	for i, d := range docs {
		selected[i], candidates = d.joinSelected(candidates[:len(d.chunks)]), candidates[len(d.chunks):]
	}
	return selected
}

// selectChunks selects neighbors, then greedily the chunk with the highest marginal gain per character.
func selectChunks(candidates []candidate, neighbors []scoredIndex, termWeights *weightTable, budget int) {
	trySelect := func(i int) {
		if cost := computeSelectionCost(candidates, i); cost <= budget {
			candidates[i].selected, *candidates[i].labelChars, budget = true, 0, budget-cost
			termWeights.discountTerms(candidates[i].chunk)
		}
	}
	for _, r := range neighbors {
		trySelect(r.index)
	}

	queue := make([]scoredIndex, len(candidates))
	for i := range candidates {
		queue[i] = scoredIndex{i, termWeights.computeMarginalGain(candidates[i].chunk)}
	}
	isIneligible := func(r scoredIndex) bool {
		return candidates[r.index].selected || computeSelectionCost(candidates, r.index) > budget
	}
	queue = heapify(slices.DeleteFunc(queue, isIneligible))
	// Marginal gains never increase, so a chunk that is still the heap root after rescoring has the maximum gain.
	for len(queue) > 0 && queue[0].score > 0 {
		top := &queue[0]
		if isIneligible(*top) {
			queue = heapify(slices.DeleteFunc(queue, isIneligible))
			continue
		}
		if gain := termWeights.computeMarginalGain(candidates[top.index].chunk); gain < top.score {
			top.score = gain
		} else {
			trySelect(top.index)
			top.score = 0
		}
		siftDown(queue, 0)
	}
}

func heapify(heap []scoredIndex) []scoredIndex {
	for i := len(heap) / 2; i >= 0; i-- {
		siftDown(heap, i)
	}
	return heap
}

// siftDown restores the heap property below index i.
func siftDown(heap []scoredIndex, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].ranksAbove(heap[child]) {
			child++
		}
		if heap[i].ranksAbove(heap[child]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// findNearestChunks returns the candidates most similar to vector, best first.
func findNearestChunks(vector []float32, candidates []candidate) []scoredIndex {
	if vector = normalizeVector(vector); vector == nil {
		return nil
	}
	var neighbors []scoredIndex
	for i, c := range candidates {
		// A vector with a different dimension is from another embedding model.
		if len(c.vector) != len(vector) {
			continue
		}
		if cosine := dotProduct(c.vector, vector); cosine > minCosine {
			r, index := scoredIndex{i, cosine}, len(neighbors)
			for index > 0 && r.ranksAbove(neighbors[index-1]) {
				index--
			}
			neighbors = slices.Insert(neighbors, index, r)[:min(len(neighbors)+1, maxNearestChunks)]
		}
	}
	return neighbors
}

// joinSelected concatenates the selected chunks, with gapMarker between runs.
func (d *Doc) joinSelected(chunks []candidate) string {
	var runs []string
	for i := 0; i < len(chunks); i++ {
		if !chunks[i].selected {
			continue
		}
		start := chunks[i].start
		for i+1 < len(chunks) && chunks[i+1].selected {
			i++
		}
		runs = append(runs, strings.TrimSpace(d.text[start:chunks[i].end]))
	}
	return strings.Join(runs, gapMarker)
}
