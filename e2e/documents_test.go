package e2e

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/document"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/pdftest"
)

func TestOpeningCardListsReadAndSkippedFiles(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{topLevelTOML: "history_chars = 1000", engineTOML: "tools = false"}.startBot(t, p)
		rfc := "The start. " + strings.Repeat("Orders grow. ", 2000) + "The end."
		message := p.PostMessage("raj", fixture.Location, "See https://example.com/rfc and these.",
			chat.File{Name: "rfc.md", Content: rfc},
			chat.File{Name: "windows.txt", Content: "\xff\xfeW\x00i\x00d\x00e\x00"},
			chat.File{Name: "chart.png", Content: "\x89PNG\r\n\x1a\n\x00\x00"},
			chat.File{Name: "dump.sql", Content: strings.Repeat("x", 400_001)},
			chat.File{Name: "blank.txt", Content: " \n"})
		p.SubmitForm("mia", fixture.openShortcutForm(p, message, "Start roundtable"), "Shard orders?")
		fixture.ClickButton("mia", fixture.ExpectPrivateMessage("mia", "Not read: chart.png"), "Go on without it")
		expectedTexts := []string{"Material read: rfc.md and windows.txt", "chart.png (the image is truncated", "dump.sql (over the limit of 400 KB", "blank.txt (the file is empty)"}
		thread := fixture.ExpectThread(expectedTexts...)
		thread.ExpectMessage("Over to you")
		for _, request := range fixture.model.Requests() {
			harness.AssertContains(t, request.Prompt, rfc, "> Wide")
			harness.AssertNotContains(t, request.Prompt, "\x89PNG", "xxx")
		}
		thread.SendCommand("mia", "close")
		fixture.ExpectEdit(thread.Location.Thread, append(expectedTexts, "Closed")...)
	})
}

func TestAFileAttachedToTheCommandIsRead(t *testing.T) {
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		fixture := botOptions{}.startBot(t, p)
		p.SendCommandWithFile("mia", fixture.Location, "chat Is this log worrying?", chat.File{Name: "app.log", Content: "deadlock detected"})
		fixture.ExpectThread("Chat", "Material read: app.log").ExpectMessage("ann gives an answer")
		harness.AssertContains(t, fixture.GetLastPrompt("ann"), "Material, app.log:\n> deadlock detected")
	})
}

func TestTheSourceThreadIsReadOnRequest(t *testing.T) {
	t.Parallel()
	slack := newSlack(t)
	fixture := botOptions{participants: []string{"ann"}}.startBot(t, slack)
	source := fixture.WithLocation(chat.Location{Channel: "general", Thread: slack.PostMessage("raj", fixture.Location, "Checkout timed out.").ID})
	slack.PostMessage("zoe", source.Location, "It was the nightly report.")
	fixture.SendAndExpectPrivate("mia", "start --thread What now?", "inside that thread")

	source.SendCommand("mia", "start What now?")
	fixture.ExpectThread("Roundtable").ExpectMessage("Over to you")
	harness.AssertNotContains(t, fixture.GetLastPrompt("ann"), "nightly report")
	source.SendCommand("mia", "start --thread What now?")
	fixture.ExpectThread("Material read: the source thread").ExpectMessage("Over to you")
	harness.AssertContains(t, fixture.GetLastPrompt("ann"), "raj: Checkout timed out.", "zoe: It was the nightly report.")
}

func TestInaccessibleDiscordSourceThreadIsListedAsNotRead(t *testing.T) {
	t.Parallel()
	discord := newDiscord(t)
	fixture := botOptions{participants: []string{"ann"}}.startBot(t, discord)
	source := fixture.WithLocation(discord.CreateThread("general"))
	discord.PostMessage("zoe", source.Location, "It was the nightly report.")
	source.SendCommand("mia", "start --thread What now?")
	source.ClickButton("mia", source.ExpectPrivateMessage("mia", "Not read: the source thread", "attach the text as a file"), "Go on without it")
	fixture.ExpectThread("Not read: the source thread").ExpectMessage("Over to you")
}

func TestRunReadsAnyLocalTextFile(t *testing.T) {
	t.Parallel()
	fixture := botOptions{participants: twoParticipants, engineTOML: "tools = false"}.newFixture(t)
	fixture.home.WriteFile("drafts/rfc.md", "Split orders by customer.")
	fixture.home.WriteFile("logo.png", "\x89PNG\x00")
	fixture.home.WriteFile("big.txt", strings.Repeat("x", 400_001))
	for path, expectedError := range map[string]string{"logo.png": "not text", "big.txt": "over the limit", "gone.md": "no such file", "drafts": "is a directory"} {
		assertExit(t, fixture.home.RunBinary("run", "--file", path, "Shard?"), 2, path, expectedError)
	}
	assert.Empty(t, fixture.model.Requests(), "model calls")
	harness.AssertContains(t, requireSuccess(t, fixture.home.RunBinary("run", "--file", "drafts/rfc.md", "Shard?")), "Material read: rfc.md")
	harness.AssertContains(t, fixture.GetPrompt(t, "bob", 1), "Split orders by customer.")
}

func TestRecordCitesPageOfAttachedPDF(t *testing.T) {
	pdf := pdftest.BuildPDF("BT /F 10 Tf 50 700 Td (We propose sharding.) Tj ET", "BT /F 10 Tf 50 700 Td (Orders double) Tj 0 -14 Td (each year.) Tj ET")
	// Compile the PDF engine into the bots' cache first: on a loaded machine that takes longer than the wait for a message.
	converter := document.NewConverter(document.Options{CacheDirectory: filepath.Join(pdftest.GetCacheDirectory(), "roundtable", "pdf-engine")})
	_, err := converter.Convert(t.Context(), "rfc.pdf", pdf)
	converter.Close()
	require.NoError(t, err)
	runOnBothPlatforms(t, func(t *testing.T, p fakePlatform) {
		options := botOptions{participants: twoParticipants, replyText: func(_ context.Context, turn harness.Turn) string {
			if turn.Round == 1 {
				return "It grows.\n\nPOSITION: Shard.\nCLAIM 1: Orders grow fast, see rfc.pdf:2 \"Orders double each year\"."
			}
			return ""
		}}
		options.env = []string{"XDG_CACHE_HOME=" + pdftest.GetCacheDirectory()}
		fixture := options.startBot(t, p)
		p.SendCommandWithFile("mia", fixture.Location, "start Is the attached RFC sound?", chat.File{Name: "rfc.pdf", Content: string(pdf)})
		thread := fixture.ExpectThread("Material read: rfc.pdf")
		thread.ExpectMessage("Over to you")
		for range 2 {
			thread.SendAndExpect("mia", "next", "Over to you")
		}
		p.SendCommandWithFile("raj", thread.Location, "attach", chat.File{Name: "app.log", Content: "deadlock detected"})
		thread.ExpectMessage("raj added app.log")
		thread.SendAndExpect("mia", "next", "Over to you")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 3), "[Page 2]")
		harness.AssertNotContains(t, fixture.GetPrompt(t, "bob", 3), "deadlock")
		harness.AssertContains(t, fixture.GetPrompt(t, "bob", 4), "Material, app.log, added by raj:\n> deadlock detected")

		thread.SendCommand("mia", "close")
		harness.AssertContains(t, thread.ExpectFullRecord("mia"), "rfc.pdf, page 2", "app.log (added by raj)")
	})
}
