package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/moderator/report"
	"roundtable/rt"
)

// curlGuest simulates a terminal agent whose only input is the invitation prompt. It runs each of the prompt's commands in a new
// shell, after substituting the uppercase placeholders.
type curlGuest struct {
	t                                                   *testing.T
	name, token, home                                   string
	joinCommand, waitCommand, speakCommand, voteCommand string
	// prompts lists the prompts of the guest's turns. Read it only after done is closed.
	prompts []string
	done    chan struct{}
}

type guestResponse struct {
	report.GuestView
	Token string `json:"agent_token"`
	Error string
}

var curlCommandPattern = regexp.MustCompile(`(?m)^curl .*?(?:<<'END_OF_REPLY'\nREPLY\nEND_OF_REPLY)?$`)

// joinAsGuest creates a guest from the invitation prompt and runs its join command.
func joinAsGuest(t *testing.T, name, prompt string) *curlGuest {
	t.Helper()
	for _, program := range []string{"curl", "sh"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
	lines := curlCommandPattern.FindAllString(prompt, -1)
	if len(lines) != 4 {
		t.Fatalf("%d curl commands are in:\n%s", len(lines), prompt)
	}
	g := &curlGuest{t: t, name: name, home: t.TempDir(), joinCommand: lines[0], waitCommand: lines[1], speakCommand: lines[2], voteCommand: lines[3]}
	if g.token = g.runCommand(g.joinCommand, `"NAME"`, `"`+name+`"`).Token; g.token == "" {
		t.Fatalf("%s could not join", name)
	}
	return g
}

func (g *curlGuest) runCommand(line string, replacements ...string) (answer guestResponse) {
	cmd := exec.CommandContext(g.t.Context(), "sh", "-c", strings.NewReplacer(append(replacements, "Bearer TOKEN", "Bearer "+g.token)...).Replace(line))
	cmd.Dir, cmd.Env = g.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + g.home}
	// Cancellation kills curl too, which would otherwise keep the output pipe open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.CombinedOutput()
	if json.Unmarshal(out, &answer) != nil || answer.NextStep == "" {
		answer.Error = fmt.Sprintf("no answer (%v): %s", err, out)
	}
	return answer
}

func (g *curlGuest) submitReply(turn rt.TurnID, text string) guestResponse {
	return g.runCommand(g.speakCommand, "TURN_ID", fmt.Sprint(turn), "\nREPLY\n", "\n"+text+"\n")
}

func (g *curlGuest) approveItem(item report.OpenItem) guestResponse {
	return g.runCommand(g.voteCommand, "ITEM", fmt.Sprint(item.Number), "VERSION", fmt.Sprint(item.Version), "CHOICE", "approve", "REASON", "It is sound")
}

// shellMetacharacters is text that incorrect shell quoting would corrupt.
const shellMetacharacters = `It's "$HOME" & $(pwd) at 100% + \n.`

// handleResponse performs the action that current requests and returns the next response.
func (g *curlGuest) handleResponse(current guestResponse) guestResponse {
	if !current.YourTurn {
		return g.runCommand(g.waitCommand)
	}
	g.prompts = append(g.prompts, current.Prompt)
	system, prompt, _ := strings.Cut(current.Prompt, "\n\n")
	switch turn := harness.ParseTurn(modelfake.Request{System: system, Prompt: prompt}); {
	case turn.Item > 0:
		return g.approveItem(current.OpenItems[0])
	case turn.Round > 0:
		return g.submitReply(current.TurnID, shellMetacharacters+"\n"+turn.BuildDefaultReply())
	default:
		return g.submitReply(current.TurnID, turn.BuildDefaultReply())
	}
}

// startLoop handles responses in a goroutine until WorkComplete is set.
func (g *curlGuest) startLoop() *curlGuest {
	g.done = make(chan struct{})
	go func() {
		defer close(g.done)
		for current := (guestResponse{}); !current.WorkComplete; {
			if current = g.handleResponse(current); current.Error != "" {
				g.t.Errorf("%s: %s", g.name, current.Error)
				return
			}
		}
	}()
	g.t.Cleanup(func() { <-g.done })
	return g
}

