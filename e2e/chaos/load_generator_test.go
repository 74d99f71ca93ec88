package chaos

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

// loadGenerator simulates the users of one platform. They read only posted messages, and retry unconfirmed commands.
type loadGenerator struct {
	platformFixture
	t   *testing.T
	ctx context.Context

	mu sync.Mutex
	// messageCache holds the bot's messages at cachedAt, keyed by recipient, thread or channel.
	messageCache map[string][]chat.Message
	cachedAt     time.Time
	attemptCount int
	// confirmed holds the markers of all attempts of each confirmed command.
	confirmed [][]string
}

// stepTimeout limits one step of a roundtable, during which processes may be killed many times.
const stepTimeout = 2 * time.Minute

// runRoundtable drives roundtable n from its start to its record.
func (c *loadGenerator) runRoundtable(n int) {
	mode := []string{"crosscheck", "deliberative", "sequential"}[n%3]
	mia, raj := fmt.Sprint("mia", n), fmt.Sprint("raj", n)
	location := chat.Location{Channel: fmt.Sprint("team", n%10)}
	waitForTexts := func(cacheKey string, texts ...string) (found chat.Message, ok bool) {
		if ok = pollUntil(c.ctx, stepTimeout, func() bool { found = findInOrder(c.getCachedMessages(cacheKey), texts); return found.ID != "" }); !ok {
			c.t.Errorf("%s on %s timed out waiting for %q in:\n%s", mia, c.name, texts, harness.FormatTranscript(c.getCachedMessages(cacheKey)))
		}
		return found, ok
	}
	opening, ok := waitForTexts(location.Channel, c.sendMarkedCommand(mia, location, "start --rounds 2 --mode "+mode+" Is %s sound?"))
	location.Thread = opening.ID
	waitInThread := func(texts ...string) bool { _, ok := waitForTexts(location.Thread, texts...); return ok }
	if !ok || !waitInThread("Round 1") {
		return
	}
	c.sendMarkedCommand(raj, location, "comment Mind %s.")
	if !waitInThread("Over to you") || !waitInThread(c.sendMarkedCommand(mia, location, "steer Focus on %s."), "Over to you") || !waitInThread(c.sendMarkedCommand(mia, location, "propose Adopt %s.")) {
		return
	}
	c.sendMarkedCommand(raj, location, "vote 1 reject for %s")
	// This ballot decides the item unless a participant's turn failed permanently.
	c.sendMarkedCommand(mia, location, "vote 1 approve for %s")
	if waitInThread("Participants (advice)") {
		c.retryCommand(mia, location, func() string { return "close" })
		waitInThread("Decision record")
	}
}

// findInOrder finds messages that contain texts in order, and returns the last match.
func findInOrder(messages []chat.Message, texts []string) chat.Message {
	for _, m := range messages {
		if strings.Contains(m.Text, texts[0]) {
			if texts = texts[1:]; len(texts) == 0 {
				return m
			}
		}
	}
	return chat.Message{}
}

var attemptMarkerPattern = regexp.MustCompile(`(slack|discord)\d+x`)

// sendMarkedCommand retries a command with a unique marker per attempt, and returns the last marker.
func (c *loadGenerator) sendMarkedCommand(user string, location chat.Location, format string) string {
	var markers []string
	ok := c.retryCommand(user, location, func() string {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.attemptCount++
		markers = append(markers, fmt.Sprintf("%s%dx", c.name, c.attemptCount))
		return fmt.Sprintf(format, markers[len(markers)-1])
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if ok {
		c.confirmed = append(c.confirmed, markers)
	}
	return markers[len(markers)-1]
}

func (c *loadGenerator) retryCommand(user string, location chat.Location, line func() string) bool {
	ok := pollUntil(c.ctx, stepTimeout, func() bool {
		if c.tryCommand(user, location, line()) {
			return true
		}
		time.Sleep(500 * time.Millisecond)
		return false
	})
	if !ok {
		c.t.Errorf("%s on %s had no confirmation of %q", user, c.name, line())
	}
	return ok
}

// tryCommand sends line and reports whether the bot confirmed it: with a private message, a card that contains it, or a Slack
// event acknowledgement, which is sent only after the command is stored.
func (c *loadGenerator) tryCommand(user string, location chat.Location, line string) bool {
	listPrivateMessages := func() []chat.Message {
		return slices.DeleteFunc(c.listMessages(), func(m chat.Message) bool { return m.Recipient != user })
	}
	before := len(listPrivateMessages())
	if acknowledged := c.SendCommand(user, location, line); !acknowledged || c.name == "slack" && location.Thread != "" {
		return acknowledged
	}
	var response chat.Message
	return pollUntil(c.ctx, 12*time.Second, func() bool {
		if private := c.getCachedMessages(user); len(private) > before {
			response = private[before]
		} else if marker := attemptMarkerPattern.FindString(line); marker != "" {
			response = findInOrder(c.getCachedMessages(cmp.Or(location.Thread, location.Channel)), []string{marker})
		}
		return response.ID != ""
	}) && !strings.Contains(response.Text, "Something went wrong")
}

// getCachedMessages returns the messages for cacheKey from a snapshot shared by all waiters.
func (c *loadGenerator) getCachedMessages(cacheKey string) []chat.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.cachedAt) > 100*time.Millisecond {
		c.messageCache, c.cachedAt = map[string][]chat.Message{}, time.Now()
		for _, m := range c.listMessages() {
			if m.Author == "" {
				key := cmp.Or(m.Recipient, m.Location.Thread, m.Location.Channel)
				c.messageCache[key] = append(c.messageCache[key], m)
			}
		}
	}
	return c.messageCache[cacheKey]
}

// auditCommands fails the test if a confirmed command is missing from logs or an attempt is stored twice.
func (c *loadGenerator) auditCommands(logs []rt.Log) {
	stored := map[string]int{}
	for _, e := range slices.Concat(logs...) {
		switch e.Kind {
		case rt.EntryBallot:
			stored[attemptMarkerPattern.FindString(e.Ballot.Reason)]++
		case rt.EntryBranchOpened, rt.EntryComment, rt.EntrySteeringNote, rt.EntryItemOpened:
			stored[attemptMarkerPattern.FindString(e.Text)]++
		default:
		}
	}
	for _, markers := range c.confirmed {
		if !slices.ContainsFunc(markers, func(marker string) bool { return stored[marker] > 0 }) {
			c.t.Errorf("a confirmed command is lost: %q", markers)
		}
		if slices.ContainsFunc(markers, func(marker string) bool { return stored[marker] > 1 }) {
			c.t.Errorf("a command counted twice: %q", markers)
		}
	}
}
