package slack

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/bot/relay"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/rt/reply"
)

// ackTimeout is Slack's 3 s deadline minus 500 ms for network latency.
const ackTimeout = 2500 * time.Millisecond

const (
	externalUserMessage = "Only people of the workspace or organisation that installed this bot can take part."
	retryMessage        = "Something went wrong on the bot's side. Please try again."
	formFailedMessage   = "Slack did not open the form. Please try again."
)

// ackFunc acknowledges a request. A non-nil payload keeps the form open.
type ackFunc func(payload *slackgo.ViewSubmissionResponse)

// enqueueRequest queues r after earlier requests for the same location. The returned function processes r and calls send once,
// or not at all if Slack should redeliver r.
func (a *Adapter) enqueueRequest(ctx context.Context, bot Bot, r request, send ackFunc) (process func()) {
	if r.kind == requestIgnored {
		return func() { send(nil) }
	}
	previousDone, dequeue := a.queues.enqueue(r.Location)
	var once sync.Once
	acknowledge := func(payload *slackgo.ViewSubmissionResponse) (sent bool) {
		once.Do(func() { send(payload); sent = true })
		return sent
	}
	return func() {
		// Slack retries only messages. For other kinds, a missing acknowledgement is displayed as an error.
		deadline := time.Now().Add(a.ackTimeout)
		ackTimer := time.AfterFunc(a.ackTimeout, func() { acknowledge(nil) })
		defer ackTimer.Stop()
		if r.kind == requestMessage {
			ackTimer.Stop()
		}
		<-previousDone
		in, err := a.resolveInput(ctx, r)
		var response moderator.Response
		if err == nil {
			if len(in.Files) > 0 && r.kind == requestMessage {
				// A document conversion can exceed ackTimeout, and must not block the channel's other commands. Requests in a thread stay
				// ordered.
				ackTimer.Reset(time.Until(deadline))
				if r.Location.Thread == "" {
					dequeueChannel := dequeue
					previousDone, dequeue = a.queues.enqueue(a.newLocation(r.Location.Channel, r.Key))
					dequeueChannel()
					<-previousDone // the same message, delivered twice
				}
			}
			response, err = a.handleInput(ctx, bot, in)
		}
		dequeue()
		if err != nil {
			a.config.Log.Error("handling input from Slack", "channel", r.Location.Channel, "error", err)
			isAcknowledged := true
			if r.kind == requestMessage {
				once.Do(func() { isAcknowledged = false })
			}
			if !isAcknowledged { // Slack redelivers the message
				return
			}
			response = newFailureResponse(err, r.Values)
		}

		// Respond to committed input even during shutdown.
		ctx := context.WithoutCancel(ctx)
		if response.Rejected && !response.NeedsConfirmation && len(r.Values) > 0 {
			fieldErrors := map[string]string{r.Values[0].Name: reply.Truncate(cmp.Or(response.Reason, "This was not accepted."), maxTextLength)}
			if acknowledge(slackgo.NewErrorsViewSubmissionResponse(fieldErrors)) {
				return
			}
		}
		acknowledge(nil)
		if r.kind == requestHome {
			a.publishHome(ctx, r.Actor.ID, response)
			return
		}
		if response.Form != nil && (r.kind == requestClick || r.kind == requestShortcut) {
			if err := a.openForm(ctx, r, *response.Form); err != nil {
				a.config.Log.Warn("opening a Slack form", "error", err)
				response = newErrorResponse(formFailedMessage)
			}
		}
		if response.Card != nil && (r.kind != requestMessage || a.respondedKeys.addKey(r.Key)) {
			a.sendResponse(ctx, r, *response.Card)
		}
	}
}

func (a *Adapter) handleInput(ctx context.Context, bot Bot, in command.Input) (moderator.Response, error) {
	switch {
	case in.Actor.Workspace == a.identity.TeamID:
		return bot.Handle(ctx, in)
	case in.ThreadReply != "":
		return moderator.Response{}, nil // the thread reply was not addressed to the bot
	}
	return newErrorResponse(externalUserMessage), nil
}

func newErrorResponse(reason string) moderator.Response {
	return moderator.Response{Rejected: true, Reason: reason, Card: &card.Card{Body: reason}}
}

// newFailureResponse builds the response for err, and appends formValues so that the user's text is not lost.
func newFailureResponse(err error, formValues []command.ArgValue) moderator.Response {
	response := newErrorResponse(retryMessage)
	if relayErr, ok := errors.AsType[*relay.Error](err); ok && relayErr.Remediation != "" {
		response = newErrorResponse(relayErr.Remediation)
	}
	for _, value := range formValues {
		response.Card.Body += "\n\n    " + strings.ReplaceAll(value.Text, "\n", "\n    ")
	}
	return response
}