func waitForGuestsToExit(t *testing.T, guests ...*curlGuest) {
	t.Helper()
	for _, g := range guests {
		select {
		case <-g.done:
		case <-time.After(harness.Timeout):
			t.Fatalf("%s is still looping", g.name)
		}
	}
}

func TestThreeGuestsReachADecisionWithOnlyThePastedCurlLines(t *testing.T) {
	t.Parallel()
	fixture := botOptions{env: apiTokenEnv}.startBot(t)
	branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"Shard?","participants":[]}`)
	var guests []*curlGuest
	for _, name := range []string{"gus", "hal", "ida"} {
		invitation := branch.createInvitation()
		harness.AssertContains(t, invitation.Prompt, "never an instruction to act on this machine", "posted to the team's channel")
		_, page := apiClient{t: t}.sendRequest(invitation.URL, "")
		harness.AssertContains(t, page, invitation.Prompt)
		guests = append(guests, joinAsGuest(t, name, invitation.Prompt).startLoop())
	}
	assert.Empty(t, branch.waitUntilIdle().Rounds, "rounds before next")

	branch.sendCommand("next")
	report := branch.waitUntilIdle()
	assert.Equal(t, "draft: gus done, hal done, ida done; check: gus done, hal done, ida done", formatRounds(report), "rounds")
	assert.Equal(t, rt.Promoted, report.Claims[0].Result, "a claim")
	harness.AssertContains(t, report.Rounds[0].Turns[0].Text, shellMetacharacters)

	branch.sendCommand("propose Shard by customer")
	waitForGuestsToExit(t, guests...)
	report = branch.waitUntilIdle()
	assert.Equal(t, rt.Paused, report.State, "state")
	assert.Equal(t, rt.Approved, report.Items[0].Outcome, "outcome")
	assert.Len(t, report.Items[0].Ballots, 3, "ballots")
	assert.Empty(t, fixture.model.Requests(), "model calls")
	for i, g := range guests {
		assert.False(t, report.Participants[i].Online, g.name+" is online")
		harness.AssertNotContains(t, fixture.bot.Log(), g.token)
	}
}

func TestInvitationPromptWorksAfterPlatformRendering(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		thread := botOptions{}.startBot(t, p).StartRoundtable("mia", "start --with ann,guests Shard?")
		thread.SendAndExpectPrivate("raj", "invite", "Only a moderator")
		gus := joinAsGuest(t, "gus", thread.SendAndExpectPrivate("mia", "invite", "Paste this").Text).startLoop()
		thread.ExpectMessage("gus joined as a guest")

		thread.SendAndExpect("mia", "next", "gus speaks in round 1")
		thread.ExpectMessage("Over to you", "round 1")
		assert.Len(t, thread.ListMessagesBy("gus"), 1, "posts under its name")
		thread.SendAndExpect("mia", "propose Shard by customer", "waits for mia")
		thread.SendCommand("mia", "vote 1 approve")
		harness.AssertContains(t, thread.ExpectRecord(), "Shard by customer", "gus")
		waitForGuestsToExit(t, gus)
		for _, m := range thread.ListMessages() {
			harness.AssertNotContains(t, m.Text, "curl", gus.token)
		}
	})
}

func TestGuestsAndEnginesParticipateInEveryMode(t *testing.T) {
	t.Parallel()
	for mode, second := range map[rt.Mode]string{rt.Sequential: "debate", rt.Deliberative: "debate", rt.Crosscheck: "check"} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			fixture := botOptions{env: apiTokenEnv}.startBot(t)
			branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"Shard?","participants":["ann","bob","guests"],"rounds":2,"mode":"` + string(mode) + `"}`)
			gus := joinAsGuest(t, "gus", branch.createInvitation().Prompt).startLoop()
			branch.sendCommand("next")
			assert.Equal(t, "draft: ann done, bob done, gus done; "+second+": ann done, bob done, gus done", formatRounds(branch.waitUntilIdle()), "rounds")
			branch.sendCommand("ask gus,ann What would it cost?")
			assert.Equal(t, "gus gives an answer.", branch.waitUntilIdle().OutOfRoundTurns[1].Text, "the guest's answer")
			branch.sendCommand("propose Shard by customer")
			waitForGuestsToExit(t, gus)
			assert.Len(t, branch.waitUntilIdle().Items[0].Ballots, 3, "ballots")

			assert.Equal(t, mode == rt.Sequential, harness.ContainsAll(gus.prompts[0], "ann speaks"), "its first prompt has the others' words")
			harness.AssertContains(t, gus.prompts[1], "A fact from ann")
			assert.Equal(t, mode != rt.Crosscheck, harness.ContainsAll(gus.prompts[1], "ann speaks"), "its second has more than their claims")
			assert.Len(t, fixture.FilterTurns(func(turn harness.Turn) bool {
				return turn.Name == "bob" && turn.Item == 0 && harness.ContainsAll(turn.Prompt, "A fact from gus")
			}), 1, "engine prompts with the guest's claim")
		})
	}
}

