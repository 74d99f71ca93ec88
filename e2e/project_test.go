package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

func buildProjectTOML(name string, repo *harness.Repo, channel string) string {
	return fmt.Sprintf("[projects.%s]\npath = %q\nchannels = [%q]\n", name, repo.Dir, channel)
}

func buildReadReply(paths ...string) *modelfake.Reply {
	var reply modelfake.Reply
	for _, path := range paths {
		reply.ToolCalls = append(reply.ToolCalls, modelfake.ToolCall{Name: "read", Arguments: fmt.Sprintf(`{"path": %q}`, path)})
	}
	return &reply
}

func TestParticipantsReadTheCommitNamedOnTheOpeningCard(t *testing.T) {
	t.Parallel()
	p := newSlack(t)
	repo, readBarrier := harness.NewShopRepo(t), harness.NewBarrier()
	commit := repo.RunGit("rev-parse", "--short=7", "HEAD")
	repo.WriteFile("db/orders.go", "an uncommitted canary\n")
	repo.WriteFile("notes.txt", "an untracked canary\n")
	fixture := botOptions{participants: []string{"ann"}, tablesTOML: buildProjectTOML("shop", repo, p.ChannelID("general")),
		reply: func(ctx context.Context, turn harness.Turn) *modelfake.Reply {
			if len(turn.ToolResults) == 0 {
				return buildReadReply(".env", "notes.txt", "../roundtable.toml", "db/orders.go")
			}
			readBarrier.Wait(ctx)
			return &modelfake.Reply{Text: `The pool is small: db/orders.go:3 "maxConnections = 40".`}
		}}.startBot(t, p)
	thread := fixture.StartRoundtable("mia", "Shard orders?")
	fixture.ExpectEdit(thread.Location.Thread, "They read shop at commit "+commit+" on main", "Uncommitted changes are left out")
	thread.ExpectEdit(thread.ExpectMessage("Round 1 ·").ID, "ann is reading db/orders.go")
	close(readBarrier.Release)
	thread.ExpectMessage("db/orders.go:3", "1 of 1 citation found", "1 file opened")
	thread.ExpectMessage("Over to you")

	repo.CommitFiles(map[string]string{"db/orders.go": "a later canary\n"})
	thread.SendAndExpect("mia", "next", "round 2", "1 of 1 citation found")
	for _, turn := range fixture.FilterTurns(func(turn harness.Turn) bool { return len(turn.ToolResults) > 0 }) {
		read := strings.Join(turn.ToolResults, "\n")
		harness.AssertContains(t, read, "maxConnections = 40")
		harness.AssertNotContains(t, read, "canary", "base_url")
	}
	thread.SendCommand("mia", "close")
	harness.AssertContains(t, thread.ExpectRecord(), "shop at commit "+commit)
}

func TestOnlyAListedChannelReadsAProject(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		repo, allowedChannelID := harness.NewShopRepo(t), p.ChannelID("dev")
		fixture := botOptions{participants: []string{"ann"}, tablesTOML: buildProjectTOML("shop", repo, allowedChannelID) + buildProjectTOML("site", repo, allowedChannelID)}.startBot(t, p)
		fixture.SendAndExpectPrivate("mia", "start --project shop Shard orders?", "This channel can read no project")
		thread := fixture.RunFirstRound()
		fixture.ExpectEdit(thread.Location.Thread, "No code access", "channels = [\""+p.ChannelID("general"))
		assert.Empty(t, fixture.model.Requests()[0].Tools, "tools in an unlisted channel")

		dev := harness.NewConversation(t, p, "dev")
		dev.SendAndExpectPrivate("mia", "Shard orders?", "can read shop and site", "--project shop")
		dev.StartRoundtable("mia", "start --project site Shard orders?").ExpectMessage("Over to you")
		assert.Equal(t, "list read search answer", strings.Join(fixture.model.Requests()[1].Tools, " "), "tools in a listed channel")
		harness.AssertContains(t, fixture.model.Requests()[1].Prompt, "Project: site, branch main")
	})
}

func TestExternallySharedChannelReadsOnlyProjectsThatAllowIt(t *testing.T) {
	t.Parallel()
	slack, repo := newSlack(t), harness.NewShopRepo(t)
	slack.ShareExternally("general")
	channel := slack.ChannelID("general")
	fixture := botOptions{participants: []string{"ann"}, tablesTOML: buildProjectTOML("shop", repo, channel) + buildProjectTOML("sdk", repo, channel) + "outsiders = true"}.startBot(t, slack)

	fixture.SendCommand("mia", "start --project shop Shard orders?")
	fixture.ExpectThread("No code access", "outside the workspace", "outsiders = true").ExpectMessage("Over to you")
	assert.Empty(t, fixture.model.Requests()[0].Tools, "tools for a private project")
	fixture.SendCommand("mia", "start --project sdk Shard orders?")
	fixture.ExpectThread("They read sdk").ExpectMessage("Over to you")
	assert.Len(t, fixture.model.Requests()[1].Tools, 4, "tools for an open project")
}

func TestDraftsUseDifferentDirectoriesAndChecksReadWholeProject(t *testing.T) {
	t.Parallel()
	p := newSlack(t)
	fixture := botOptions{participants: []string{"ann", "bob", "cy evidence = 'docs'"}, tablesTOML: buildProjectTOML("shop", harness.NewShopRepo(t), p.ChannelID("general")),
		reply: func(_ context.Context, turn harness.Turn) *modelfake.Reply {
			switch {
			case turn.Name != "cy":
			case len(turn.ToolResults) == 0:
				return buildReadReply("plan.md", "db/orders.go", "../db/orders.go")
			case turn.Round == 1:
				return &modelfake.Reply{Text: "CLAIM 1: It is already planned, see plan.md:1."}
			}
			return nil
		}}.startBot(t, p)
	thread := fixture.StartRoundtable("mia", "Shard orders?")
	thread.ExpectMessage("1 of 1 citation found")
	thread.ExpectMessage("Over to you after round 2")
	fixture.ExpectEdit(thread.Location.Thread, "drafts from docs")

	read := fixture.FilterTurns(func(turn harness.Turn) bool { return len(turn.ToolResults) > 0 })
	draft, check := strings.Join(read[0].ToolResults, "\n"), strings.Join(read[1].ToolResults, "\n")
	harness.AssertContains(t, draft, "planned for spring")
	harness.AssertNotContains(t, draft, "maxConnections")
	harness.AssertContains(t, check, "maxConnections")

	start := regexp.MustCompile(`Start in the folder \w+`)
	ann, bob := start.FindString(fixture.GetPrompt(t, "ann", 1)), start.FindString(fixture.GetPrompt(t, "bob", 1))
	assert.NotEmpty(t, ann)
	assert.NotEmpty(t, bob)
	assert.NotEqual(t, ann, bob)
}
