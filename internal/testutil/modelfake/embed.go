package modelfake

import (
	"errors"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

const (
	dimensions = 256
	maxInputs  = 2048 // the real API's limit for one request
)

// EmbeddedCount returns the number of texts embedded so far.
func (s *Server) EmbeddedCount() int { return int(s.embeddedCount.Load()) }

// FailEmbeddings makes the embeddings endpoint return 503 while fail is true.
func (s *Server) FailEmbeddings(fail bool) { s.failEmbeddings.Store(fail) }

func (s *Server) handleEmbeddings(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Model string
		Input []string
	}
	switch err := decodeBody(r, &body); {
	case err != nil:
		s.rejectRequest(w, err)
	case body.Model == "" || len(body.Input) == 0 || len(body.Input) > maxInputs || slices.Contains(body.Input, ""):
		s.rejectRequest(w, errors.New("embeddings need a model and 1 to 2048 texts, none empty"))
	case s.failEmbeddings.Load():
		writeError(w, http.StatusServiceUnavailable, "Embeddings are down.")
	default:
		data := make([]jsonObject, len(body.Input))
		for i, text := range body.Input {
			data[i] = jsonObject{"object": "embedding", "index": i, "embedding": ComputeEmbedding(text)}
		}
		s.embeddedCount.Add(int64(len(data)))
		writeJSON(w, http.StatusOK, jsonObject{"object": "list", "model": body.Model, "data": data})
	}
}

// ComputeEmbedding returns a unit-length hashed bag-of-words vector, so texts that share words have high cosine similarity.
func ComputeEmbedding(text string) []float32 {
	v := make([]float32, dimensions)
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }) {
		v[crc32.ChecksumIEEE([]byte(word))%dimensions]++
	}
	var sumOfSquares float64
	for _, x := range v {
		sumOfSquares += float64(x * x)
	}
	for i := range v {
		v[i] /= float32(math.Sqrt(max(sumOfSquares, 1)))
	}
	return v
}
