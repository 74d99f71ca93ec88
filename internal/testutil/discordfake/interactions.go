package discordfake

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"roundtable/internal/testutil/chat"
)

// Interaction types.
const (
	interactionCommand      = 2
	interactionComponent    = 3
	interactionAutocomplete = 4
	interactionModalSubmit  = 5
)

// Callback types.
const (
	callbackMessage         = 4
	callbackDeferredMessage = 5
	callbackDeferredUpdate  = 6
	callbackUpdate          = 7
	callbackChoices         = 8
	callbackModal           = 9
)

const (
	ackTimeout = 3 * time.Second
	tokenTTL   = 15 * time.Minute
)

var (
	errNoInteraction = errors.New("no interaction has been sent")
	errNoBot         = errors.New("the bot is not connected, or has no commands")
	errNoResponse    = errors.New("the application did not respond within 3 s")
	errNoForm        = errors.New("the bot answered the click without a form")
)

type interaction struct {
	kind    int
	user    *user
	channel *channel
	message *message // the clicked message
	data    object
	file    *chat.File // attached to a command

	id, token string
	sentAt    time.Time
	// pendingCallbacks counts the deliveries for which the bot has sent no callback.
	pendingCallbacks int
	acknowledged     bool
	original         *message
	choices          []choice
	form             *form
}

type form struct {
	id, customID string
	source       *interaction
	inputs       []component
}

// sendInteraction delivers the new interaction i and waits for its first response.
func (f *Fake) sendInteraction(i *interaction) error {
	i.id = f.newID()
	i.token = "interaction-token-" + i.id
	f.interactions[i.token], f.lastInteraction = i, i
	return f.deliverInteraction(i)
}

func (f *Fake) deliverInteraction(i *interaction) error {
	if !f.waitUntil(waitTimeout, f.isBotReady) {
		return errNoBot
	}
	event := object{
		"id": i.id, "application_id": appID, "type": i.kind, "token": i.token, "version": 1,
		"channel_id": i.channel.id, "channel": i.channel.toPayload(), "data": i.data,
	}
	if i.channel.guild == "" {
		event["user"] = i.user
	} else {
		event["guild_id"], event["member"] = i.channel.guild, object{"user": i.user, "roles": i.user.roles}
	}
	if i.message != nil {
		event["message"] = f.encodeMessage(i.message)
	}
	if i.sentAt.IsZero() {
		i.sentAt = time.Now()
	}
	i.pendingCallbacks += f.broadcastEvent("INTERACTION_CREATE", event)
	pendingCallbacks := i.pendingCallbacks
	if !f.waitUntil(cmp.Or(f.options.AckTimeout, ackTimeout), func() bool { return i.pendingCallbacks < pendingCallbacks }) || !i.acknowledged {
		return errNoResponse
	}
	return nil
}

type response struct {
	Type int `json:"type"`
	Data struct {
		messageParams
		Choices  *[]choice `json:"choices"`
		CustomID string    `json:"custom_id"`
		Title    string    `json:"title"`
	} `json:"data"`
}

