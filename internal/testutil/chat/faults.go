package chat

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Faults injects failures into a fake platform's API. The zero value injects none.
type Faults struct {
	mu         sync.Mutex
	statuses   []int
	postBlocks []postBlock
}

type postBlock struct{ arrived, released chan struct{} }

// FailNextRequests implements Platform.FailNextRequests. It replaces any pending statuses.
func (f *Faults) FailNextRequests(statuses ...int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.statuses = slices.Clone(statuses)
}

// BlockNextPost implements Platform.BlockNextPost.
func (f *Faults) BlockNextPost() (postReceived <-chan struct{}, release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	block := postBlock{make(chan struct{}), make(chan struct{})}
	f.postBlocks = append(f.postBlocks, block)
	return block.arrived, sync.OnceFunc(func() { close(block.released) })
}

// InjectFault applies the next pending fault to a fully read request, and reports whether the caller should still serve it. ctx
// must be the test's context, not the request's, because a blocked post must continue after its client disconnects.
func (f *Faults) InjectFault(ctx context.Context, w http.ResponseWriter, isPost bool) bool {
	switch status, block := f.popFault(isPost); {
	case status != 0:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<html>error</html>")
		return false
	case block != nil:
		close(block.arrived)
		select {
		case <-block.released:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (f *Faults) popFault(isPost bool) (status int, block *postBlock) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case len(f.statuses) > 0:
		status, f.statuses = f.statuses[0], f.statuses[1:]
	case isPost && len(f.postBlocks) > 0:
		block, f.postBlocks = &f.postBlocks[0], f.postBlocks[1:]
	}
	return status, block
}
