package bot_test

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/moderator"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

// stubSource is a project that has one commit.
type stubSource struct {
	bot.ProjectSource
	project, commit string
}

func (s stubSource) ResolveRevision(_ context.Context, ref string) (rt.Revision, error) {
	if ref != "" && ref != s.commit {
		return rt.Revision{}, rt.UserErrorf("There is no commit %s.", ref)
	}
	return rt.Revision{Project: s.project, Commit: s.commit}, nil
}

func (s stubSource) GetDiff(ctx context.Context, ref string) (rt.Diff, error) {
	head, err := s.ResolveRevision(ctx, "")
	return rt.Diff{Ref: ref, Head: head, Patch: "+line", FileCount: 1}, err
}

func newProject(name string) bot.Project {
	return bot.Project{Name: name, Source: stubSource{project: name, commit: "abc"}, Channels: []string{generalChannel.Channel}, AllowImplement: true}
}

var generalChannel = rt.Location{Platform: bottest.PlatformName, Channel: "general"}

// inputFixture sends raw input as mia to a bot that runs no turns.
type inputFixture struct {
	*bottest.Fixture
	t *testing.T
}

func newInputFixture(t *testing.T, projects ...bot.Project) *inputFixture {
	f := &inputFixture{bottest.Options{Configure: func(c *bot.Config) { c.Settings.DefaultParticipants = []string{"ann"} }}.NewFixture(t), t}
	f.reconfigureBot("gpt", projects...)
	return f
}

// reconfigureBot restarts the bot with projects, and with ann and bob on engine.
func (f *inputFixture) reconfigureBot(engine string, projects ...bot.Project) {
	f.Options.Projects = projects
	f.Options.Participants = []rt.Participant{{Name: "ann", Engine: engine, Model: engine}, {Name: "bob", Engine: engine, Model: engine}}
	f.RestartBot()
}

func (f *inputFixture) sendInput(in command.Input) moderator.Response {
	f.t.Helper()
	in.Key, in.Actor = rand.Text(), bottest.NewPerson("mia")
	response, err := f.Bot.Handle(f.t.Context(), in)
	require.NoError(f.t, err)
	return response
}

func (f *inputFixture) sendText(id rt.BranchID, text string) moderator.Response {
	return f.sendInput(command.Input{Location: generalChannel, Branch: id, Text: text})
}

// runCommands sends lines, which must be accepted, and returns the branch of the last response.
func (f *inputFixture) runCommands(id rt.BranchID, lines ...string) (last rt.BranchID) {
	f.t.Helper()
	for _, line := range lines {
		response := f.sendText(id, line)
		if response.Rejected {
			f.t.Fatalf("%q was rejected: %s", line, response.Reason)
		}
		last = response.Branch
	}
	return last
}

func (f *inputFixture) clickButton(response moderator.Response, label string) moderator.Response {
	f.t.Helper()
	if response.Card != nil {
		if i := slices.IndexFunc(response.Card.Buttons, func(b card.Button) bool { return b.Label == label }); i >= 0 {
			return f.sendInput(command.Input{Location: generalChannel, Action: response.Card.Buttons[i].Action})
		}
	}
	f.t.Fatalf("no button %q on %+v", label, response.Card)
	return response
}

func (f *inputFixture) loadRenderContext(id rt.BranchID) render.Context {
	f.t.Helper()
	renderCtx, err := f.Bot.LoadRenderContext(f.t.Context(), id)
	require.NoError(f.t, err)
	return renderCtx
}

func (f *inputFixture) assertRejected(response moderator.Response, expected string) {
	f.t.Helper()
	if !response.Rejected || !strings.Contains(response.Reason, expected) {
		f.t.Errorf("expected a rejection with %q, actual %+v", expected, response)
	}
}

func TestReplyParsedAsBallotIsStoredAndReturnsBallotOffer(t *testing.T) {
	f := newInputFixture(t)
	id := f.runCommands("", "start Shard orders?")
	sendReply := func(text string) moderator.Response {
		return f.sendInput(command.Input{Location: generalChannel, Branch: id, ThreadReply: text})
	}
	if response := sendReply("+1"); response.Card != nil {
		t.Errorf("with no open vote: %+v", response.Card)
	}
	f.runCommands(id, "propose Shard in Q3")
	for text, expected := range map[string]rt.Ballot{
		"vote 1 block no rollback plan": {Choice: reply.Block, Reason: "no rollback plan"},
		"I vote reject: 비용":             {Choice: reply.Reject, Reason: "비용"},
		"approve":                       {Choice: reply.Approve},
		"Approve item 1":                {Choice: reply.Approve},
		"+1":                            {Choice: reply.Approve},
		":+1::skin-tone-3:":             {Choice: reply.Approve},
		"LGTM, ship it":                 {Choice: reply.Approve, Reason: "ship it"},
		"-1 too costly":                 {Choice: reply.Reject, Reason: "too costly"},
		"👎":                             {Choice: reply.Reject},
	} {
		suggestion := sendReply(text)
		if log := f.loadRenderContext(id).Log; log[len(log)-1].Kind != rt.EntryComment {
			t.Errorf("%q: the last entry is %+v", text, log[len(log)-1])
		}
		f.clickButton(suggestion, "Vote "+string(expected.Choice)+" on item 1")
		if actual := f.loadRenderContext(id).Branch.Items[0].Ballots[0]; actual.Choice != expected.Choice || actual.Reason != expected.Reason {
			t.Errorf("%q: expected %+v, actual %+v", text, expected, actual)
		}
	}
	for _, text := range []string{"No idea about the cost", "+100 ms is too much", "vote 2 approve", "We tried replicas"} {
		if response := sendReply(text); response.Card != nil {
			t.Errorf("%q was answered: %+v", text, response.Card)
		}
	}
	assert.NotNil(t, f.clickButton(sendReply("block"), "Vote block on item 1").Form, "form for a block without a reason")
	suggestion := sendReply("approve, looks fine")
	f.runCommands(id, "revise 1 Shard in Q4")
	f.assertRejected(f.clickButton(suggestion, "Vote approve on item 1"), "old text")
}