func (f *Fake) handleCallback(r *request) any {
	unknown := newAPIError(http.StatusNotFound, 10062, "Unknown interaction")
	i := f.interactions[r.PathValue("interaction_token")]
	if i == nil || i.id != r.PathValue("interaction_id") {
		return unknown.markViolation()
	}
	if i.pendingCallbacks--; i.acknowledged {
		duplicateErr := newAPIError(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
		duplicateErr.isViolation = i.pendingCallbacks < 0
		return duplicateErr
	}
	if time.Since(i.sentAt) > cmp.Or(f.options.AckTimeout, ackTimeout) {
		return unknown // deliverInteraction has already reported the timeout
	}
	var body response
	apiErr := r.decodeBody(&body)
	if apiErr == nil {
		apiErr = f.applyResponse(i, body, r.file)
	}
	if apiErr != nil {
		return apiErr
	}
	i.acknowledged = true
	return nil
}

func (f *Fake) applyResponse(i *interaction, body response, file *attachment) *apiError {
	switch kind := body.Type; {
	case i.kind == interactionAutocomplete:
		if kind != callbackChoices || body.Data.Choices == nil || !areValidChoices(*body.Data.Choices) {
			return newValidationError("autocomplete takes at most 25 choices, each up to 100 long")
		}
		i.choices = *body.Data.Choices
		return nil
	case kind == callbackMessage:
		i.original = f.newReply(i, body.Data.messageParams)
		return f.writeMessage(i.original, body.Data.messageParams, file)
	case kind == callbackDeferredMessage:
		i.original = f.newReply(i, body.Data.messageParams)
		return nil
	case kind == callbackDeferredUpdate && i.message != nil:
		i.original = i.message
		return nil
	case kind == callbackUpdate && i.message != nil:
		i.original = i.message
		return f.writeMessage(i.message, body.Data.messageParams, file)
	case kind == callbackModal && i.kind != interactionModalSubmit:
		return f.openForm(i, body)
	default:
		return newValidationError("callback type %d cannot answer this interaction of type %d", kind, i.kind)
	}
}

// newReply returns an unsaved message whose visibility is set by d.Flags.
func (f *Fake) newReply(i *interaction, d messageParams) *message {
	m := &message{channel: i.channel, author: f.users[botID], recipient: i.channel.recipient, flags: getValueOrDefault(d.Flags, 0)}
	if m.flags&flagEphemeral != 0 {
		m.recipient = i.user.Name
	}
	return m
}

func (f *Fake) openForm(i *interaction, body response) *apiError {
	layout := getValueOrDefault(body.Data.Components, nil)
	if !isLengthInRange(body.Data.Title, 1, 45) || !isLengthInRange(body.Data.CustomID, 1, 100) || len(layout) < 1 || len(layout) > 5 {
		return newValidationError("a modal needs a title of 1 to 45, a custom_id of 1 to 100 and 1 to 5 components")
	}
	if f.faults.formsToReject > 0 {
		f.faults.formsToReject--
		return newAPIError(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	openedForm := &form{id: f.newID(), customID: body.Data.CustomID, source: i}
	var lines []string
	for _, c := range layout {
		if c.Type == textDisplay && isLengthInRange(c.Content, 1, 4000) {
			lines = append(lines, f.renderText(c.Content))
			continue
		}
		if c.Type != actionRow || len(c.Components) != 1 {
			return newValidationError("a modal holds texts of 1 to 4000, and rows of one input")
		}
		input := c.Components[0]
		if input.Type != textInput || !isLengthInRange(input.Label, 1, 45) || !isLengthInRange(input.CustomID, 1, 100) ||
			!isLengthInRange(input.Value, 0, 4000) || input.MaxLength > 4000 {
			return newValidationError("input %q needs a label of 1 to 45, a custom_id of 1 to 100 and at most 4000 characters", input.Label)
		}
		openedForm.inputs = append(openedForm.inputs, input)
		lines = append(lines, strings.TrimSpace(input.Label+"\n"+input.Value))
	}
	i.form, f.forms[openedForm.id] = openedForm, openedForm
	f.log.PutMessage(chat.Message{ID: openedForm.id, Location: i.channel.location(), Recipient: i.user.Name, FormTitle: body.Data.Title, Text: strings.Join(lines, "\n")})
	return nil
}

// resolveWebhook returns the interaction for the token in r, and decodes the body into d unless it is nil.
func (f *Fake) resolveWebhook(r *request, d *messageParams) (*interaction, *apiError) {
	i := f.interactions[r.PathValue("webhook_token")]
	switch {
	case i == nil || r.PathValue("webhook_id") != appID || !i.acknowledged:
		return nil, newAPIError(http.StatusNotFound, 10015, "Unknown Webhook")
	case time.Since(i.sentAt) >= tokenTTL:
		return nil, newAPIError(http.StatusUnauthorized, 50027, "Invalid Webhook Token")
	case f.channels[i.channel.id] == nil:
		return nil, newUnknownChannelError()
	case d == nil:
		return i, nil
	}
	return i, r.decodeBody(d)
}

func (f *Fake) createFollowUp(r *request) any {
	var d messageParams
	i, apiErr := f.resolveWebhook(r, &d)
	if apiErr != nil {
		return apiErr
	}
	m := f.newReply(i, d)
	if i.original != nil && i.original.id == "" { // the first follow-up replaces a deferred response's placeholder
		m = i.original
	}
	if apiErr := f.writeMessage(m, d, r.file); apiErr != nil {
		return apiErr
	}
	return f.encodeMessage(m)
}

func (f *Fake) editOriginal(r *request) any {
	var d messageParams
	i, apiErr := f.resolveWebhook(r, &d)
	if apiErr != nil {
		return apiErr
	}
	if i.original == nil {
		return newUnknownMessageError().markViolation()
	}
	if apiErr := f.writeMessage(i.original, d, r.file); apiErr != nil {
		return apiErr
	}
	return f.encodeMessage(i.original)
}

func (f *Fake) deleteOriginal(r *request) any {
	i, apiErr := f.resolveWebhook(r, nil)
	switch {
	case apiErr != nil:
		return apiErr
	case i.original == nil:
		return newUnknownMessageError().markViolation()
	case i.original.id != "":
		f.removeMessage(i.original)
	}
	i.original = nil
	return nil
}

// CountDeferredResponses counts the deferred responses that still show their placeholder.
func (f *Fake) CountDeferredResponses() (n int) {
	f.withLock(func() {
		for _, i := range f.interactions {
			if i.original != nil && i.original.id == "" {
				n++
			}
		}
	})
	return n
}
