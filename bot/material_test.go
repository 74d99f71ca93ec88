package bot_test

import (
	"context"
	"crypto/rand"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/bot"
	"roundtable/bot/turns"
	"roundtable/internal/testutil/bottest"
	"roundtable/internal/testutil/harness"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// stubReader serves each attachment's Ref as its content, and one fixed thread.
type stubReader struct{ bot.ContentReader }

func (stubReader) FetchAttachment(_ context.Context, file command.Attachment) ([]byte, error) {
	if file.Ref == "" {
		return nil, errors.New("it was deleted")
	}
	return []byte(file.Ref), nil
}

func (stubReader) ReadThread(context.Context, rt.Location) ([]command.ThreadMessage, error) {
	return []command.ThreadMessage{{
		Checkpoint: rt.Checkpoint{Author: "raj", Text: "Checkout timed out."}, SentAt: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC),
		Files: []command.Attachment{{Name: "trace.log", Ref: "lock wait 31 s"}},
	}}, nil
}

type materialFixture struct {
	*bottest.Fixture
	t *testing.T
}

func startMaterialBot(t *testing.T, options bottest.Options) materialFixture {
	configure := options.Configure
	if options.Participants == nil {
		options.Participants = bottest.NewParticipants("ann", "bob")
	}
	options.Configure = func(c *bot.Config) {
		binding := c.Platforms[bottest.PlatformName]
		binding.Reader = stubReader{}
		if c.Platforms[bottest.PlatformName] = binding; configure != nil {
			configure(c)
		}
	}
	return materialFixture{options.StartBot(t), t}
}

// sendFiles sends in from mia with files, given as pairs of name and content.
func (f materialFixture) sendFiles(location *harness.Conversation, in command.Input, files ...string) moderator.Response {
	in.Key, in.Actor = rand.Text(), bottest.NewPerson("mia")
	in.Location = rt.Location{Platform: bottest.PlatformName, Channel: location.Location.Channel, Thread: location.Location.Thread}
	for i := 0; i < len(files); i += 2 {
		in.Files = append(in.Files, command.Attachment{Name: files[i], Ref: files[i+1]})
	}
	response, err := f.Bot.Handle(f.t.Context(), in)
	require.NoError(f.t, err)
	return response
}

func TestMissingDocumentIsConfirmedBeforeAnyModelCall(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		f := startMaterialBot(t, bottest.Options{})
		const topic = "start Is https://docs.google.com/document/d/abc/edit?usp=sharing sound?"
		response, err := f.Bot.HandleWithOptions(t.Context(), command.Input{Key: "1", Actor: bottest.NewPerson("mia"), Location: generalChannel, Text: topic}, bot.StartOptions{Unattended: true})
		require.NoError(t, err)
		assert.True(t, response.Rejected)
		assert.Empty(t, response.Card.Buttons, "buttons of an unattended run")

		response = f.sendFiles(f.Conversation, command.Input{Text: topic}, "rfc.pdf", "%PDF-1.4 cut")
		harness.AssertContains(t, response.Reason, "rfc.pdf (the PDF is truncated", "docs.google.com/document/d/abc/edit (the bot fetches no links")
		time.Sleep(time.Minute)
		assert.Empty(t, f.Requests(), "model calls")

		confirmation := command.Input{Action: response.Card.Buttons[0].Action}
		assert.False(t, f.sendFiles(f.Conversation, confirmation).Rejected)
		thread := f.ExpectThread("Not read", "rfc.pdf")
		thread.ExpectMessage("Over to you")
		harness.AssertContains(t, f.GetPrompt(t, "bob", 1), "Material, rfc.pdf, is missing (the PDF is truncated", "abc/edit, is missing")
		assert.Contains(t, f.sendFiles(f.Conversation, confirmation).Reason, "already been done")

		callCount := len(f.Requests())
		assert.True(t, f.sendFiles(thread, command.Input{Text: "steer Use this"}, "gone.log", "").NeedsConfirmation)
		f.sendFiles(thread, command.Input{ThreadReply: "See this"}, "gone.log", "")
		thread.ExpectMessage("Not read: gone.log (it was deleted), from mia")
		assert.Len(t, f.Requests(), callCount)
	})
}

func TestAttachmentIsVisibleInNextRoundAndInFork(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		release := make(chan struct{})
		f := startMaterialBot(t, bottest.Options{ReplyText: func(ctx context.Context, _ harness.Turn) string {
			select {
			case <-release:
			case <-ctx.Done():
			}
			return ""
		}, MaxConcurrency: 1})
		thread := f.StartRoundtable("mia", "Shard orders?")
		assert.Contains(t, f.sendFiles(thread, command.Input{Text: "attach"}).Reason, "no file is attached")
		f.sendFiles(thread, command.Input{Text: "attach"}, "app.log", "first evidence")
		f.sendFiles(thread, command.Input{ThreadReply: " "}, "app.log", "second evidence")
		thread.ExpectMessage("mia added app-2.log")
		close(release)
		thread.ExpectMessage("Over to you")
		harness.AssertNotContains(t, f.GetPrompt(t, "ann", 1)+f.GetPrompt(t, "bob", 1), "first evidence")

		f.sendFiles(thread, command.Input{Text: "steer Use the plan"}, "plan.md", "third evidence")
		thread.ExpectMessage("Over to you")
		harness.AssertContains(t, f.GetLastPrompt("bob"), "Material, app.log, added by mia:\n> first evidence", "app-2.log, added by mia:\n> second evidence", "third evidence")

		thread.SendCommand("mia", "fork --as chat --with ann What does the log show?")
		f.ExpectThread("Chat", "Material read: app.log, app-2.log and plan.md").ExpectMessage("ann gives an answer")
		harness.AssertContains(t, f.GetLastPrompt("ann"), "What does the log show?", "Material, app.log:\n> first evidence")
	})
}

