package bot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"roundtable/moderator"
	"roundtable/moderator/report"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// ValidateInviteCode returns rt.ErrInvalidInvitation if code is invalid or expired. It does not consume the invitation.
func (b *Bot) ValidateInviteCode(ctx context.Context, code string) error {
	id, hash := moderator.ParseSecret(code)
	branch, err := b.GetBranch(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !branch.HasValidInvitation(hash, time.Now()) {
		return rt.ErrInvalidInvitation
	}
	return err
}

// JoinAsGuest consumes the invitation code. token is returned only once; only its hash is stored.
func (b *Bot) JoinAsGuest(ctx context.Context, code, name string) (token, guestName string, err error) {
	// Reject an invalid code before taking any lock.
	if err := b.ValidateInviteCode(ctx, code); err != nil {
		return "", "", err
	}
	id, codeHash := moderator.ParseSecret(code)
	token = moderator.NewSecret(id)
	_, tokenHash := moderator.ParseSecret(token)
	_, err = b.db.UpdateBranch(ctx, "", id, func(branch *rt.Branch) (err error) {
		guestName, err = branch.AddGuest(codeHash, name, tokenHash, b.settings.Participants...)
		return err
	})
	if err != nil {
		return "", "", err
	}
	return token, guestName, nil
}

// guestSession contains an authenticated guest and the most recently loaded state of its branch.
type guestSession struct {
	*Bot
	tokenHash string
	branch    *rt.Branch
	guest     *rt.ParticipantState
}

func (b *Bot) openGuestSession(ctx context.Context, token string) (*guestSession, error) {
	id, tokenHash := moderator.ParseSecret(token)
	return b.loadGuestSession(tokenHash, func() (*rt.Branch, error) { return b.GetBranch(ctx, id) })
}

func (b *Bot) loadGuestSession(tokenHash string, loadBranch func() (*rt.Branch, error)) (session *guestSession, err error) {
	session = &guestSession{Bot: b, tokenHash: tokenHash}
	if session.branch, err = loadBranch(); errors.Is(err, store.ErrNotFound) {
		return nil, rt.ErrInvalidGuestToken
	} else if err != nil {
		return nil, err
	}
	session.guest, err = session.branch.FindGuestByTokenHash(tokenHash)
	return session, err
}

func (session *guestSession) updateBranch(ctx context.Context, key string, mutate func(*rt.Branch, *rt.ParticipantState) error) error {
	branch, err := session.db.UpdateBranch(ctx, key, session.branch.ID, func(b *rt.Branch) error {
		guest, err := b.FindGuestByTokenHash(session.tokenHash)
		if err != nil {
			return err
		}
		return mutate(b, guest)
	})
	if err != nil {
		return err
	}
	session.branch = branch
	session.guest, err = branch.FindGuestByTokenHash(session.tokenHash)
	return err
}

// pollTurn starts the guest's turn, if any. ready is true if there is a prompt or the branch no longer accepts turns.
func (session *guestSession) pollTurn(ctx context.Context) (view report.GuestView, ready bool, err error) {
	if session.branch.PollRequiresWrite(session.guest, time.Now()) {
		if err := session.updateBranch(ctx, "", func(b *rt.Branch, guest *rt.ParticipantState) error { b.RecordPoll(guest); return nil }); err != nil {
			return view, false, err
		}
	}
	prompt := ""
	if turn := session.branch.FindActiveTurn(session.guest); turn != nil && turn.Running {
		if prompt, err = session.runner.BuildGuestPrompt(ctx, session.branch, *turn); err != nil {
			return view, false, err
		}
	}
	view, err = session.buildView(ctx, prompt)
	return view, prompt != "" || !session.branch.RunState.AcceptsTurns(), err
}

// buildView returns the guest's view. It reads the log only for the outcome, so that a waiting guest causes no query.
func (session *guestSession) buildView(ctx context.Context, prompt string) (report.GuestView, error) {
	view := report.NewGuestView(session.branch, session.guest, prompt)
	if view.WorkComplete {
		log, err := session.db.ReadLog(ctx, session.branch)
		if err != nil {
			return report.GuestView{}, err
		}
		view.Outcome = report.NewGuestOutcome(session.branch, log)
	}
	return view, nil
}

// SubmitGuestReply submits text as the guest's reply to turn. It is idempotent.
func (b *Bot) SubmitGuestReply(ctx context.Context, token string, turn rt.TurnID, text string) (report.GuestView, error) {
	session, err := b.openGuestSession(ctx, token)
	if err != nil {
		return report.GuestView{}, err
	}
	if len(text) > rt.MaxReplyBytes {
		reason := fmt.Sprintf("The reply is over the limit of %d KB. Shorten it and send it again; the turn is still yours.", rt.MaxReplyBytes/1000)
		return report.GuestView{}, rt.ValidationError{UserError: rt.UserError(reason)}
	}
	result := b.runner.ParseGuestReply(ctx, session.branch, turn, text, func(decoded string) string { return session.redactToken(decoded, token) })
	key := fmt.Sprintf("speak:%.16s:%d:%.12x", session.tokenHash, turn, sha256.Sum256([]byte(reply.Sanitize(text))))
	submitReply := func(b *rt.Branch, guest *rt.ParticipantState) error { return b.SubmitGuestReply(guest, turn, result) }
	err = session.updateBranch(ctx, key, submitReply)
	// On a retried turn an identical reply is a new submission, not a duplicate.
	if t := session.branch.FindTurn(turn); errors.Is(err, store.ErrDuplicateEvent) && t != nil && t.Running && t.Attempt > 1 {
		err = session.updateBranch(ctx, "", submitReply)
	}
	if errors.Is(err, store.ErrDuplicateEvent) {
		session, err = b.openGuestSession(ctx, token)
	}
	if err != nil {
		return report.GuestView{}, err
	}
	log, err := b.db.ReadLog(ctx, session.branch)
	if err != nil {
		return report.GuestView{}, err
	}
	view, err := session.buildView(ctx, "")
	view.Receipt = report.NewReplyReceipt(session.branch, log, session.guest.Name, turn)
	return view, err
}

// CastGuestBallot casts the guest's ballot on the given version of item.
func (b *Bot) CastGuestBallot(ctx context.Context, token string, item, version int, choice, reason, amendment string) (report.GuestView, error) {
	session, err := b.openGuestSession(ctx, token)
	if err != nil {
		return report.GuestView{}, err
	}
	parsedChoice, rest, ok := reply.CutChoice(choice)
	if !ok {
		parsedChoice, rest, ok = reply.CutOption(choice)
	}
	if !ok || rest != "" {
		parsedChoice = reply.Choice(reply.Truncate(choice, 40))
	}
	reason, amendment = reply.Sanitize(session.redactToken(reason, token)), reply.Sanitize(session.redactToken(amendment, token))
	if err := session.updateBranch(ctx, "", func(b *rt.Branch, guest *rt.ParticipantState) error {
		return b.CastGuestBallot(guest, item, version, parsedChoice, reason, amendment)
	}); err != nil {
		return report.GuestView{}, err
	}
	view, err := session.buildView(ctx, "")
	view.Receipt = report.NewBallotReceipt(session.branch, session.guest.Name, item)
	return view, err
}

func (session *guestSession) redactToken(text, token string) string {
	return session.redact(strings.ReplaceAll(text, strings.TrimSpace(token), "[secret]"))
}
