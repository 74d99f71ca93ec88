package bot

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

// request contains the state for handling one input.
type request struct {
	*Bot
	input command.Input
	// eventKey deduplicates the input.
	eventKey string
	// currentBranchID is the branch in which the input was sent, or that the user selected for it.
	currentBranchID rt.BranchID
	// isResumed is set when a button click resumes a previously rejected input.
	isResumed bool
	options   StartOptions
	// commentOffer is set if a comment parses as a ballot on an open item, or as a question to a participant.
	commentOffer *card.Card
}

// Handle processes one input. Any change that the response confirms is committed. An error is internal, and the input may then
// be redelivered.
func (b *Bot) Handle(ctx context.Context, in command.Input) (moderator.Response, error) {
	return b.HandleWithOptions(ctx, in, StartOptions{})
}

// HandleWithOptions is Handle with options for the roundtable that the input starts.
func (b *Bot) HandleWithOptions(ctx context.Context, in command.Input, options StartOptions) (response moderator.Response, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	key, isOperator := hashEventKey(in), in.Actor.Platform == rt.Local
	r := &request{Bot: b, input: b.redactInput(in), eventKey: key, currentBranchID: in.Branch, options: options}
	response, changed, err := r.processInput(ctx)

	storeInput := response.Form != nil && r.input.SourceMessage != nil
	if userErr, ok := render.DescribeError(err); ok {
		// The operator chooses its own keys and may reuse one for a corrected request.
		if isOperator {
			key = rand.Text()[:len(key)]
		}
		displayedInput := r.input
		if in.Action != "" && len(in.Values) > 0 {
			displayedInput = b.redactInput(in)
		}
		response, storeInput = moderator.NewErrorResponse(displayedInput, userErr, err, r.currentBranchID != "", b.platforms[in.Actor.Platform].Capabilities, key)
		changed, err = false, nil
	}
	// Also record the eventKey of an input that changed no state, so that a redelivery produces no second response.
	isTypedQuery := response.Card != nil && in.Text+in.ThreadReply != "" && in.Branch == ""
	if err == nil && !changed && (storeInput || isTypedQuery || response.Rejected && !isOperator) {
		var pendingInput []byte
		if storeInput {
			pendingInput, _ = json.Marshal(r.input) // strings, numbers and booleans always encode
		}
		err = b.db.RecordEvent(ctx, key, string(pendingInput))
	}
	if !errors.Is(err, store.ErrDuplicateEvent) {
		return response, err
	}
	// A platform redelivery needs no response. The operator repeats a request because the first response was lost.
	if !isOperator {
		return moderator.Response{}, nil
	}
	createdID, err := b.db.FindBranchByEvent(ctx, key)
	return moderator.Response{Branch: createdID}, err
}

// hashEventKey returns a hash of the input's platform and key that fits in a button payload.
func hashEventKey(in command.Input) string {
	sum := sha256.Sum256([]byte(string(in.Actor.Platform) + ":" + in.Key))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// redactInput removes known secrets from in, so that they never reach the store, a post or a prompt.
func (b *Bot) redactInput(in command.Input) command.Input {
	in.Text, in.ThreadReply, in.Values = b.redact(in.Text), b.redact(in.ThreadReply), slices.Clone(in.Values)
	for i, value := range in.Values {
		in.Values[i].Text = b.redact(value.Text)
	}
	if in.SourceMessage != nil {
		source := *in.SourceMessage
		source.Text = b.redact(source.Text)
		in.SourceMessage = &source
	}
	return in
}

func (r *request) processInput(ctx context.Context) (response moderator.Response, changed bool, err error) {
	if err := r.locateBranch(ctx); err != nil {
		return response, false, err
	}
	if r.input.ThreadReply != "" && (r.currentBranchID == "" || rt.IsBlank(r.input.ThreadReply) && len(r.input.Files) == 0) {
		return response, false, nil
	}
	// Read errors are ignored here because they recur when the command is dispatched.
	parsed, err := command.Parse(r.input, command.ParseContext{
		InBranch: r.currentBranchID != "",
		InChat: func() bool {
			b, err := r.db.GetBranch(ctx, r.currentBranchID)
			return err == nil && b.Kind.IsOneToOne()
		},
		HasOpenBranch: func() bool { candidates, _ := r.listCandidates(ctx, command.Start); return len(candidates) > 0 },
	})
	if err != nil {
		return response, false, err
	}
	invocation := &moderator.Invocation{
		Parsed: parsed, Actor: r.input.Actor, Settings: &r.settings, Capabilities: r.platforms[r.input.Actor.Platform].Capabilities,
		AlreadyPosted: r.input.ThreadReply != "" || r.input.Text != "" && r.input.Location.Thread != "",
	}
	response, changed, err = r.dispatchCommand(ctx, invocation)
	switch {
	case r.isResumed && errors.Is(err, store.ErrDuplicateEvent):
		err = rt.UserError("That has already been done.")
	case r.input.ThreadReply != "" && !r.isResumed && parsed.Spec != command.ShowSummary && (err == nil || errors.Is(err, rt.ErrFinal)):
		// The only response to a thread reply is r.commentOffer.
		return moderator.Response{Card: r.commentOffer}, changed, nil
	}
	return response, changed, err
}

// Suggest returns autocomplete suggestions for the argument arg of a partial command.
func (b *Bot) Suggest(ctx context.Context, in command.Input, arg string) ([]command.Suggestion, error) {
	r := &request{Bot: b, input: in}
	if err := r.locateBranch(ctx); err != nil {
		return nil, err
	}
	branch, err := r.resolveTarget(ctx, "", command.Start)
	if err != nil && !rt.IsUserError(err) {
		return nil, err
	}
	return command.SuggestValues(b.settings.Participants, branch, in, arg), nil
}
