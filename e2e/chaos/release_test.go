package chaos

// These tests open databases written by the first release (commit abf7820, format 1). Each contains every entry kind and stored
// key. testdata/release1/DIALECT.sql.gz is the dump, and DIALECT.json.gz is a releaseGolden. Neither is ever regenerated. The
// tests use only the binary's public interfaces, so a migration must pass them unmodified.

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pgtest"
)

// releaseGolden is the first release's expected output and messages for one database.
type releaseGolden struct {
	// Exports maps each branch ID to the output of `export --json`.
	Exports    map[string]map[string]any `json:"exports"`
	Slack      chat.History              `json:"slack"`
	Discord    chat.History              `json:"discord"`
	GuestToken string                    `json:"guest_token"`
}

// releaseFixture is a release database that the current binary has not yet opened, with both fake platforms.
type releaseFixture struct {
	*cluster
	golden releaseGolden
}

// releasePlatform is a fake platform with the messages that the release posted to it.
type releasePlatform struct {
	platformFixture
	history chat.History
}

func readReleaseFile(t *testing.T, name string) []byte {
	t.Helper()
	file, err := os.Open("testdata/release1/" + name + ".gz")
	requireNoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	requireNoError(t, err)
	content, err := io.ReadAll(reader)
	requireNoError(t, err)
	return content
}

func forEachReleaseFixture(t *testing.T, test func(*testing.T, releaseFixture)) {
	t.Parallel()
	for dialect, createDatabase := range map[string]func(testing.TB) string{"sqlite": newSQLitePath, "postgres": pgtest.CreateDatabase} {
		t.Run(dialect, func(t *testing.T) {
			t.Parallel()
			f := releaseFixture{cluster: clusterConfig{database: createDatabase(t), platforms: []platformFixture{newSlack(t, rateLimitMultiplier), newDiscord(t)}}.newClusterWithAPI(t)}
			requireNoError(t, json.Unmarshal(readReleaseFile(t, dialect+".json"), &f.golden))
			db := f.openDatabase()
			db.MustExec("BEGIN;" + string(readReleaseFile(t, dialect+".sql")) + "COMMIT;")
			// Pending inputs expire 48 hours after seen_at. This statement precedes any migration, so it uses the column names of format 1.
			db.MustExec(`UPDATE events SET seen_at = $1`, time.Now().UnixMicro())
			test(t, f)
		})
	}
}

// startBot loads the golden messages into the fake platforms, starts the bot, and returns slack and discord.
func (f releaseFixture) startBot() (slack, discord releasePlatform) {
	slack, discord = releasePlatform{f.platforms[0], f.golden.Slack}, releasePlatform{f.platforms[1], f.golden.Discord}
	for _, p := range []releasePlatform{slack, discord} {
		p.fakePlatform.(interface{ LoadHistory(chat.History) }).LoadHistory(p.history)
	}
	f.startProcess()
	f.waitUntilReady()
	return slack, discord
}

