package discordfake

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// nonceTTL is a lower bound for Discord's documented "a few minutes".
const nonceTTL = 2 * time.Minute

type nonce struct {
	messageID string
	createdAt time.Time
}

func newUnknownMessageError() *apiError {
	return newAPIError(http.StatusNotFound, 10008, "Unknown Message")
}
func newUnknownChannelError() *apiError {
	return newAPIError(http.StatusNotFound, 10003, "Unknown Channel")
}
func newMissingAccessError() *apiError {
	return newAPIError(http.StatusForbidden, 50001, "Missing Access")
}
func newThreadLockedError() *apiError {
	return newAPIError(http.StatusForbidden, 160005, "Thread is locked")
}
func newThreadArchivedError() *apiError {
	return newAPIError(http.StatusBadRequest, 50083, "Thread is archived")
}

// resolveChannel returns the channel of r, and decodes the body into destination unless it is nil.
func (f *Fake) resolveChannel(r *request, destination any) (*channel, *apiError) {
	c := f.channels[r.PathValue("channel_id")]
	switch {
	case c == nil:
		return nil, newUnknownChannelError()
	case c.botExcluded || c.parent != nil && c.parent.botExcluded:
		return nil, newMissingAccessError()
	case destination == nil:
		return c, nil
	}
	return c, r.decodeBody(destination)
}

