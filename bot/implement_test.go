package bot_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"roundtable/bot"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
)

// implementationFixture is a bot with harness.PoolPlan approved in parentThread, in a project that allows implementing.
type implementationFixture struct {
	*bottest.Fixture
	parentThread *harness.Conversation
}

// newImplementationFixture uses o.Reply only for implementation turns. Reviews use harness.ReviewPoolChange unless o.ReplyText is
// set.
func newImplementationFixture(t *testing.T, o bottest.Options) implementationFixture {
	shopProject, implement := bottest.NewProject(t, "shop", harness.NewShopRepo(t), "general"), o.Reply
	shopProject.AllowImplement = true
	o.Projects = []bot.Project{shopProject}
	o.Reply = func(ctx context.Context, turn bottest.Call) *bottest.Reply {
		if harness.IsImplementationTurn(turn.Turn) {
			return implement(ctx, turn)
		}
		return nil
	}
	if o.ReplyText == nil {
		o.ReplyText = harness.ReviewPoolChange
	}
	fixture := o.StartBot(t)
	return implementationFixture{fixture, fixture.CreateDecision("Is the pool too small?", harness.PoolPlan)}
}

func (w implementationFixture) startImplementation() *harness.Conversation {
	w.parentThread.SendCommand("mia", "implement 1")
	return w.ExpectThread("Implementation", harness.PoolPlan)
}

func TestThreeFailedReviewsRequireUserInput(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var attempts atomic.Int32
		w := newImplementationFixture(t, bottest.Options{Reply: func(_ context.Context, turn bottest.Call) *bottest.Reply {
			size := "80"
			if !strings.Contains(turn.Task, "Make it 80") {
				size = "-1 // " + strings.Repeat("!", int(attempts.Add(1)))
			}
			return &bottest.Reply{Files: harness.BuildPoolFiles(size), Text: "Done."}
		}})
		implementation := w.startImplementation()
		stopped := implementation.ExpectMessage("The change failed", "stops for a person", "no upper bound")
		assert.Equal(t, "mia", strings.Join(stopped.Mentions, " "), "mentioned users")
		assert.Equal(t, 3, implementation.CountMessages("Committed on"), "commits")
		w.ExpectEdit(implementation.Location.Thread, "Stopped for a person", "3 failed reviews")
		w.SendAndExpectPrivate("mia", "status", "Waiting on you", harness.PoolPlan)

		implementation.FillForm("mia", stopped, "Rework", "Make it 80")
		implementation.ExpectMessage("The change passed")
		harness.AssertContains(t, w.GetLastPrompt("bob"), "Make it 80")
		implementation.SendAndExpect("mia", "steer Make it 80, and check again", "changed nothing")
		implementation.SendAndExpectPrivate("mia", "status", "Passed review")
	})
}

func TestEmptyDiffStartsNoReview(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		w := newImplementationFixture(t, bottest.Options{Reply: func(context.Context, bottest.Call) *bottest.Reply { return &bottest.Reply{Text: "All done!"} }})
		implementation := w.startImplementation()
		noChangeCard := implementation.ExpectMessage("changed nothing")
		implementation.SendAndExpectPrivate("mia", "status", "Stopped for a person")
		assert.Empty(t, w.FilterTurns(harness.IsReviewTurn), "reviews")
		implementation.ClickButton("mia", noChangeCard, "Archive")
		w.parentThread.ExpectMessage("mia archived the implementation of item 1")
		w.parentThread.SendCommand("mia", "implement --with cy 1")
		w.ExpectThread("Implementation", "cy").ExpectMessage("changed nothing")
	})
}

