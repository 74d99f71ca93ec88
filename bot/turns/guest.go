package turns

import (
	"context"

	"roundtable/rt"
	"roundtable/rt/prompt"
	"roundtable/rt/reply"
)

// BuildGuestPrompt returns the system and user prompts that an engine would receive for turn, concatenated.
func (r *Runner) BuildGuestPrompt(ctx context.Context, b *rt.Branch, turn rt.Turn) (string, error) {
	log, err := r.DB.ReadLog(ctx, b)
	if err != nil {
		return "", err
	}
	promptCtx := prompt.NewContext(b, turn, log)
	r.attachEmbeddings(ctx, b.ID, &promptCtx)
	return prompt.SystemPrompt + "\n\n" + promptCtx.BuildPrompt(r.MaxHistoryChars), nil
}

// ParseGuestReply cleans a guest's text and verifies its citations, as is done for an engine's reply. redact removes
// secrets after JSON escapes are decoded.
func (r *Runner) ParseGuestReply(ctx context.Context, b *rt.Branch, id rt.TurnID, text string, redact func(string) string) rt.TurnResult {
	form := reply.FreeText
	if turn := b.FindTurn(id); turn != nil && reply.IsTypedAnswer(text) {
		form = b.GetAnswerForm(*turn)
	}
	text, problem := form.Decode(text)
	text = redact(text)
	var log rt.Log
	if len(b.Documents) > 0 {
		var err error
		if log, err = r.DB.ReadLog(ctx, b); err != nil {
			r.Log.Error("checking citations", "branch", b.ID, "error", err)
		}
	}
	return rt.TurnResult{Text: text, SchemaErrorMessage: redact(problem), Citations: r.verifyCitations(ctx, b, log.ListDocuments(&b.BranchConfig), text, "", "")}
}
