package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
)

// placeholderPattern matches the placeholders in the prompts, which a small model copies into its answer.
var placeholderPattern = regexp.MustCompile(`(?i)<(one sentence|one checkable statement|what to do|why|reason)>`)

// TestRealModelCompletesRoundtable needs an OpenAI-compatible server. Model output is nondeterministic, so it checks only
// invariants; -v prints each record and transcript. Set ROUNDTABLE_TEST_MODEL_URL (such as http://127.0.0.1:8080/v1) and
// ROUNDTABLE_TEST_MODEL, and run:
// go test ./e2e -run RealModel -v -timeout 30m
func TestRealModelCompletesRoundtable(t *testing.T) {
	url, model := os.Getenv("ROUNDTABLE_TEST_MODEL_URL"), os.Getenv("ROUNDTABLE_TEST_MODEL")
	if url == "" || model == "" {
		t.Skip("set ROUNDTABLE_TEST_MODEL_URL and ROUNDTABLE_TEST_MODEL to run roundtables with a real model")
	}
	config := fmt.Sprintf(`participants = [{name = "ann", role = "proposer"}, {name = "bob"}, {name = "cy", role = "verifier"}]
		engines.real = {base_url = %q, model = %q, concurrency = 1}`, url, model)
	for _, mode := range []string{"sequential", "deliberative", "crosscheck"} {
		t.Run(mode, func(t *testing.T) {
			home := harness.NewHome(t, config)
			report := parseRunReport(t, home.RunBinary("run", "--json", "--mode", mode, "--rounds", "2",
				"--propose", "Add a read replica before any sharding.", "Should we shard the orders database?"))
			record := requireSuccess(t, home.RunBinary("export", report.ID))
			t.Logf("%s\n%s", record, requireSuccess(t, home.RunBinary("export", "--json", report.ID)))

			require.Equal(t, "closed", report.State, "it should close after its rounds and one vote, with its tokens counted")
			require.NotEmpty(t, report.Rounds, "it should close after its rounds and one vote, with its tokens counted")
			require.Len(t, report.Items, 1, "it should close after its rounds and one vote, with its tokens counted")
			require.Positive(t, report.Usage.Output, "it should close after its rounds and one vote, with its tokens counted")
			harness.AssertContains(t, record, "Decision record", "Item 1")
			if echo := placeholderPattern.FindString(record); echo != "" {
				t.Errorf("the record repeats the prompt's %s", echo)
			}
			assertAllTurnsEnded(t, report)
			assertAllVotersReported(t, report.Items[0], "ann", "bob", "cy")
		})
	}
}

func assertAllTurnsEnded(t *testing.T, report runReport) {
	t.Helper()
	for _, round := range report.Rounds {
		for _, turn := range round.Turns {
			if turn.Status != "done" && turn.Status != "failed" || turn.Text+turn.Error == "" {
				t.Errorf("round %d has a turn with neither a reply nor a cause: %+v", round.Number, turn)
			}
		}
	}
}

func assertAllVotersReported(t *testing.T, item runItem, voters ...string) {
	t.Helper()
	named := slices.Clone(item.Missing)
	for _, ballot := range item.Ballots {
		named = append(named, ballot.Voter)
		if (ballot.Choice == "block" || ballot.Choice == "needs_revision") && ballot.Reason == "" {
			t.Errorf("a ballot lacks its reason: %+v", ballot)
		}
	}
	if slices.Sort(named); !slices.Equal(named, voters) {
		t.Errorf("each voter should have one ballot or be named as missing: %+v", item)
	}
	if len(item.Missing) > 0 && item.Outcome != "deferred" {
		t.Errorf("an item was settled without all its voters: %+v", item)
	}
}
