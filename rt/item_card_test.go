package rt_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/adapters/markdown"
	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func TestLargestChoiceFitsOneDiscordMessageAndRemindsAllVoters(t *testing.T) {
	fx := newFixtureAfterFirstRound(t, "ann", "bob")
	request := rt.ItemRequest{VoteRules: rt.VoteRules{VotePeriod: time.Hour}}
	for i := range rt.MaxExtraVoters {
		request.ExtraVoters = append(request.ExtraVoters, rt.Person{Platform: "test", ID: fmt.Sprint("V", i), Name: fmt.Sprint("firstname.lastname", i)})
	}
	for i := range reply.MaxOptions {
		request.Options = append(request.Options, fmt.Sprint("Plan", i, strings.Repeat(" replicate", 95)))
	}
	request.Approvers = request.ExtraVoters[:10]
	fx.mustApply(proposeRequest(request))
	fx.voteAll("A")
	for i, person := range request.ExtraVoters[:20] {
		fx.mustApply(castBallot(person, 1, reply.FormatOptionLetter(i%reply.MaxOptions), strings.Repeat("because ", 200)))
	}
	rc := render.Context{Branch: fx.Branch, Log: fx.log}
	live := render.Post(rt.Post{Entry: fx.Items[0].OpenedSeq, Card: rt.LiveCard}, rc)
	const mentionsAndDeadlineLength = 20*23 + 50
	assert.Len(t, markdown.RenderDiscord(live.Body, mentionsAndDeadlineLength), 1, live.Body)
	assertContains(t, live.Body, "**J:** Plan9", "Item 1 waits for")
	assert.LessOrEqual(t, len(live.Buttons), card.MaxButtons)

	fx.mustApply(func(b *rt.Branch) error { return b.RemindVoters(mia, 0) })
	rc = render.Context{Branch: fx.Branch, Log: fx.log}
	var mentionCounts []int
	for _, e := range fx.log.FilterByKind(rt.EntryReminder) {
		mentionCounts = append(mentionCounts, len(render.Post(rt.Post{Entry: e.Seq, Card: rt.MainCard}, rc).Mentions))
	}
	assert.Equal(t, []int{20, 11}, mentionCounts)
}

func TestOptionShowsThePromotedClaimThatItsBackerCites(t *testing.T) {
	fx := newFixture(t, rt.Crosscheck, "ann", "bob", "cat")
	fx.submitReply("ann", "POSITION: Shard.\nCLAIM 1: Writes doubled.\nPROPOSAL: Shard now")
	fx.submitReply("bob", "POSITION: Replicate.\nCLAIM 1: Reports are slow.\nPROPOSAL: Add a replica")
	fx.submitReply("cat", "POSITION: Wait.")
	if len(fx.Turns) == 0 {
		fx.mustApply(startCheckRound)
	}
	for _, name := range []string{"ann", "bob", "cat"} {
		fx.submitReply(name, "C1: SUPPORT The metrics show exactly this.\nC2: SUPPORT The logs show exactly this.\nP1: REFUTE It needs downtime.\nP2: PASS\nP3: PASS")
	}
	fx.mustApply(proposeRequest(rt.ItemRequest{Options: []string{"Shard now", "Add an index"}}))
	fx.mustApply(castBallot(raj, 1, "B", "See C2."))
	body := render.Post(rt.Post{Entry: fx.Items[0].OpenedSeq, Card: rt.LiveCard}, render.Context{Branch: fx.Branch, Log: fx.log}).Body
	assert.Regexp(t, `(?s)Shard now.*C1: Writes doubled.*Objection, \w+: It needs downtime.*Add an index.*Backed by raj.*C2: Reports are slow`, body)
}
