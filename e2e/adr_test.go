package e2e

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/internal/testutil/harness"
)

func TestExportProducesCommittableADR(t *testing.T) {
	t.Parallel()
	p := newSlack(t)
	repo := harness.NewShopRepo(t)
	fixture := botOptions{participants: twoParticipants, tablesTOML: buildProjectTOML("shop", repo, p.ChannelID("general")), replyText: func(_ context.Context, turn harness.Turn) string {
		switch {
		case turn.Item == 1 && turn.Name == "bob":
			return "VOTE: reject\nREASON: A replica only delays the work."
		case turn.Round == 1 && turn.Name == "ann":
			return "The pool is the limit: db/orders.go:3 \"maxConnections = 40\".\nPOSITION: Add a replica first.\nPROPOSAL: Add a read replica"
		case turn.Round == 1:
			return "POSITION: Shard now.\nCLAIM 1: Sharding is already planned, see docs/plan.md:1\nPROPOSAL: Shard by customer in spring"
		}
		return ""
	}}.startBot(t, p)
	fixture.SendCommand("mia", "start --file docs/plan.md --mode sequential Should we shard the orders database?")
	thread := fixture.ExpectThread("Roundtable")
	thread.ExpectMessage("Over to you")
	thread.SendAndExpect("mia", "export", "mia exported")
	harness.AssertContains(t, thread.ExpectAttachment("Nothing was decided"), `status: "proposed"`)
	thread.SendAndExpect("mia", "propose P1", "Item 1 waits for mia")
	thread.SendAndExpect("mia", "propose Raise the pool to 80", "Item 2 waits for mia")
	thread.SendAndExpect("mia", "defer 2 We need the load test first", "Item 2: deferred")
	thread.SendAndExpect("mia", "vote 1 approve It is cheap to undo", "Item 1: approved")
	thread.ClickButton("mia", thread.ExpectMessage("Adopt posts the summary"), "Export")
	adr := thread.ExpectAttachment("Item 1: approved")
	assertGolden(t, "adr", strings.ReplaceAll(adr, repo.RunGit("rev-parse", "--short=7", "HEAD"), "COMMIT"))

	id := regexp.MustCompile(`roundtable (\w{10})\n`).FindStringSubmatch(adr)[1]
	assert.Equal(t, adr, requireSuccess(t, fixture.home.RunBinary("export", id)), "the printed record")
	thread.SendCommand("raj", "export --json")
	report := parseJSON[runReport](t, thread.ExpectAttachment(`"rounds"`))
	assert.Equal(t, "1 draft: ann done, bob done", report.formatRounds(), "the transcript")
	assert.Equal(t, report.ID, parseRunReport(t, fixture.home.RunBinary("export", "--json", id)).ID, "the printed transcript")
}
