package turns

import (
	"path"
	"testing/fstest"

	"roundtable/rt"
	"roundtable/rt/prompt"
)

// addMaterial adds the images and document files that are visible in promptCtx to req.
func (a *attempt) addMaterial(req *Request, promptCtx prompt.Context) {
	files := fstest.MapFS{}
	for _, document := range promptCtx.ListDocuments() {
		switch {
		case document.Problem != "" || !promptCtx.Participant.CanReceive(document.DocumentRef):
		case document.Image != nil:
			req.Images = append(req.Images, *document.Image)
		default:
			files[path.Join(rt.MaterialDirectory, document.CitationPath())] = &fstest.MapFile{Data: []byte(document.Text)}
			req.NeedsMaterial = req.NeedsMaterial || document.IsLong
		}
	}
	if len(files) == 0 || !promptCtx.Participant.ReadsLongDocuments {
		return
	}
	req.Material = files
	req.OutlinePrompt = func(maxBytes int) (string, bool) {
		return shortenPrompt(promptCtx.WithOutlines().BuildPrompt, a.MaxHistoryChars, maxBytes)
	}
}
