package moderator_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestExportOfAChoiceIsAMADRDocument(t *testing.T) {
	fx := newFixtureAfterFirstRound(t)
	fx.Moderators[0].Name = "m\"i: <a> [*]"
	fx.sendText(mia, "choose --deadline 48h --voters @raj Shard | Add a replica | Wait")
	fx.submitAllReplies("VOTE: A\nREASON: it scales")
	fx.sendText(raj, "vote 1 B It is cheap to undo")
	fx.sendText(mia, "vote 1 B")

	sections := strings.SplitN(fx.exportText(false), "---\n", 3)
	require.Len(t, sections, 3)
	var metadata struct {
		Status, Date   string
		DecisionMakers []string `yaml:"decision-makers"`
		Consulted      []string
	}
	require.NoError(t, yaml.Unmarshal([]byte(sections[1]), &metadata))
	assert.Empty(t, sections[0])
	assert.Equal(t, "accepted", metadata.Status)
	assert.Regexp(t, `^\d{4}-\d\d-\d\d$`, metadata.Date)
	assert.Equal(t, []string{fx.Moderators[0].Name, "raj"}, metadata.DecisionMakers)
	assert.Equal(t, []string{"ann", "bob"}, metadata.Consulted)
	assert.Equal(t, []string{
		"## Context and Problem Statement", "## Considered Options", "## Decision Outcome", "## Pros and Cons of the Options", "## More Information", "## Appendix",
	}, regexp.MustCompile(`(?m)^## .*`).FindAllString(sections[2], -1))
	assertContains(t, sections[2], "- Shard (item 1, option A, not chosen)\n- Add a replica (item 1, option B, chosen)\n- Wait",
		`Chosen option: "Add a replica", because the people voted for it, with 2 of 2 ballots.`,
		"### Consequences\n\n- Good, because “It is cheap to undo” (raj)\n\n### Dissent\n\n- Item 1: **ann**",
		"### Shard\n\n- Good, because “it scales” (ann)", "Deadlines:\n\n- Item 1: ")
}