func TestAdoptWithOpenChildRequiresConfirmationAndDecisionRemainsImplementable(t *testing.T) {
	f := newInputFixture(t, newProject("shop"))
	id := f.runCommands("", "start Shard orders?")
	implementationID := f.runCommands(id, "propose Add a replica", "decide 1 approve Our risk", "implement 1")
	confirmation := f.sendText(id, "adopt")
	f.assertRejected(confirmation, "the implementation “Add a replica”")
	if status := f.loadRenderContext(implementationID).Branch.MergeStatus; status != rt.Active {
		t.Fatalf("before the confirmation, the child is %s", status)
	}
	f.clickButton(confirmation, "Adopt anyway")
	parent := f.loadRenderContext(id).Branch
	if child := f.loadRenderContext(implementationID).Branch; parent.MergeStatus != rt.Adopted || child.MergeStatus != rt.Archived || parent.Items[0].ImplementationID != "" {
		t.Fatalf("the parent is %s with the implementation %q, and the child is %s", parent.MergeStatus, parent.Items[0].ImplementationID, child.MergeStatus)
	}

	// Simulate an earlier version, which did not clear the item's ImplementationID on archive.
	if _, err := f.DB.UpdateBranch(t.Context(), "", id, func(b *rt.Branch) error { b.Items[0].ImplementationID = implementationID; return nil }); err != nil {
		t.Fatal(err)
	}
	second := f.runCommands(id, "implement 1")
	f.assertRejected(f.sendText(id, "implement 1"), "already has an implementation")
	if _, err := f.DB.UpdateBranch(t.Context(), "", second, func(b *rt.Branch) error { b.Revision.Commit = "def"; return nil }); err != nil {
		t.Fatal(err)
	}
	f.runCommands(second, "adopt")
	if merged := f.loadRenderContext(id).Log.FilterByKind(rt.EntrySummaryReceived); len(merged) != 1 {
		t.Errorf("the adopted parent received %d summaries", len(merged))
	}
}

func TestReassignAppliesRenameToEveryBranchKind(t *testing.T) {
	f := newInputFixture(t, newProject("shop"))
	roundtable := f.runCommands("", "start Shard orders?")
	branches := []rt.BranchID{
		roundtable, f.runCommands("", "chat Why?"), f.runCommands("", "review pool"),
		f.runCommands(roundtable, "propose Add a replica", "decide 1 approve Our risk", "implement 1"),
	}
	f.reconfigureBot("openai", newProject("store"))
	f.assertRejected(f.sendText(roundtable, "reassign claude openai"), "uses no engine or project")
	f.assertRejected(f.sendText(roundtable, "reassign gpt claude"), "They use: openai")
	for _, id := range branches {
		f.runCommands(id, "reassign gpt openai", "reassign shop store")
		b := f.loadRenderContext(id).Branch
		if b.UsesEngine("gpt") || b.Participants[0].Engine != "openai" || b.Participants[0].Model != "openai" || b.Revision.Project != "store" {
			t.Errorf("the %s has %+v and reads %+v", b.Kind, b.Participants, b.Revision)
		}
	}
}

func TestReassignEnforcesProjectAccessRules(t *testing.T) {
	public, otherChannel, otherRepository, readOnly := newProject("public"), newProject("ops"), newProject("site"), newProject("readonly")
	public.AllowExternalUsers, otherChannel.Channels, otherRepository.Source, readOnly.AllowImplement = true, []string{"ops"}, stubSource{commit: "def"}, false
	f := newInputFixture(t, newProject("shop"), public, otherChannel, otherRepository, readOnly)
	id := f.runCommands("", "start --project shop Shard orders?")
	implementationID := f.runCommands(id, "propose Add a replica", "decide 1 approve Our risk", "implement 1")
	f.assertRejected(f.sendText(id, "reassign shop ops"), "can read no project “ops”")
	f.assertRejected(f.sendText(id, "reassign shop site"), "no commit")
	f.assertRejected(f.sendText(implementationID, "reassign shop readonly"), "Implementing is switched off")
	f.runCommands(id, "reassign shop public")
	assert.False(t, f.loadRenderContext(id).Branch.AllowExternalUsers, "AllowExternalUsers of a confidential branch")

	withGuest := f.runCommands("", "start --project public --with ann,guests Shard orders?")
	child := f.runCommands(withGuest, "chat Why?")
	if _, _, err := f.Bot.JoinAsGuest(t.Context(), f.sendText(withGuest, "invite").Invitation.Code, "gus"); err != nil {
		t.Fatal(err)
	}
	f.assertRejected(f.sendText(withGuest, "reassign public shop"), "Guests may not see")
	f.assertRejected(f.sendText(child, "reassign public shop"), "parent branch")

	f.Platform.IsExternallyShared.Store(true)
	f.reconfigureBot("gpt", newProject("shop"))
	f.assertRejected(f.sendText(id, "reassign public shop"), "outside the workspace")
}
