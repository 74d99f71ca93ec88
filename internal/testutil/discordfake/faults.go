package discordfake

import (
	"slices"

	"roundtable/internal/testutil/chat"
)

type faults struct {
	uninvited, tokenRevoked, dropResponse, newComponents bool

	postsToReject   int
	formsToReject   int
	fileRedirectURL string
	handshakeOps    []Op
	fatalCloseCode  int
}

// RedeliverLastEvent resends the last interaction and waits for the bot's callback request.
func (f *Fake) RedeliverLastEvent() {
	f.t.Helper()
	f.performAction(func() error {
		if f.lastInteraction == nil {
			return errNoInteraction
		}
		return f.deliverInteraction(f.lastInteraction)
	})
}

// DropNextResponse stores the next post, then closes the connection without a response.
func (f *Fake) DropNextResponse() { f.withLock(func() { f.faults.dropResponse = true }) }

// RejectNextPosts rejects the next n posts with an AutoMod error.
func (f *Fake) RejectNextPosts(n int) { f.withLock(func() { f.faults.postsToReject = n }) }

// RejectNextForms rejects the next n modals as malformed.
func (f *Fake) RejectNextForms(n int) { f.withLock(func() { f.faults.formsToReject = n }) }

// FailNextRequests responds to the next requests with statuses and an HTML body, as Cloudflare does.
func (f *Fake) FailNextRequests(statuses ...int) { f.httpFaults.FailNextRequests(statuses...) }

// BlockNextPost delays storing the next post until release is called. postReceived signals that the post is blocked.
func (f *Fake) BlockNextPost() (postReceived <-chan struct{}, release func()) {
	return f.httpFaults.BlockNextPost()
}

// RedirectFiles redirects every download to targetURL.
func (f *Fake) RedirectFiles(targetURL string) {
	f.withLock(func() { f.faults.fileRedirectURL = targetURL })
}

// DeleteThread deletes the thread at location and its messages, but not its starter message.
func (f *Fake) DeleteThread(location chat.Location) {
	f.t.Helper()
	f.updateThread(location, func(c *channel) {
		for _, m := range slices.Clone(c.history) {
			f.removeMessage(m)
		}
		delete(f.channels, c.id)
		f.broadcastEvent("THREAD_DELETE", c.toPayload())
	})
}

// ArchiveThread archives the thread at location, as Discord's inactivity timeout does.
func (f *Fake) ArchiveThread(location chat.Location) {
	f.t.Helper()
	f.updateThread(location, func(c *channel) { c.archived = true })
}

// LockThread locks the thread at location. The bot lacks the Manage Threads permission.
func (f *Fake) LockThread(location chat.Location) {
	f.t.Helper()
	f.updateThread(location, func(c *channel) { c.locked = true })
}

func (f *Fake) updateThread(location chat.Location, change func(*channel)) {
	f.t.Helper()
	f.performAction(func() error {
		c, err := f.waitForThread(location.Thread)
		if err == nil {
			change(c)
		}
		return err
	})
}

// DeleteMessage deletes the message with the given id.
func (f *Fake) DeleteMessage(id string) {
	f.t.Helper()
	f.performAction(func() error {
		m, err := f.getVisibleMessage("", id)
		if err == nil {
			f.removeMessage(m)
		}
		return err
	})
}

// RemoveBot revokes the bot's access to channel and its threads. Interactions from them are still delivered.
func (f *Fake) RemoveBot(channel string) {
	f.withLock(func() { f.ensureChannel(channel, textChannel).botExcluded = true })
}

// InviteBot adds the bot to the guild of a Fake created with Options.Uninvited.
func (f *Fake) InviteBot() {
	f.withLock(func() {
		f.faults.uninvited = false
		f.broadcastEvent("GUILD_CREATE", f.encodeGuild(GuildID))
	})
}

// GrantRole adds role to the roles of user.
func (f *Fake) GrantRole(user, role string) {
	id := f.RoleID(role)
	f.withLock(func() {
		u := f.ensureUser(user)
		u.roles = append(u.roles, id)
	})
}

// DropSockets closes every gateway connection without a close frame.
func (f *Fake) DropSockets() {
	f.withLock(func() {
		for _, s := range f.sockets {
			s.closeConnection()
		}
	})
}

// SilenceSockets stops all frames without closing the gateway connections.
func (f *Fake) SilenceSockets() {
	f.withLock(func() {
		for _, s := range f.sockets {
			s.silent = true
		}
	})
}

// CloseSockets closes the gateway connections with code. A fatal code also rejects every later Identify.
func (f *Fake) CloseSockets(code int) {
	f.withLock(func() {
		if code == closeBadToken || code >= 4010 && code <= closeIntentsDenied {
			f.faults.fatalCloseCode = code
		}
		for _, s := range f.sockets {
			s.sendClose(code)
		}
	})
}

// RevokeToken makes the token invalid, on the API and the gateway.
func (f *Fake) RevokeToken() {
	f.withLock(func() { f.faults.tokenRevoked = true })
	f.CloseSockets(closeBadToken)
}

// FailHandshakes responds to the next Identify frames with ops, in order, instead of READY.
func (f *Fake) FailHandshakes(ops ...Op) { f.withLock(func() { f.faults.handshakeOps = ops }) }

// UseNewComponents adds component types that discordgo cannot decode to clicked messages, users' messages and submitted forms.
func (f *Fake) UseNewComponents() { f.withLock(func() { f.faults.newComponents = true }) }

// ExpireNonces deletes every nonce, as Discord does after a few minutes.
func (f *Fake) ExpireNonces() { f.withLock(func() { clear(f.nonces) }) }

// ExpireInteractions expires every interaction token, as after 15 minutes.
func (f *Fake) ExpireInteractions() {
	f.withLock(func() {
		for _, i := range f.interactions {
			i.sentAt = i.sentAt.Add(-tokenTTL)
		}
	})
}
