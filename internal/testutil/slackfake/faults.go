package slackfake

import (
	"slices"
	"strings"

	"roundtable/internal/testutil/chat"
)

type faults struct {
	dropResponse       bool
	loseDelivery       bool
	postsToReject      int
	uploadStatus       int
	tokenRevoked       bool
	rateLimitedCount   int
	rejections         []string
	readRejectionCount int
	files              map[string]FileFault // by name
}

func (s *Slack) withLock(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// RedeliverLastEvent resends the last user action and waits for the acknowledgement.
func (s *Slack) RedeliverLastEvent() {
	s.t.Helper()
	var last []delivery
	s.withLock(func() { last = slices.Clone(s.transport.lastDeliveries) })
	if len(last) == 0 {
		s.t.Fatal("slackfake: there is nothing to redeliver")
	}
	for _, d := range last {
		d.retryAttempt++
		s.deliverWithRetries(d)
	}
}

// DropNextDelivery drops the first delivery attempt of the next message.
func (s *Slack) DropNextDelivery() { s.withLock(func() { s.faults.loseDelivery = true }) }

// DropNextResponse stores the next post or file, then closes the connection without a response.
func (s *Slack) DropNextResponse() { s.withLock(func() { s.faults.dropResponse = true }) }

// FailNextRequests responds to the next Web API requests with statuses, in order.
func (s *Slack) FailNextRequests(statuses ...int) { s.httpFaults.FailNextRequests(statuses...) }

// BlockNextPost delays storing the next post or file until release is called. postReceived signals that it is blocked.
func (s *Slack) BlockNextPost() (postReceived <-chan struct{}, release func()) {
	return s.httpFaults.BlockNextPost()
}

// FileFault is an injected fault that makes a file unreadable.
type FileFault struct {
	// Tombstone returns only the file ID, as after deletion or retention expiry.
	Tombstone bool
	// External reports the file as hosted by another service.
	External bool
	// SignIn serves the sign-in page with HTTP 200 instead of the content.
	SignIn bool
	// URL overrides url_private, and RedirectTo redirects the download.
	URL, RedirectTo string
}

// InjectFileFault applies fault to every existing or future file called name.
func (s *Slack) InjectFileFault(name string, fault FileFault) {
	s.withLock(func() { s.faults.files[name] = fault })
}

// ArchiveChannel archives channel, so that posts to it fail.
func (s *Slack) ArchiveChannel(channel string) {
	s.withLock(func() { s.ensureChannel(channel).archived = true })
}

// RejectNextPosts rejects the content of the next n posts.
func (s *Slack) RejectNextPosts(n int) { s.withLock(func() { s.faults.postsToReject = n }) }

// DeleteThread deletes the thread at location, including its root message.
func (s *Slack) DeleteThread(location chat.Location) {
	s.withLock(func() {
		s.removeMessages(func(m *message) bool {
			return m.channel.name == location.Channel && (m.ID == location.Thread || location.Thread != "" && m.Location.Thread == location.Thread)
		})
	})
}

// LockThread makes further replies to the thread at location fail.
func (s *Slack) LockThread(location chat.Location) {
	s.withLock(func() { s.findMessage(s.ensureChannel(location.Channel), location.Thread).locked = true })
}

// RemoveBot removes the bot from channel. It can rejoin a public channel.
func (s *Slack) RemoveBot(channel string) {
	s.withLock(func() { s.ensureChannel(channel).botAbsent = true })
}

// InviteBot adds the bot to channel.
func (s *Slack) InviteBot(channel string) {
	s.withLock(func() { s.ensureChannel(channel).botAbsent = false })
}

// MakePrivate makes channel private and removes the bot from it.
func (s *Slack) MakePrivate(channel string) {
	s.withLock(func() { s.ensureChannel(channel).kind, s.ensureChannel(channel).botAbsent = "groups", true })
}

// ShareExternally shares channel with another organisation.
func (s *Slack) ShareExternally(channel string) {
	s.withLock(func() { s.ensureChannel(channel).shared = true })
}

// MakeExternalUser moves user to a workspace of another organisation.
func (s *Slack) MakeExternalUser(user string) {
	s.withLock(func() { s.ensureUser(user).team, s.ensureUser(user).external = "T0AWAY", true })
}

// SetTeam sets the team ID of user, who is in the bot's organisation, to team: another workspace's ID, or EnterpriseID.
func (s *Slack) SetTeam(user, team string) { s.withLock(func() { s.ensureUser(user).team = team }) }

// FailUploads makes the upload endpoint respond to every request with status.
func (s *Slack) FailUploads(status int) { s.withLock(func() { s.faults.uploadStatus = status }) }

// DM returns the location of a direct message: with the app for one user, or among several users.
func DM(users ...string) chat.Location { return chat.Location{Channel: "@" + strings.Join(users, ",")} }

// DropSockets closes every Socket Mode connection.
func (s *Slack) DropSockets() {
	s.withLock(func() {
		for _, socket := range s.transport.sockets {
			socket.silent = true
			_ = socket.conn.Close()
		}
	})
}

// SilenceSockets stops all frames, including pings, without closing the connections.
func (s *Slack) SilenceSockets() {
	s.withLock(func() {
		for _, socket := range s.transport.sockets {
			socket.silent = true
		}
	})
}

// RevokeToken uninstalls the app: both tokens stop working, and the sockets close.
func (s *Slack) RevokeToken() {
	s.withLock(func() { s.faults.tokenRevoked = true })
	s.DropSockets()
}

// RateLimitedCount returns the number of HTTP 429 responses sent to the bot.
func (s *Slack) RateLimitedCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults.rateLimitedCount
}

// Rejections returns the requests rejected as invalid, excluding injected faults. A rejection that has not been read by cleanup
// fails the test.
func (s *Slack) Rejections() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults.readRejectionCount = len(s.faults.rejections)
	return slices.Clone(s.faults.rejections)
}
