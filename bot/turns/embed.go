package turns

import (
	"context"
	"fmt"
	"time"

	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/store"
)

// embedTimeout is how long a turn waits for embeddings before it falls back to lexical ranking.
const embedTimeout = 10 * time.Second

type embeddings struct {
	query   []float32
	vectors store.Vectors
}

// attachEmbeddings adds vectors to the passages of promptCtx. It does nothing if Embedder is nil or fails.
func (r *Runner) attachEmbeddings(ctx context.Context, id rt.BranchID, promptCtx *prompt.Context) {
	if r.Embedder == nil || promptCtx.FitsWithoutRanking(r.MaxHistoryChars) {
		return
	}
	// The turns of a round have the same passages, so they share one call.
	lastSeq := promptCtx.EarlierPassages[len(promptCtx.EarlierPassages)-1].Entry.Seq
	key := fmt.Sprint(id, " ", lastSeq, " ", len(promptCtx.EarlierPassages), " ", promptCtx.QueryText())
	shared, err, _ := r.embeddingGroup.Do(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(ctx, embedTimeout)
		defer cancel()
		return r.computeEmbeddings(ctx, id, promptCtx)
	})
	if err != nil {
		r.Log.Warn("ranking history by words, as the embedding engine failed", "branch", id, "error", err)
		return
	}
	result := shared.(embeddings)
	promptCtx.QueryVector = result.query
	for i, p := range promptCtx.EarlierPassages {
		if vectors := result.vectors[p.Entry.Seq]; len(vectors) == len(p.Doc.Chunks()) {
			promptCtx.EarlierPassages[i].Doc = p.Doc.WithVectors(vectors)
		}
	}
}

// computeEmbeddings embeds the query and the passages that have no stored vectors.
func (r *Runner) computeEmbeddings(ctx context.Context, id rt.BranchID, promptCtx *prompt.Context) (embeddings, error) {
	stored, err := r.DB.GetVectors(ctx, id, r.EmbeddingModel)
	if err != nil {
		return embeddings{}, err
	}
	texts := []string{promptCtx.QueryText()}
	var missing []prompt.Passage
	for _, p := range promptCtx.EarlierPassages {
		if stored[p.Entry.Seq] == nil && len(p.Doc.Chunks()) > 0 {
			missing, texts = append(missing, p), append(texts, p.Doc.Chunks()...)
		}
	}
	vectors, err := r.Embedder.EmbedTexts(ctx, texts)
	if err != nil {
		return embeddings{}, err
	}
	query, vectors, computed := vectors[0], vectors[1:], store.Vectors{}
	for _, p := range missing {
		n := len(p.Doc.Chunks())
		computed[p.Entry.Seq], stored[p.Entry.Seq], vectors = vectors[:n], vectors[:n], vectors[n:]
	}
	return embeddings{query, stored}, r.DB.SaveVectors(ctx, id, r.EmbeddingModel, computed)
}
