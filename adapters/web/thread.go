package web

import (
	"fmt"
	"maps"
	"slices"

	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

// cardView is the template data of one card in a thread.
type cardView struct {
	card.Card
	ID     string
	Branch *rt.Branch
	Entry  rt.Entry
	Author speaker
	// Kind and Result select the CSS classes.
	Kind, Result string
}

func (p *pane) formatCardID(post rt.Post) string {
	return fmt.Sprintf("%s-%d-%s", p.Branch.ID, post.Entry, post.Card)
}

func (p *pane) buildCardView(post rt.Post, renderCtx render.Context) cardView {
	e := renderCtx.Log[post.Entry-1]
	view := cardView{Card: render.Post(post, renderCtx), ID: p.formatCardID(post), Branch: p.Branch, Entry: e, Kind: string(e.Kind)}
	view.Author = p.Speaker(view.Speaker)
	switch e.Kind {
	case rt.EntryItemClosed:
		view.Result = string(e.Item.Outcome)
	case rt.EntryReviewResult:
		view.Result = string(e.ReviewResult.Verdict)
	default:
	}
	return view
}

// Cards returns the thread's cards. The page is rendered from current state, so it omits prompts that were already answered and
// shows each button only on the newest card that has it.
func (p *pane) Cards() (cards []cardView) {
	appendOnlyCtx := p.Context
	appendOnlyCtx.Capabilities.AppendOnly = true
	seenActions, superseded := map[string]bool{}, !p.Branch.RunState.AcceptsTurns()
	for _, post := range slices.Backward(p.Log.ListPosts(p.Branch)) {
		e, renderCtx := p.Log[post.Entry-1], p.Context
		isObsolete := e.Kind == rt.EntryModeratorPrompt && superseded || (e.Kind == rt.EntryPartialTally || e.Kind == rt.EntryReminder || e.Kind == rt.EntryDeadlineMissed) && !p.isItemCurrent(e.Item)
		superseded = superseded || slices.Contains([]rt.EntryKind{rt.EntryModeratorPrompt, rt.EntryRoundStarted, rt.EntryQuestion, rt.EntryItemOpened}, e.Kind)
		if isObsolete {
			continue
		}
		if e.Kind == rt.EntryRoundStarted {
			// Render only the heading; the progress is in the thread footer.
			renderCtx = appendOnlyCtx
		}
		view := p.buildCardView(post, renderCtx)
		if e.Kind == rt.EntryBranchOpened && p.Branch.IsModerator(p.page.user) || e.Kind == rt.EntryItemClosed && !p.isItemCurrent(e.Item) {
			view.Buttons, view.Footer = nil, ""
		}
		view.Buttons = slices.DeleteFunc(view.Buttons, func(b card.Button) bool {
			isDuplicate := seenActions[b.Action]
			seenActions[b.Action] = true
			return isDuplicate || p.isButtonStale(b)
		})
		cards = append(cards, view)
	}
	slices.Reverse(cards)
	return cards
}

// isItemCurrent reports whether the branch's item still has the version and outcome of item.
func (p *pane) isItemCurrent(item *rt.Item) bool {
	current := p.Branch.Items[item.Number-1]
	return current.Version == item.Version && current.Outcome == item.Outcome
}

// isButtonStale reports whether clicking button would always be rejected.
func (p *pane) isButtonStale(button card.Button) bool {
	b := p.Branch
	parsed, err := command.Parse(command.Input{Action: button.Action}, command.ParseContext{})
	if err == nil && parsed.Spec.Kind == command.KindBranchQuery {
		return false
	}
	if err != nil || b.MergeStatus != rt.Active && parsed.Spec.Creates != command.CreateImplementation || !b.RunState.AcceptsTurns() && !parsed.Spec.AllowWhenClosed && parsed.Choice == "" {
		return true
	}
	invocation := moderator.Invocation{Parsed: parsed, Actor: p.page.user, Settings: &moderator.Settings{}}
	return invocation.Authorize(b) != nil
}

// draftView is a reply that is still being generated.
type draftView struct {
	ID     string
	Author speaker
	Text   string
}

// threadFooter holds the partial replies and the round's progress card.
type threadFooter struct {
	Drafts []draftView
	Round  *cardView
}

// Footer returns the thread footer, a separate region because it is rendered on every progress update.
func (p *pane) Footer() (footer threadFooter) {
	b, renderCtx := p.Branch, p.Context
	// For a turn on another replica, only the stored preview is available.
	renderCtx.Previews = map[rt.TurnID]rt.Preview{}
	maps.Copy(renderCtx.Previews, p.Previews)
	for _, turn := range b.Turns {
		progress, isLocal := p.page.Progress.getProgress(b.ID, turn.ID)
		if !isLocal {
			continue
		}
		preview := rt.Preview{Activity: progress.Activity}
		if progress.Text != "" {
			preview.Tail = "…"
			footer.Drafts = append(footer.Drafts, draftView{fmt.Sprintf("%s-turn-%d", b.ID, turn.ID), p.Speaker(turn.Participant), progress.Text})
		}
		renderCtx.Previews[turn.ID] = preview
	}
	if b.Round.InProgress {
		footer.Round = new(p.buildCardView(rt.Post{Entry: b.Round.StartSeq, Card: rt.LiveCard}, renderCtx))
		footer.Round.ID, footer.Round.Kind = string(b.ID)+"-progress", "progress"
	}
	return footer
}
