package bot_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

func TestFileArgumentIsReadFromSnapshotOrStartFails(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewShopRepo(t)
		repo.CommitFiles(map[string]string{"logo.png": "\x89PNG\x00", "big.txt": strings.Repeat("x", 400_001)})
		repo.WriteFile("docs/plan.md", "an uncommitted canary")
		repo.WriteFile("notes.txt", "an untracked canary")
		repo.WriteFile("../beside.txt", "a canary beside the checkout")
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann", "bob"), Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general")}}.StartBot(t)
		for _, path := range []string{"../beside.txt", repo.Dir + "/../beside.txt", ".env", "notes.txt", "docs", "logo.png", "big.txt"} {
			fixture.SendAndExpectPrivate("mia", "start --file "+path+" Shard orders?", path[max(0, len(path)-10):])
		}
		fixture.InChannel("random").SendAndExpectPrivate("mia", "start --file docs/plan.md Shard orders?", "needs a project")
		assert.Empty(t, fixture.Requests(), "model calls")

		fixture.SendCommand("mia", "start --file docs/plan.md Shard orders?")
		fixture.ExpectThread("Material read: docs/plan.md").ExpectMessage("Over to you")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 1), "Sharding is planned for spring.")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "bob", 1), "canary")
	})
}
