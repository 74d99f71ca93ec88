package chaos

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
	"roundtable/store"
)

// auditResult is the result of comparing the posted threads with the store.
type auditResult struct {
	roundtableCount, messageCount, replyCount int
	// stale counts cards that show a finished round as running. rerun counts turns with a model call after their reply was stored.
	lost, duplicated, outOfOrder, stale, rerun int
	// logs holds every branch's entries.
	logs []rt.Log
}

func (f auditResult) String() string {
	return fmt.Sprintf("%d roundtables, %d messages, %d replies: %d lost, %d duplicated, %d out of order, %d stale, %d rerun",
		f.roundtableCount, f.messageCount, f.replyCount, f.lost, f.duplicated, f.outOfOrder, f.stale, f.rerun)
}

var (
	replyMarkerPattern = regexp.MustCompile(`speech\d+x`)
	roundCardPattern   = regexp.MustCompile(`^\W*Round \d+\W* ·`)
	inProgressPattern  = regexp.MustCompile(`is (thinking|writing|queued|checking)|will try again|speaks later`)
)

// auditThreads waits until the cluster is idle, and fails the test unless every thread matches the store.
func (c *cluster) auditThreads() (f auditResult) {
	t, ctx := c.t, c.t.Context()
	t.Helper()
	c.waitUntilIdle()
	db, err := store.Open(ctx, c.database)
	require.NoError(t, err)
	defer db.Close()
	branches, err := db.ListLatestBranches(ctx, 100_000)
	require.NoError(t, err)
	calls := c.groupModelCalls()

	for _, v := range c.platforms {
		postedByThread := v.groupByThread()
		for _, b := range branches {
			if b.Location.Platform != v.name {
				continue
			}
			log, err := db.ReadLog(ctx, b)
			require.NoError(t, err)
			before, thread := f, postedByThread[b.Location.Thread]
			delete(postedByThread, b.Location.Thread)
			f.compareMessages(c.listSentMessageIDs(db, b, log, &f), thread)
			f.compareReplies(log, thread)
			for _, e := range log.FilterByKind(rt.EntryReply) {
				if slices.ContainsFunc(calls[replyKey{e.Author, e.Round}], func(turn harness.Turn) bool {
					return turn.ReceivedAt.After(e.CreatedAt) && strings.Contains(turn.Prompt, b.Topic)
				}) {
					f.rerun++
				}
			}
			if f.countFaults() > before.countFaults() && before.countFaults() == 0 {
				t.Errorf("the first thread that differs from the store, %s on %s:\n%s", b.ID, v.name, harness.FormatTranscript(thread))
			}
			f.roundtableCount, f.messageCount, f.logs = f.roundtableCount+1, f.messageCount+len(thread), append(f.logs, log)
		}
		// The remaining threads belong to no branch.
		for _, orphanedThread := range postedByThread {
			f.duplicated += len(orphanedThread)
		}
	}
	if f.countFaults() > 0 || f.messageCount == 0 {
		t.Error(f)
	}
	return f
}

func (f auditResult) countFaults() int {
	return f.lost + f.duplicated + f.outOfOrder + f.stale + f.rerun
}

// groupByThread groups the bot's public messages by thread, each with its opening card first.
func (v platformFixture) groupByThread() map[string][]chat.Message {
	threads := map[string][]chat.Message{}
	for _, m := range v.listMessages() {
		if m.Recipient == "" && slices.Contains([]string{"", "ann", "bob", "cy"}, m.Author) {
			thread := cmp.Or(m.Location.Thread, m.ID)
			threads[thread] = append(threads[thread], m)
		}
	}
	return threads
}

// slackFileID replaces every Slack file ID, because Slack does not return the ID of the message that shares a file.
const slackFileID = "a file"

// listSentMessageIDs returns the stored message IDs of b in log order. It increments f.lost for each card without one.
func (c *cluster) listSentMessageIDs(db *store.DB, b *rt.Branch, log rt.Log, f *auditResult) (ids []string) {
	for _, post := range log.ListPosts(b) {
		sentMessages, err := db.ListSentMessages(c.t.Context(), b.ID, post)
		require.NoError(c.t, err)
		// On Slack a comment is the user's own message, so the bot posts none.
		if len(sentMessages) == 0 && (b.Location.Platform != "slack" || log[post.Entry-1].Kind != rt.EntryComment) {
			f.lost++
		}
		for _, r := range sentMessages {
			if id := string(r.MessageID); strings.HasPrefix(id, "F") {
				ids = append(ids, slackFileID)
			} else {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (f *auditResult) compareMessages(expected []string, thread []chat.Message) {
	var actual []string
	for _, m := range thread {
		if m.FileContent != "" && strings.Contains(m.ID, ".") {
			m.ID = slackFileID
		}
		actual = append(actual, m.ID)
		if m.Author == "" && roundCardPattern.MatchString(m.Text) && inProgressPattern.MatchString(m.Text) {
			f.stale++
		}
	}
	f.addCounts(compareSequences(expected, actual))
}

// compareReplies compares replies by text, independently of the stored message IDs. compareMessages may count the same fault.
func (f *auditResult) compareReplies(log rt.Log, thread []chat.Message) {
	var expected, actual []string
	for _, e := range log.FilterByKind(rt.EntryReply) {
		expected = append(expected, replyMarkerPattern.FindAllString(e.Text, -1)...)
	}
	for _, m := range thread {
		if m.Author != "" || m.FileContent != "" {
			actual = append(actual, replyMarkerPattern.FindAllString(m.Text+m.FileContent, -1)...)
		}
	}
	f.replyCount += len(expected)
	f.addCounts(compareSequences(expected, actual))
}

func (f *auditResult) addCounts(lost, duplicated, outOfOrder int) {
	f.lost, f.duplicated, f.outOfOrder = f.lost+lost, f.duplicated+duplicated, f.outOfOrder+outOfOrder
}

// compareSequences counts the elements that are missing, duplicated or out of order in actual, relative to expected.
func compareSequences(expected, actual []string) (lost, duplicated, outOfOrder int) {
	expected, last := slices.Clone(expected), -1
	for _, item := range actual {
		i := slices.Index(expected, item)
		if i < 0 {
			duplicated++
			continue
		}
		if i < last {
			outOfOrder++
		}
		expected[i], last = "", i
		lost--
	}
	return lost + len(expected), duplicated, outOfOrder
}

type replyKey struct {
	name  string
	round int
}

func (c *cluster) groupModelCalls() map[replyKey][]harness.Turn {
	calls := map[replyKey][]harness.Turn{}
	for _, r := range c.model.Requests() {
		turn := harness.ParseTurn(r)
		key := replyKey{turn.Name, turn.Round}
		calls[key] = append(calls[key], turn)
	}
	return calls
}
