package store

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"roundtable/rt"
)

// Vectors maps an entry's sequence number to one embedding per chunk.
type Vectors map[int][][]float32

// GetVectors returns the embeddings that model computed for the entries of branch id.
func (db *DB) GetVectors(ctx context.Context, id rt.BranchID, model string) (Vectors, error) {
	s := db.newReadSession(ctx)
	vectors := Vectors{}
	for _, stored := range queryRows[struct {
		Seq        int    `db:"seq"`
		ChunkCount int    `db:"chunk_count"`
		Floats     []byte `db:"floats"`
	}](s, `SELECT seq, chunk_count, floats FROM vectors WHERE branch_id = ? AND model = ?`, id, model) {
		floats := make([]float32, len(stored.Floats)/4)
		if _, err := binary.Decode(stored.Floats, binary.LittleEndian, floats); err != nil || stored.ChunkCount < 1 || len(stored.Floats)%(4*stored.ChunkCount) != 0 {
			s.logCorruptRow("vectors", "branch", id, "seq", stored.Seq)
			continue
		}
		vectors[stored.Seq] = slices.Collect(slices.Chunk(floats, max(1, len(floats)/stored.ChunkCount)))
	}
	return vectors, s.err
}

// SaveVectors stores vectors for branch id and model. Each entry must have at least one embedding.
func (db *DB) SaveVectors(ctx context.Context, id rt.BranchID, model string, vectors Vectors) error {
	return db.runTransaction(ctx, func(s *session) error {
		for _, seq := range slices.Sorted(maps.Keys(vectors)) {
			floats, err := binary.Append(nil, binary.LittleEndian, slices.Concat(vectors[seq]...))
			if err != nil {
				return err
			}
			s.exec(`INSERT INTO vectors (branch_id, model, seq, chunk_count, floats) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
				id, model, seq, len(vectors[seq]), floats)
		}
		return nil
	})
}