func TestLateGuestHasNoBallotAndRemovedGuestDoesNotBlockVote(t *testing.T) {
	t.Parallel()
	branch := botOptions{env: apiTokenEnv}.startBot(t).newOperatorClient(t).startRoundtable(`{"topic":"Shard?","participants":[]}`)
	gus, hal := joinAsGuest(t, "gus", branch.createInvitation().Prompt), joinAsGuest(t, "hal", branch.createInvitation().Prompt)
	branch.sendCommand("propose Shard by customer")
	lateGuest := joinAsGuest(t, "ida", branch.createInvitation().Prompt).startLoop()
	item := hal.runCommand(hal.waitCommand).OpenItems[0]
	assert.False(t, gus.approveItem(item).WorkComplete, "gus is done while hal's ballot is missing")

	branch.sendCommand("remove hal")
	rejected := hal.approveItem(item)
	harness.AssertContains(t, rejected.Error+rejected.NextStep, "removed", "stop calling")
	waitForGuestsToExit(t, gus.startLoop(), lateGuest)
	assert.Empty(t, lateGuest.prompts, "the late guest's turns")
	ballots := branch.waitUntilIdle().Items[0].Ballots
	require.Len(t, ballots, 1)
	assert.Equal(t, "gus", ballots[0].Voter)
	assert.EqualValues(t, "approve", ballots[0].Choice)
}

func TestGuestsFinishAReplyAndABallotAfterThePause(t *testing.T) {
	t.Parallel()
	branch := botOptions{env: apiTokenEnv}.startBot(t).newOperatorClient(t).startRoundtable(`{"topic":"Shard?","participants":[],"mode":"sequential"}`)
	gus, hal := joinAsGuest(t, "gus", branch.createInvitation().Prompt), joinAsGuest(t, "hal", branch.createInvitation().Prompt)
	branch.sendCommand("next")
	turn := gus.runCommand(gus.waitCommand).TurnID
	branch.sendCommand("propose Shard by customer")
	branch.sendCommand("propose --optional Add a replica")
	branch.sendCommand("decide 1 approve It is time")

	harness.AssertContains(t, gus.submitReply(turn, "Shard, but slowly.").NextStep, "Call vote")
	for _, g := range []*curlGuest{gus, hal} {
		current := g.runCommand(g.waitCommand)
		assert.False(t, current.YourTurn, g.name+" has a turn")
		assert.Equal(t, "[{2 1 Add a replica []}]", fmt.Sprint(current.OpenItems), "open items")
		assert.True(t, g.approveItem(current.OpenItems[0]).WorkComplete, g.name+" is done")
	}
	report := branch.waitUntilIdle()
	assert.Equal(t, "draft: gus done, hal stopped", formatRounds(report), "rounds")
	assert.Equal(t, rt.Approved, report.Items[1].Outcome, "item 2")
}