func (f *Fake) createMessage(r *request) any {
	var d messageParams
	c, apiErr := f.resolveChannel(r, &d)
	switch {
	case apiErr != nil:
		return apiErr
	case c.kind == forumChannel:
		return newAPIError(http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel")
	case c.locked && c.archived:
		return newThreadArchivedError()
	case c.locked:
		return newThreadLockedError()
	case getValueOrDefault(d.Flags, 0)&flagEphemeral != 0:
		return newValidationError("only an interaction's answer can be ephemeral")
	}
	if first, ok := f.nonces[d.Nonce]; ok && d.EnforceNonce && time.Since(first.createdAt) < nonceTTL {
		if m := f.messages[first.messageID]; m != nil {
			return f.encodeMessage(m)
		}
		return newUnknownMessageError()
	}
	if f.faults.postsToReject > 0 {
		f.faults.postsToReject--
		return newAPIError(http.StatusBadRequest, 200000, "Message was blocked by automatic moderation")
	}
	m := &message{channel: c, author: f.users[botID], recipient: c.recipient}
	if apiErr := f.writeMessage(m, d, r.file); apiErr != nil {
		return apiErr
	}
	c.archived = false
	if d.Nonce != "" {
		f.nonces[d.Nonce] = nonce{m.id, time.Now()}
	}
	r.abortConnection, f.faults.dropResponse = f.faults.dropResponse, false
	return f.encodeMessage(m)
}

// resolveMessage returns the message of r, which must be non-ephemeral and in the request's channel.
func (f *Fake) resolveMessage(r *request, destination any) (*message, *apiError) {
	c, apiErr := f.resolveChannel(r, destination)
	m := f.messages[r.PathValue("message_id")]
	switch {
	case apiErr != nil:
		return nil, apiErr
	case m == nil:
		return nil, newUnknownMessageError()
	case m.channel != c || m.flags&flagEphemeral != 0:
		return nil, newUnknownMessageError().markViolation()
	}
	return m, nil
}

func (f *Fake) editMessage(r *request) any {
	var d messageParams
	m, apiErr := f.resolveMessage(r, &d)
	switch {
	case apiErr != nil:
		return apiErr
	case m.author.ID != botID:
		return newAPIError(http.StatusForbidden, 50005, "Cannot edit a message authored by another user").markViolation()
	case m.channel.archived:
		return newThreadArchivedError()
	case m.channel.locked:
		return newThreadLockedError()
	}
	if apiErr := f.writeMessage(m, d, r.file); apiErr != nil {
		return apiErr
	}
	return f.encodeMessage(m)
}

func (f *Fake) deleteMessage(r *request) any {
	m, apiErr := f.resolveMessage(r, nil)
	switch {
	case apiErr != nil:
		return apiErr
	case m.author.ID != botID:
		return newAPIError(http.StatusForbidden, 50013, "Missing Permissions").markViolation()
	}
	f.removeMessage(m)
	return nil
}

func (f *Fake) listMessages(r *request) any {
	c, apiErr := f.resolveChannel(r, nil)
	if apiErr != nil {
		return apiErr
	}
	query := r.URL.Query()
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	after, err := strconv.ParseUint(cmp.Or(query.Get("after"), "0"), 10, 64)
	if limit < 1 || limit > 100 || err != nil {
		return newValidationError("limit must be 1 to 100, and after a snowflake")
	}
	page := []object{}
	for _, m := range c.history {
		if id, _ := strconv.ParseUint(m.id, 10, 64); id > after && m.flags&flagEphemeral == 0 {
			page = append(page, f.encodeHistoryMessage(m))
		}
	}
	if query.Has("after") {
		page = page[:min(limit, len(page))]
	}
	slices.Reverse(page)
	return page[:min(limit, len(page))]
}

func (f *Fake) startThread(r *request) any {
	var body struct {
		Name    string `json:"name"`
		Archive int    `json:"auto_archive_duration"`
	}
	m, apiErr := f.resolveMessage(r, &body)
	switch {
	case apiErr != nil:
		return apiErr
	case m.channel.kind != textChannel:
		return newAPIError(http.StatusBadRequest, 50024, "Cannot execute action on this channel type").markViolation()
	case strings.TrimSpace(body.Name) == "" || len(utf16.Encode([]rune(body.Name))) > 100:
		return newValidationError("name must be 1 to 100 long")
	case !slices.Contains([]int{0, 60, 1440, 4320, 10080}, body.Archive):
		return newValidationError("auto_archive_duration %d", body.Archive)
	case m.flags&flagHasThread != 0:
		return newAPIError(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	m.flags |= flagHasThread
	thread := f.newThread(m.id, m.channel, publicThread, body.Name)
	f.addMessage(&message{id: f.newID(), channel: thread, author: f.users[botID], starterMessage: m})
	return thread.toPayload()
}

func (f *Fake) getChannel(r *request) any {
	c, apiErr := f.resolveChannel(r, nil)
	if apiErr != nil {
		return apiErr
	}
	return c.toPayload()
}

func (f *Fake) getGuild(r *request) any {
	id := r.PathValue("guild_id")
	if id != otherGuildID && (id != GuildID || f.faults.uninvited) {
		return newAPIError(http.StatusNotFound, 10004, "Unknown Guild")
	}
	return object{"id": id}
}

func (f *Fake) getApplication(*request) any {
	app := object{"id": appID, "flags": 0, "interactions_endpoint_url": nil}
	if f.options.MessageContent {
		app["flags"] = 1 << 19
	}
	if f.options.InteractionsURL != "" {
		app["interactions_endpoint_url"] = f.options.InteractionsURL
	}
	return app
}

func (f *Fake) editChannel(r *request) any {
	var body struct {
		Archived *bool `json:"archived"`
	}
	c, apiErr := f.resolveChannel(r, &body)
	switch {
	case apiErr != nil:
		return apiErr
	case c.parent == nil || body.Archived == nil:
		return newAPIError(http.StatusForbidden, 50013, "Missing Permissions").markViolation()
	case c.locked:
		return newThreadLockedError()
	}
	c.archived = *body.Archived
	return c.toPayload()
}

func (f *Fake) openDM(r *request) any {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if apiErr := r.decodeBody(&body); apiErr != nil {
		return apiErr
	}
	u := f.users[body.Recipient]
	if u == nil {
		return newValidationError("no user %q", body.Recipient)
	}
	return f.ensureDirectChannel(u).toPayload()
}
