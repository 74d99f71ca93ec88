package toolloop

import (
	"context"
	"fmt"
	"slices"
)

// embedBatchSize is the smallest common limit on texts per request, that of Hugging Face's embedding server.
const embedBatchSize = 32

// EmbeddingEngine is an Engine that also implements turns.Embedder.
type EmbeddingEngine struct {
	*Engine
	// EmbedBatch makes one request, and returns the vectors in the order of texts.
	EmbedBatch func(ctx context.Context, texts []string) ([][]float32, error)
}

// EmbedTexts implements turns.Embedder.
func (e *EmbeddingEngine) EmbedTexts(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embedBatchSize) {
		embeddings, err := e.EmbedBatch(ctx, batch)
		if err != nil {
			return nil, e.classifyError(ctx, err)
		}
		embeddings = slices.DeleteFunc(embeddings, func(vector []float32) bool { return len(vector) == 0 })
		if len(embeddings) != len(batch) {
			return nil, fmt.Errorf("the model server returned %d vectors for %d texts", len(embeddings), len(batch))
		}
		vectors = append(vectors, embeddings...)
	}
	return vectors, nil
}