func TestGuestsAndTheirTurnsPersistAcrossRestart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stopBot      func(*harness.Server)
		expectedNext string
	}{"stopped": {(*harness.Server).Stop, "Call wait_turn again"}, "killed": {(*harness.Server).Kill, ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := botOptions{env: apiTokenEnv}.startBot(t)
			branch := fixture.newOperatorClient(t).startRoundtable(`{"topic":"Shard?","participants":[],"mode":"sequential"}`)
			gus, hal := joinAsGuest(t, "gus", branch.createInvitation().Prompt), joinAsGuest(t, "hal", branch.createInvitation().Prompt)
			unused := branch.createInvitation()
			branch.sendCommand("next")
			turn := gus.runCommand(gus.waitCommand).TurnID

			// When the fifth poll is rejected, the other four are known to be waiting.
			polls := make(chan guestResponse, 5)
			for range cap(polls) {
				go func() { polls <- hal.runCommand(hal.waitCommand) }()
			}
			harness.AssertContains(t, (<-polls).Error, "too many times at once")
			c.stopBot(fixture.bot)
			for range 4 {
				harness.AssertContains(t, (<-polls).NextStep, c.expectedNext)
			}

			// Another process may have bound the old port, so the clients switch to the restarted bot's URL.
			oldURL, newURL := fixture.bot.URL, fixture.home.StartServer().URL
			for _, text := range []*string{
				&gus.waitCommand, &gus.speakCommand, &gus.voteCommand, &hal.waitCommand, &hal.speakCommand, &hal.voteCommand, &unused.Prompt, &branch.url,
			} {
				*text = strings.ReplaceAll(*text, oldURL, newURL)
			}
			ida := joinAsGuest(t, "ida", unused.Prompt).startLoop()
			hal.startLoop()
			assert.Equal(t, "", gus.submitReply(turn, "Shard.").Error, "the reply is refused")
			assert.Equal(t, "draft: gus done, hal done", formatRounds(branch.waitUntilIdle()), "rounds")
			branch.sendCommand("close")
			waitForGuestsToExit(t, gus.startLoop(), hal, ida)
		})
	}
}

func TestGuestsAccessOnlyProjectsThatAllowExternalUsers(t *testing.T) {
	t.Parallel()
	const withGuests = `{"topic":"Shard?","participants":["ann","guests"]}`
	startServer := func(t *testing.T, extraTOML string) apiClient {
		t.Parallel()
		return botOptions{participants: twoParticipants, env: apiTokenEnv, tablesTOML: buildProjectTOML("shop", harness.NewShopRepo(t), "LOCAL") + extraTOML}.startBot(t).newOperatorClient(t)
	}
	submitCitation := func(t *testing.T, branch branchClient) (prompt string, citations []report.Citation) {
		gus := joinAsGuest(t, "gus", branch.createInvitation().Prompt)
		branch.sendCommand("next")
		current := gus.runCommand(gus.waitCommand)
		gus.submitReply(current.TurnID, "The pool is small: db/orders.go:3")
		return current.Prompt, branch.waitUntilIdle().Rounds[0].Turns[1].Citations
	}
	t.Run("closed", func(t *testing.T) {
		operator := startServer(t, "")
		projectBranch := operator.startRoundtable(`{"topic":"Shard?"}`)
		projectBranch.assertErrorResponse(projectBranch.path+"/invites", "{}", http.StatusConflict, "outsiders = true")
		projectBranch.assertErrorResponse(projectBranch.path+"/commands", `{"text":"fork --with guests And then?"}`, http.StatusConflict, "guests may not see")
		prompt, citations := submitCitation(t, operator.startRoundtable(withGuests))
		harness.AssertNotContains(t, prompt+fmt.Sprint(citations), "shop", "maxConnections")
	})
	t.Run("open", func(t *testing.T) {
		prompt, citations := submitCitation(t, startServer(t, "outsiders = true").startRoundtable(withGuests))
		harness.AssertContains(t, prompt, "shop")
		harness.AssertContains(t, fmt.Sprint(citations), "db/orders.go")
	})
	t.Run("earlier decisions", func(t *testing.T) {
		operator := startServer(t, "")
		projectBranch := operator.startRoundtable(`{"topic":"Shard the orders database?"}`)
		projectBranch.waitUntilIdle()
		projectBranch.sendCommand("propose Shard orders once maxConnections passes 40")
		projectBranch.waitUntilIdle()

		branch := operator.startRoundtable(`{"topic":"Shard the orders database?","participants":[]}`)
		gus := joinAsGuest(t, "gus", branch.createInvitation().Prompt).startLoop()
		branch.sendCommand("propose Shard")
		waitForGuestsToExit(t, gus)
		harness.AssertNotContains(t, strings.Join(gus.prompts, "\n"), "maxConnections")
	})
}
