package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"roundtable/internal/testutil/harness"
)

const htmlInjectionReply = `<script>document.title = "ran"</script>
<img src="https://elsewhere.invalid/a.png" onerror="document.title = 'ran'"><iframe src="https://elsewhere.invalid"></iframe>

![chart](https://elsewhere.invalid/b.png) [press me](javascript:document.title='ran') **bold** </div></article>

POSITION: <b>Shard</b> it.
CLAIM 1: <svg onload="document.title='ran'"> is safe.`

// endlessScript streams ten words per second for longer than any test timeout.
var endlessScript = fmt.Sprintf("[[replies]]\ndelay = \"10m\"\ntext = %q", strings.Repeat("and on ", 3000))

func TestPageRunsRoundtableFromTopicToRecord(t *testing.T) {
	t.Parallel()
	fixture := botOptions{
		tablesTOML: "[engines.slow]\nkind = \"script\"\nfile = \"slow.toml\"\n[[participants]]\nname = \"sam\"\nengine = \"slow\"\nstandby = true",
		replyText: func(_ context.Context, turn harness.Turn) string {
			switch {
			case turn.Name == "cy" && turn.Round == 1:
				return htmlInjectionReply
			case turn.Name == "ann" && turn.Round == 4:
				return "CHANGED: Sharding costs too much.\n\nPOSITION: Add a replica first."
			case turn.Name == "bob" && len(turn.Claims) > 0:
				return turn.BuildCheckReply(func(claim string) string {
					return map[bool]string{true: "REFUTE the log says otherwise", false: "SUPPORT it holds"}[strings.Contains(claim, "ann")]
				})
			}
			return ""
		},
	}.newFixture(t)
	fixture.home.WriteFile("slow.toml", endlessScript)
	b := openTab(t, fixture.home.StartServer())
	b.waitUntil(`location.search == "" && document.cookie == ""`)

	// A rejected form keeps its input.
	b.fillField("#topic", "Should we shard the orders database?")
	b.fillField("[type=number]", "99")
	b.clickElement("button", "Start the roundtable")
	b.expectText(".reason", "at most 20 rounds")
	b.checkLayout("start")
	b.fillField("[type=number]", "")
	b.clickElement("button", "Start the roundtable")
	b.expectText("h1", "Should we shard the orders database?")
	b.expectText(".moderator_prompt", "after round 2")

	b.expectText(".reply", `<script>document.title = "ran"</script>`)
	b.expectText(".reply strong", "bold")
	b.expectText(".charts", "<b>Shard</b> it.")
	b.expectNoElement(`main :is(script, img, iframe, [onload], [onerror], [href^="javascript"])`)
	b.waitUntil(`document.title != "ran"`)
	row := findLastVisibleJS + `?.querySelectorAll(".cell").values().map(c => c.ariaLabel).toArray().join() == %s`
	b.waitUntil(row, ".grid tr", "A fact from ann", "author,refute,support")
	b.waitUntil(row, ".grid tr", "A fact from bob", "support,author,support")

	b.fillField(".composer textarea", "Focus on cost")
	b.clickElement(".composer button", "Steer")
	b.expectText(".moderator_prompt", "after round 4")
	b.waitUntil(`document.querySelectorAll(".moderator_prompt").length == 1 && document.querySelectorAll(".bars tr").length == 3`)
	b.expectText(".course li", "Round 4 · changed")
	b.expectText(".course li", "Rounds 1–4")
	b.sendCommand("stear at the cost")
	b.expectText(".refused", "Did you mean “steer”?")
	b.waitUntil(`document.querySelector(".composer textarea").value == "stear at the cost"`)
	b.clickElement(".refused button", "Send it as a comment")
	b.expectText(".comment", "stear at the cost")

	// A partial reply is streamed to the page.
	b.sendCommand("add sam")
	b.expectText(".notice", "seated sam")
	b.sendCommand("ask sam Anything to add?")
	partialText := b.expectText(".draft .prose", "and on")
	b.expectText(".draft .prose", partialText+" ")
	b.sendCommand("stop")
	b.expectNoElement(".draft")
	b.sendCommand("remove sam")
	b.expectText(".notice", "removed sam")

	// A chat forked from an early reply opens next to its parent, and adopting it posts its summary to the parent.
	b.waitUntil(findLastVisibleJS+`?.classList.toggle("chosen", true)`, ".reply", "bob speaks in round 1")
	b.clickElement(".chosen button", "Chat")
	b.fillField("dialog textarea", "What would a replica cost?")
	b.clickElement("dialog button", "Start a chat")
	b.expectText(".drawer .reply", "bob gives an answer")
	b.clickElement(".drawer summary", "a message by bob")
	b.expectText(".drawer .checkpoint", "bob speaks in round 1")
	b.expectText("#sidebar li li", "What would a replica cost?")
	b.checkLayout("drawer")
	b.clickElement(".drawer button", "Pin")
	b.waitUntil(`(([a, b]) => Math.abs(a.offsetWidth - b.offsetWidth) <= 1)(document.querySelectorAll(".pane"))`)
	b.clickElement(".drawer button", "Adopt")
	b.expectText(".pane:first-child .summary_received", "adopted the chat")
	b.checkLayout("pinned")
	b.runActions(chromedp.KeyEvent(kb.Escape))
	b.expectNoElement(".drawer")

	b.clickElement(".reply button", "Fork")
	b.fillField("dialog textarea", "Which shard key?")
	b.clickElement("dialog .primary", "")
	b.expectText(".drawer .moderator_prompt", "Over to you")
	b.sendCommand("adopt")
	b.expectText(".pane:first-child .summary_received", "adopted the roundtable")
	b.clickElement(".leave", "")
	b.expectNoElement(".drawer")

	// A block needs a reason, by form and by command.
	b.sendCommand("propose Shard orders by customer")
	b.expectText(".item_opened", "waits for mia")
	b.sendCommand("vote 1 block")
	b.expectText(".refused", "needs a reason")
	b.clickElement(".item_opened button", "Block")
	b.fillField("dialog textarea", "  ")
	b.clickElement("dialog button", "Block")
	b.expectText("dialog .reason", "needs a reason")
	b.expectNoElement(".item_closed")
	b.checkLayout("refused")
	b.fillField("dialog textarea", "No rollback plan")
	b.clickElement("dialog button", "Block")
	b.expectText(".item_closed.blocked", "mia · block: No rollback plan")

	b.clickElement("button", "Revise")
	b.fillField("dialog textarea", "Shard orders behind a flag")
	b.clickElement("dialog button", "Revise")
	b.expectText(".item_opened", "version 2")
	b.checkLayout("verdict")
	b.clickElement(".item_opened button", "Approve")
	b.expectText(".record", "Item 1, version 2: approved")
	b.waitUntil(`(r => r.top > 0 && r.top < innerHeight / 2)(document.querySelector(".record").getBoundingClientRect())`)
	file := b.fetchURL(b.waitUntil(findLastVisibleJS+"?.href", "a", "Export"))
	for _, expected := range []string{"attachment; filename=should-we-shard-the-orders-database.md", "# Decision record", "No rollback plan", "Which shard key?"} {
		if !strings.Contains(file, expected) {
			t.Errorf("the export lacks %q:\n%s", expected, file)
		}
	}
}

