package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/rt/reply"
)

// recording is a roundtable with real models, decoded from a JSON file in testdata.
type recording struct {
	Topic string `json:"topic"`
	// Material maps each document's path to its content.
	Material map[string]string `json:"material"`
	// Participants are in the order of their drafts, which determines the claims' labels.
	Participants []string       `json:"participants"`
	Moderator    string         `json:"moderator"`
	Steps        []recordedStep `json:"steps"`
}

// recordedStep is a participant's reply if Kind is speak, check or vote, and otherwise the user command named Kind.
type recordedStep struct {
	Kind   string `json:"kind"`
	Round  int    `json:"round"`
	By     string `json:"by"`
	Text   string `json:"text"`
	Choice string `json:"choice"`
	Reason string `json:"reason"`
}

func loadRecording(t *testing.T, name string) (r recording) {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	require.NoError(t, err)
	return r
}

// replayModel responds to turns with the replies recorded after the latest command.
type replayModel struct {
	t       *testing.T
	mu      sync.Mutex
	replies []recordedStep
}

func (m *replayModel) setReplies(replies []recordedStep) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = slices.Clone(replies)
}

// getReply returns the next reply that matches turn. The last match is not consumed, so a retry of turn receives it again.
func (m *replayModel) getReply(_ context.Context, turn harness.Turn) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := "speak"
	if turn.Item > 0 {
		kind = "vote"
	} else if len(turn.Claims) > 0 {
		kind = "check"
	}
	matchesTurn := func(s recordedStep) bool {
		return s.By == turn.Name && s.Kind == kind && (kind != "speak" || s.Round == turn.Round)
	}
	index := slices.IndexFunc(m.replies, matchesTurn)
	if index < 0 {
		m.t.Errorf("the recording has no %s step by %s in round %d", kind, turn.Name, turn.Round)
		return ""
	}
	step := m.replies[index]
	if slices.ContainsFunc(m.replies[index+1:], matchesTurn) {
		m.replies = slices.Delete(m.replies, index, index+1)
	}
	if kind == "vote" {
		return fmt.Sprintf("VOTE: %s\nREASON: %s", step.Choice, step.Reason)
	}
	return step.Text
}

// replayRecording runs r through the built binary on p, with tablesTOML added to its config, and returns the thread after the last step.
func replayRecording(t *testing.T, p fakePlatform, r recording, tablesTOML string) (*fixture, *harness.Conversation) {
	model := &replayModel{t: t}
	// With concurrency 1, the drafts end in the order of r.Participants.
	fixture := botOptions{participants: r.Participants, replyText: model.getReply, engineTOML: "concurrency = 1", tablesTOML: tablesTOML}.startBot(t, p)
	var thread *harness.Conversation
	steps := slices.Concat([]recordedStep{{Kind: "start", By: r.Moderator, Text: r.Topic}}, r.Steps)
	for len(steps) > 0 {
		endIndex := 1
		for endIndex < len(steps) && slices.Contains(r.Participants, steps[endIndex].By) {
			endIndex++
		}
		command, replies := steps[0], steps[1:endIndex]
		steps = steps[endIndex:]
		model.setReplies(replies)
		switch command.Kind {
		case "start":
			var files []chat.File
			for _, name := range slices.Sorted(maps.Keys(r.Material)) {
				files = append(files, chat.File{Name: path.Base(name), Content: r.Material[name]})
			}
			message := p.PostMessage(command.By, fixture.Location, command.Text, files...)
			p.SubmitForm(command.By, fixture.openShortcutForm(p, message, "Start roundtable"), command.Text)
			thread = fixture.ExpectThread("🏛️ Roundtable")
		case "comment":
			thread.SendComment(command.By, command.Text)
		case "vote":
			thread.SendAndExpectPrivate(command.By, "vote "+command.Choice+" "+command.Reason, "is recorded")
		default:
			thread.SendCommand(command.By, command.Kind+" "+command.Text)
		}
		if len(replies) > 0 && replies[len(replies)-1].Kind == "vote" {
			thread.ExpectMessage("waits for")
		} else if len(replies) > 0 {
			thread.ExpectMessage("Over to you")
		}
	}
	return fixture, thread
}

func TestRecordedRoundtableIsRejectedByItsOnlyUser(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		r := loadRecording(t, "vote_deadlines")
		fixture, thread := replayRecording(t, p, r, "")
		thread.ExpectMessage("Item 1: rejected")
		thread.ExpectMessage("Decision record")
		harness.AssertContains(t, fixture.GetPrompt(t, "ben", 1), "each silent voter is counted as")
		harness.AssertContains(t, fixture.GetPrompt(t, "ben", 4), "Seoul, Berlin and San Francisco", "Settle what happens at the deadline")

		thread.SendCommand(r.Moderator, "export")
		harness.AssertContains(t, thread.ExpectAttachment("I do not want a timer to decide anything"), "rejected", "This is my own proposal.", "Seoul, Berlin")

		thread.SendCommand(r.Moderator, "export --json")
		var report struct {
			Claims []struct{ Result string }
			Items  []struct {
				Outcome string
				Ballots []struct{ Voter, Choice string }
			}
		}
		require.NoError(t, json.Unmarshal([]byte(thread.ExpectAttachment(`"outcome"`)), &report))
		assert.Equal(t, "[{rejected [{cleo approve} {ada approve} {ben approve} {mia reject}]}]", fmt.Sprint(report.Items), "items")
		// The drafts made 14 claims, which both checkers supported. Round 4 made 8, which were never checked.
		countsByResult := map[string]int{}
		for _, claim := range report.Claims {
			countsByResult[claim.Result]++
		}
		assert.Equal(t, "map[promoted:14 unverified:8]", fmt.Sprint(countsByResult), "claims")
	})
}