// getJSON sends a GET for path with token, requires success and returns the decoded body.
func (f releaseFixture) getJSON(path, token string) (body any) {
	f.t.Helper()
	request, _ := http.NewRequest(http.MethodGet, f.processes[0].URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	requireNoError(f.t, err)
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil || response.StatusCode != http.StatusOK {
		f.t.Fatalf("GET %s: %s, %v", path, response.Status, body)
	}
	return body
}

// waitForReport waits until the API's report of the branch on topic contains expectedJSON.
func (f releaseFixture) waitForReport(p releasePlatform, topic, expectedJSON string) {
	f.t.Helper()
	var expected any
	requireNoError(f.t, json.Unmarshal([]byte(expectedJSON), &expected))
	threadID := p.findOpeningCard(f.t, topic).ID
	card := p.findMessage(f.t, func(m chat.SavedMessage) bool {
		return (m.ID == threadID || m.Thread == threadID) && m.Recipient == "" && len(m.Buttons) > 0
	})
	// Each action starts with "b" and the id of its branch.
	id := strings.Fields(card.Buttons[0].Action)[0][1:]
	var difference string
	if !pollUntil(f.t.Context(), harness.Timeout, func() bool {
		difference = findMissingValue("", expected, f.getJSON("/api/roundtables/"+id, operatorToken))
		return difference == ""
	}) {
		f.t.Fatalf("%s on %s: %s", topic, p.name, difference)
	}
}

func (p releasePlatform) findMessage(t *testing.T, match func(chat.SavedMessage) bool) chat.SavedMessage {
	t.Helper()
	index := slices.IndexFunc(p.history.Messages, match)
	if index < 0 {
		t.Fatalf("no message of the golden for %s matches", p.name)
	}
	return p.history.Messages[index]
}

func (p releasePlatform) findOpeningCard(t *testing.T, topic string) chat.SavedMessage {
	t.Helper()
	return p.findMessage(t, func(m chat.SavedMessage) bool {
		return m.Thread == "" && m.Recipient == "" && strings.Contains(m.Text, topic)
	})
}

func (p releasePlatform) getThread(t *testing.T, topic string) *harness.Conversation {
	t.Helper()
	card := p.findOpeningCard(t, topic)
	return harness.NewConversation(t, p, card.Channel).WithLocation(chat.Location{Channel: card.Channel, Thread: card.ID})
}

func (p releasePlatform) clickSavedButton(user string, m chat.SavedMessage, label string) {
	p.ClickButton(user, chat.Message{ID: m.ID, Location: chat.Location{Channel: m.Channel, Thread: m.Thread}}, label)
}

// clickButton clicks, as mia, the first button with label on a message that contains text. An empty threadID matches any thread.
func (p releasePlatform) clickButton(t *testing.T, threadID, text, label string) {
	t.Helper()
	p.clickSavedButton("mia", p.findMessage(t, func(m chat.SavedMessage) bool {
		return (threadID == "" || m.Thread == threadID) && strings.Contains(m.Text, text) &&
			slices.ContainsFunc(m.Buttons, func(b chat.SavedButton) bool { return b.Label == label })
	}), label)
}

// findMissingValue describes the first value of expected that is missing from actual, or returns "". actual may have additional
// object keys and array elements, but array order must match.
func findMissingValue(path string, expected, actual any) string {
	switch expected := expected.(type) {
	case map[string]any:
		object, isObject := actual.(map[string]any)
		if !isObject {
			return fmt.Sprintf("%s is %v, expected an object", path, actual)
		}
		for key, value := range expected {
			if difference := findMissingValue(path+"."+key, value, object[key]); difference != "" {
				return difference
			}
		}
	case []any:
		remaining, isArray := actual.([]any)
		if !isArray {
			return fmt.Sprintf("%s is %v, expected an array", path, actual)
		}
		for i, element := range expected {
			elementPath := fmt.Sprintf("%s[%d]", path, i)
			if len(remaining) == 0 {
				return fmt.Sprintf("%s is missing, expected %v", elementPath, element)
			}
			index := slices.IndexFunc(remaining, func(candidate any) bool { return findMissingValue("", element, candidate) == "" })
			if index < 0 {
				return findMissingValue(elementPath, element, remaining[0])
			}
			remaining = remaining[index+1:]
		}
	default:
		if expected != actual {
			return fmt.Sprintf("%s is %#v, expected %#v", path, actual, expected)
		}
	}
	return ""
}

func TestReleaseDatabaseExportsEveryGoldenValue(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		assert.Len(t, f.golden.Exports, 31, "branch count")
		for id, expected := range f.golden.Exports {
			var actual any
			result := f.home.RunBinary("export", "--json", id)
			if err := json.Unmarshal([]byte(result.Stdout), &actual); err != nil || result.Stderr != "" {
				t.Errorf("export --json %s: %v, %+v", id, err, result)
			} else if difference := findMissingValue("", expected, actual); difference != "" {
				t.Errorf("export --json %s (%s): %s", id, expected["topic"], difference)
			}
			if result := f.home.RunBinary("export", id); result.ExitCode != 0 || !harness.ContainsAll(result.Stdout, expected["topic"].(string)) {
				t.Errorf("export %s: %+v", id, result)
			} else if expected["topic"] == "Raise the pool?" && !harness.ContainsAll(result.Stdout,
				"Mind the sale.", "Focus on cost", "It is out of date", "No rollback plan", "Still risky", "The risk is ours") {
				t.Errorf("the record is incomplete:\n%s", result.Stdout)
			}
		}
	})
}