func TestEditsAreCommittedWhenReportIsMissingOrTruncated(t *testing.T) {
	for name, c := range map[string]struct {
		report       bottest.Reply
		expectedText string
		unfinished   bool
	}{
		"empty": {bottest.Reply{}, "ann edited files, but gave no report", false},
		"error": {bottest.Reply{Text: "Usage limit reached"}, "gave no report (usage limit reached)", true},
		"cut":   {bottest.Reply{Text: "I began with", Truncated: true}, "cut off at the model's limit", true},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T) {
				w := newImplementationFixture(t, bottest.Options{Reply: func(_ context.Context, _ bottest.Call) *bottest.Reply {
					c.report.Files = harness.BuildPoolFiles("80")
					return &c.report
				}})
				implementation := w.startImplementation()
				implementation.ExpectMessage(c.expectedText)
				assert.Equal(t, c.unfinished, harness.ContainsAll(implementation.ExpectMessage("Committed on").Text, "may be unfinished"), "the thread warns")
				implementation.ExpectAttachment("maxConnections = 80")
				implementation.ExpectMessage("The change passed")
				assert.Equal(t, c.unfinished, harness.ContainsAll(w.GetLastPrompt("bob"), "was cut off"), "the reviewer is warned")
			})
		})
	}
}

func TestPhasePersistsAcrossRestart(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		editBarrier, reviewBarrier := harness.NewBarrier(), harness.NewBarrier()
		w := newImplementationFixture(t, bottest.Options{
			Reply: func(ctx context.Context, _ bottest.Call) *bottest.Reply {
				editBarrier.Wait(ctx)
				return &bottest.Reply{Files: harness.BuildPoolFiles("80"), Text: "Done."}
			},
			ReplyText: func(ctx context.Context, turn harness.Turn) string {
				if harness.IsReviewTurn(turn) {
					reviewBarrier.Wait(ctx)
				}
				return harness.ReviewPoolChange(ctx, turn)
			},
		})
		implementation := w.startImplementation()
		restartInPhase := func(phase string, g harness.Barrier) {
			harness.WaitForCalls(t, 1, g.Reached)
			implementation.SendAndExpectPrivate("mia", "status", phase)
			w.RestartBot()
			implementation.SendAndExpectPrivate("mia", "status", phase)
			close(g.Release)
		}
		restartInPhase("Implementing", editBarrier)
		restartInPhase("In review", reviewBarrier)
		implementation.ExpectMessage("The change passed")
		assert.Equal(t, 1, implementation.CountMessages("Committed on"), "commits")
	})
}

func TestImplementRequiresModeratorApprovedItemAndAllowImplement(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewShopRepo(t)
		labProject := bottest.NewProject(t, "lab", repo, "lab")
		labProject.AllowImplement = true
		fixture := bottest.Options{Participants: bottest.NewParticipants("ann"), Projects: []bot.Project{bottest.NewProject(t, "shop", repo, "general"), labProject}}.StartBot(t)
		disabledThread := fixture.CreateDecision("Is the pool too small?", harness.PoolPlan)
		harness.AssertNotContains(t, harness.FormatTranscript(disabledThread.ListMessages()), "Implement")
		disabledThread.SendAndExpectPrivate("mia", "implement 1", "set implement = true")

		enabledThread := fixture.InChannel("lab").StartRoundtable("mia", "Is the pool too small?")
		enabledThread.SendAndExpect("mia", "propose "+harness.PoolPlan, "Item 1 waits for mia")
		enabledThread.SendAndExpectPrivate("mia", "implement 1", "Only an approved item")
		enabledThread.SendAndExpectPrivate("mia", "implement 2", "no item 2")
		enabledThread.SendAndExpect("mia", "vote approve", "Item 1: approved")
		enabledThread.SendAndExpectPrivate("raj", "implement 1", "Only a moderator")
		assert.Empty(t, fixture.FilterTurns(harness.IsImplementationTurn), "turns that edit")
	})
}

func TestEditsAreReviewedAfterATimeout(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		w := newImplementationFixture(t, bottest.Options{Reply: func(ctx context.Context, _ bottest.Call) *bottest.Reply {
			<-ctx.Done()
			return &bottest.Reply{Files: harness.BuildPoolFiles("80")}
		}})
		implementation := w.startImplementation()
		time.Sleep(15 * time.Minute)
		implementation.ExpectMessage("ann edited files, but its turn failed", "did not finish within 15m")
		implementation.ExpectMessage("Committed on", "may be unfinished")
		implementation.ExpectAttachment("maxConnections = 80")
		implementation.ExpectMessage("The change passed")
		harness.AssertContains(t, w.GetLastPrompt("bob"), "was cut off")
	})
}