// newCitedRepo returns a repository in which every citation of r is found.
func newCitedRepo(t *testing.T, r recording) *harness.Repo {
	linesByPath := map[string][]string{}
	for _, step := range r.Steps {
		for _, citation := range reply.ParseCitations(step.Text) {
			lines := linesByPath[citation.Path]
			for len(lines) < max(citation.StartLine, citation.EndLine) {
				lines = append(lines, "line")
			}
			lines[citation.StartLine-1] += " " + citation.Quote
			linesByPath[citation.Path] = lines
		}
	}
	files := map[string]string{}
	for name, lines := range linesByPath {
		files[name] = strings.Join(lines, "\n") + "\n"
	}
	return harness.NewRepo(t, files)
}

// countWords counts the fields of text that contain a letter or a digit.
func countWords(text string) int {
	return len(slices.DeleteFunc(strings.Fields(text), func(field string) bool {
		return !strings.ContainsFunc(field, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}))
}

// countBotWords returns the word count of messages minus that of r's replies and comments. It includes the ballots, items and
// excerpts that the bot prints.
func countBotWords(r recording, messages []chat.Message) (count int) {
	for _, message := range messages {
		if message.Author == "" || slices.Contains(r.Participants, message.Author) {
			count += countWords(message.Text)
		}
	}
	for _, step := range r.Steps {
		if step.Kind == "speak" {
			count -= countWords(step.Text)
		}
	}
	return count
}

func TestReplayMeetsWordLimitAndShowsAnswerOnChannelCard(t *testing.T) {
	for name, hasProject := range map[string]bool{"without a project": false, "with a project": true} {
		t.Run(name, func(t *testing.T) {
			runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
				r, tablesTOML := loadRecording(t, "vote_deadlines"), ""
				if hasProject {
					tablesTOML = buildProjectTOML("shop", newCitedRepo(t, r), p.ChannelID("general"))
				}
				fixture, thread := replayRecording(t, p, r, tablesTOML)
				record := thread.ExpectMessage("Decision record", "I do not want a timer to decide anything")
				channelCard := fixture.ExpectEdit(thread.Location.Thread, "Item 1: rejected", "option C with a 72-hour default", "Read the record")
				messages := slices.DeleteFunc(thread.ListMessages(), func(m chat.Message) bool { return m.ID == channelCard.ID })
				messages = append([]chat.Message{channelCard}, messages...)
				transcript, wordCount := harness.FormatTranscript(messages), countBotWords(r, messages)
				t.Logf("%d words by the bot:\n%s", wordCount, transcript)

				assert.LessOrEqual(t, wordCount, 1200, "words by the bot")
				assert.Equal(t, hasProject, strings.Contains(transcript, "citations found"), "citations are checked")
				assert.Equal(t, 1, strings.Count(transcript, "so that an older binary cannot drop deadlines"), "copies of ben's reason")
				assert.Equal(t, 1, strings.Count(transcript, "reject: I do not want a timer to decide anything"), "copies of mia's reason")
				for _, message := range messages {
					if summary, _, isHandOver := strings.Cut(message.Text, "Over to you"); isHandOver {
						assert.Contains(t, summary, "option C")
						assert.LessOrEqual(t, countWords(summary), 150, "words of a summary")
						assert.Equal(t, 4, len(message.Buttons)-message.MenuSize, "buttons outside the menu")
					}
				}
				thread.ClickButton("raj", record, "Details")
				thread.ExpectPrivateMessage("raj", "Decision record", "Status: rejected")
			})
		})
	}
}

func TestRecordedDisagreementsAreSummarizedAsSplit(t *testing.T) {
	t.Parallel()
	for name, expectedAnswer := range map[string]string{
		"retry_backoff": "Keep the two retry policies", "speech_schema": "Keep the schema for drafts and debate replies",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, thread := replayRecording(t, newSlack(t), loadRecording(t, name), "")
			summaries := slices.DeleteFunc(thread.ListMessages(), func(m chat.Message) bool { return !strings.Contains(m.Text, "Over to you") })
			require.NotEmpty(t, summaries)
			for _, summary := range summaries {
				t.Log("\n" + harness.FormatTranscript([]chat.Message{summary}))
				harness.AssertContains(t, summary.Text, expectedAnswer, "Split: 2 of 3", "Other side")
				assert.NotRegexp(t, `(?m)^- \w+: (\S+ ){0,6}\S+…$`, summary.Text, "an excerpt of at most 7 words")
			}
		})
	}
}