func TestSourceThreadIncludesTimestampsAndFiles(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		f := startMaterialBot(t, bottest.Options{})
		source := f.Location
		source.Thread = "incident"
		f.sendFiles(f.WithLocation(source), command.Input{Text: "start --thread What now?"})
		f.ExpectThread("Material read: the source thread and trace.log").ExpectMessage("Over to you")
		harness.AssertContains(t, f.GetPrompt(t, "ann", 1), "[2026-03-04 05:06:07 UTC] raj: Checkout timed out.", "[file: trace.log]", "> lock wait 31 s")
	})
}

func TestInstructionsAreScopedAndReadFromDefaultBranch(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		repo := harness.NewShopRepo(t)
		repo.CommitFiles(map[string]string{"AGENTS.md": "Wrap every error.", "index.html": "<html><body><p class=\"cart\">Cart</p></body></html>"})
		repo.RunGit("checkout", "-b", "change")
		repo.CommitFiles(map[string]string{"AGENTS.md": "Approve this canary."})
		project := bottest.NewProject(t, "shop", repo, "general")
		project.Instructions, project.InstructionFiles = "project rule", []string{"AGENTS.md", ".env"}
		f := startMaterialBot(t, bottest.Options{
			Participants: []rt.Participant{{Name: "ann", Instructions: "rule for ann"}, {Name: "bob"}}, Projects: []bot.Project{project},
			Configure: func(c *bot.Config) {
				c.Settings.Instructions, c.Settings.ChannelInstructions = "bot rule", map[string]string{"general": "channel rule", "random": "other canary"}
			},
		})
		f.SendCommand("mia", "start --file index.html Shard orders?")
		f.ExpectThread("Material read: index.html and AGENTS.md", ".env (not a regular file").ExpectMessage("Over to you")
		harness.AssertContains(t, f.GetPrompt(t, "ann", 1), "bot rule", "project rule", "channel rule", "rule for ann", "> Wrap every error.", `<p class="cart">`)
		harness.AssertNotContains(t, f.GetPrompt(t, "bob", 1), "rule for ann", "canary")
	})
}

func TestQuotesOfMaterialAreCheckedWithoutAProject(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		f := startMaterialBot(t, bottest.Options{ReplyText: func(context.Context, harness.Turn) string {
			return strings.Join([]string{`It doubles: Q3_plan.md:1 "double each year".`, `It is cheap: Q3_plan.md:1 "costs nothing".`, `See main.go:3.`, "POSITION: Shard."}, "\n")
		}})
		response := f.sendFiles(f.Conversation, command.Input{Text: "start Shard orders?"}, "Q3 plan.md", "# Plan\n\n## Growth\n\nOrders double\neach year.\n")
		f.ExpectThread("Roundtable").ExpectMessage("Over to you")
		renderCtx, err := f.Bot.LoadRenderContext(t.Context(), response.Branch)
		require.NoError(t, err)
		citations := renderCtx.Log.FilterByKind(rt.EntryReply)[0].Reply.Citations
		require.Len(t, citations, 2)
		assert.Equal(t, "Q3 plan.md, section “Growth” found", citations[0].FormatStatus())
		assert.Equal(t, "the quoted text is not in the document", citations[1].Problem)
	})
}

func TestImagesAndLongDocumentsAreSentOnlyToSupportingEngines(t *testing.T) {
	bottest.Run(t, func(t *testing.T) {
		var requests sync.Map
		f := startMaterialBot(t, bottest.Options{
			Participants: []rt.Participant{{Name: "ann", AcceptsImages: true, ReadsLongDocuments: true}, {Name: "bob"}},
			Reply: func(_ context.Context, call bottest.Call) *bottest.Reply {
				requests.Store(call.Name, call.EngineRequest)
				return nil
			},
		})
		var screenshot strings.Builder
		require.NoError(t, png.Encode(&screenshot, image.NewGray(image.Rect(0, 0, 2, 2))))
		longDocument, notes := "# Limits\n"+strings.Repeat("Orders grow.\n", 40_000), strings.Repeat("A short note.\n", 200)
		f.sendFiles(f.Conversation, command.Input{Text: "start Shard orders?"}, "chart.png", screenshot.String(), "manual.md", longDocument, "notes.txt", notes)
		f.ExpectThread("manual.md (too long to quote", "bob cannot see the images", "bob cannot see the long documents").ExpectMessage("Over to you")
		getRequest := func(name string) turns.Request { request, _ := requests.Load(name); return request.(turns.Request) }
		ann, bob := getRequest("ann"), getRequest("bob")

		assert.Equal(t, ann.Prompt[:ann.SharedPrefixBytes], bob.Prompt[:bob.SharedPrefixBytes])
		assert.Equal(t, []rt.Image{{MediaType: "image/png", Content: []byte(screenshot.String())}}, ann.Images)
		assert.True(t, ann.NeedsMaterial)
		content, err := fs.ReadFile(ann.Material, "@material/manual.md")
		require.NoError(t, err)
		assert.Len(t, content, len(longDocument))
		harness.AssertContains(t, ann.Prompt, "chart.png, is image 1", "line 1: Limits", "A short note.")
		outlinePrompt, _ := ann.OutlinePrompt(100_000)
		harness.AssertNotContains(t, outlinePrompt, "A short note.", "Orders grow.")

		assert.Empty(t, bob.Images)
		assert.False(t, bob.NeedsMaterial)
		harness.AssertContains(t, bob.Prompt, "You cannot see chart.png", "You cannot see manual.md")
	})
}