func TestWithNoEngineThePageOffersATourAndAGuestInvite(t *testing.T) {
	t.Parallel()
	b := openTab(t, harness.NewHome(t, `listen = "127.0.0.1:0"`).StartServer())
	b.expectText(".setup", "Add an engine")
	b.checkLayout("no-engine")
	b.clickElement("button", "Start the scripted tour")
	b.expectText(".draft", "is writing")
	b.expectText(".reply", "scripted, not a model")
	b.expectText(".item_opened", "waits for mia")
	b.checkLayout("vote")
	b.waitUntil(`(document.querySelector(".round_started").scrollIntoView(), true)`)
	b.checkLayout("tour")
	b.clickElement(".item_opened button", "Approve")
	b.expectText(".record", "Item 1: approved")
	b.expectText("#sidebar a", "Scripted")
	b.checkLayout("record")

	// The scripted participants are not available in other branches.
	b.sendCommand("fork What about a replica?")
	b.expectText(".refused", "Nobody is seated")
	b.sendCommand("start --with ann Something else?")
	b.expectText(".refused", "No participant is called ann")

	b.runActions(chromedp.EmulateViewport(390, 800))
	b.clickElement("button", "Analysis")
	b.expectText(".charts", "contested")
	b.checkLayout("analysis")
	b.clickElement("a", "New roundtable")
	if fieldsetText := b.expectText("fieldset", "guests"); strings.Contains(fieldsetText, "ann") {
		t.Errorf("the start form suggests the scripted panel: %s", fieldsetText)
	}
	b.fillField("#topic", "Who reviews the schema?")
	b.clickElement("button", "Start the roundtable")
	b.clickElement("button", "Invite a guest")
	b.expectText(".answer", "/api/agent/join")
	b.checkLayout("invite")
}