func TestReleaseDatabaseDeliversItsOutboxAndResumesItsTurns(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		slack, discord := f.startBot()
		for _, p := range []releasePlatform{slack, discord} {
			thread := p.getThread(t, "Waiting?")
			thread.ExpectMessage("ann gives an answer")
			thread.ExpectEdit(thread.Location.Thread, "bob")
			assert.Equal(t, 1, thread.CountMessages("A pending comment."), "posts of the pending comment")
			assert.Equal(t, 1, thread.CountMessages(strings.Repeat(" Why?", 80)), "posts of the question's whole text")
		}
		general := harness.NewConversation(t, slack, "general")
		general.ExpectThread("Pending opening?").ExpectMessage("ann speaks in round 1")

		f.waitForReport(slack, "Live vote?", `{"items": [{"ballots": [{"voter": "bob", "choice": "approve"}], "missing": ["mia"]}]}`)
		f.waitForReport(slack, "Live check?", `{"claims": [{"result": "promoted"}, {"result": "promoted"}, {"result": "promoted"}]}`)
		f.waitForReport(slack, "Live summary?", `{"status": "adopted"}`)
		f.waitForReport(discord, "Live round?", `{"state": "waiting",
			"rounds": [{"turns": [{"status": "done"}, {"status": "done"}]}, {"turns": [{"text": "A queued note"}]}],
			"asides": [{"text": "A queued question"}, {"text": "ann gives an answer."}]}`)

		f.getJSON("/api/agent/wait_turn?wait=1", f.golden.GuestToken)
		general.SendAndExpectPrivate("raj", "search queues", "Adopt queues?", "Use one queue.")
	})
}

func TestReleaseButtonsRunTheirCommands(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		slack, discord := f.startBot()
		for _, p := range []releasePlatform{slack, discord} {
			thread := p.getThread(t, "Open vote?")
			p.clickButton(t, thread.Location.Thread, "Drop the cache.", "Reject")
			thread.ExpectPrivateMessage("mia", "revised")
			p.clickButton(t, thread.Location.Thread, "Drop the cache in May.", "Block")
			p.SubmitForm("mia", thread.ExpectForm("mia"), "Not before June")
			f.waitForReport(p, "Open vote?", `{"items": [{"version": 2, "outcome": "blocked",
				"ballots": [{"voter": "mia", "choice": "block", "reason": "Not before June"}]}]}`)
		}

		// These buttons refer to pending inputs.
		slack.clickButton(t, "", "the legacy API?", "Send it as a comment")
		f.waitForReport(slack, "Waiting?", `{"asides": [{"participant": "mia", "text": "close the legacy API?"}]}`)
		slack.clickButton(t, "", "the old importer?", "Start it as a topic")
		harness.NewConversation(t, slack, "general").ExpectThread("stop using the old importer?")
		slack.clickButton(t, "", "", "1. Waiting?")
		slack.getThread(t, "Waiting?").ExpectMessage("raj", "moderator")
		discord.clickButton(t, "", "", "1. Waiting?")
		f.waitForReport(discord, "Waiting?", `{"rounds": [{"kind": "steering", "turns": [{"text": "Mind the budget"}]}]}`)
	})
}

// A user clicks each command line that the release put on a public button, and then a button with an unknown action. Only the
// last click may return the unknown-action response or a usage error.
func TestEveryReleaseButtonIsRecognised(t *testing.T) {
	forEachReleaseFixture(t, func(t *testing.T, f releaseFixture) {
		unknown := chat.SavedMessage{ID: "1000000000", Channel: "general", Buttons: []chat.SavedButton{{Label: "Unknown", Action: "unknown"}}}
		f.golden.Slack.Messages = append(f.golden.Slack.Messages, unknown)
		f.golden.Discord.Messages = append(f.golden.Discord.Messages, unknown)
		slack, discord := f.startBot()
		for _, p := range []releasePlatform{slack, discord} {
			// Each click uses a distinct user, so that response.Recipient identifies its action.
			actionsByUser, clickedLines := map[string]string{}, map[string]bool{}
			for _, m := range p.history.Messages {
				for _, button := range m.Buttons {
					if fields := strings.SplitN(button.Action, " ", 6); len(fields) == 6 && m.Recipient == "" && !clickedLines[fields[5]] {
						user := fmt.Sprint("user", len(actionsByUser))
						actionsByUser[user], clickedLines[fields[5]] = button.Action, true
						p.clickSavedButton(user, m, button.Label)
					}
				}
			}
			p.clickSavedButton("control", unknown, "Unknown")
			unknownAnswer := harness.NewConversation(t, p, "general").ExpectPrivateMessage("control").Text
			answerCount := 0
			for _, response := range p.listMessages() {
				if action, hasClicked := actionsByUser[response.Recipient]; hasClicked {
					answerCount++
					if response.Text == unknownAnswer || strings.Contains(response.Text, "does not fit") {
						t.Errorf("%s: action %q got %q", p.name, action, response.Text)
					}
				}
			}
			// Some commands, such as export, send only a public response.
			if answerCount <= len(actionsByUser)/2 {
				t.Errorf("%s: %d private answers to %d clicks", p.name, answerCount, len(actionsByUser))
			}
			t.Logf("%s: %d private answers to %d clicks", p.name, answerCount, len(actionsByUser))
		}
	})
}
