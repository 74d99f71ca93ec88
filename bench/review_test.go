package bench

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

// BenchmarkReview measures the time from sending `review` to the first model call, for a pull request that changes 50 of 20,000
// files. Each iteration starts a new bot with no mirror or snapshot. The target is 3 s. With -short or -benchtime 1x the
// repository has only a few files.
func BenchmarkReview(b *testing.B) {
	var checkout string
	if testing.Short() || flag.Lookup("test.benchtime").Value.String() == "1x" {
		checkout = harness.NewRepo(b, map[string]string{"main.go": "package main\n"}).Dir
	} else {
		checkout = createCheckout(b)
	}
	createPullRequest(b, checkout)

	var latencies []float64
	for b.Loop() {
		slack := newFakeSlack(b)
		model := modelfake.New(b, func(context.Context, modelfake.Request) modelfake.Reply {
			return modelfake.Reply{Text: "VERDICT: pass"}
		})
		home := harness.NewHome(b, fmt.Sprintf("listen = \"127.0.0.1:0\"\nprojects.shop = {path = %q, channels = [%q]}\n%s%s",
			checkout, slack.ChannelID("general"), harness.BuildParticipantConfig(model.URL(), "ann", "bob"), slack.Config()))
		home.Env = slack.Env()
		bot := home.StartServer()
		slack.WaitForBot()
		channel := harness.NewConversation(b, slack, "general")

		sentAt := time.Now()
		channel.SendCommand("mia", "review #12")
		channel.ExpectThread("Review", "50 files").ExpectMessage("Review of #12: pass")
		latencies = append(latencies, toMilliseconds(model.Requests()[0].ReceivedAt.Sub(sentAt)))
		bot.Stop()
	}
	reportPercentiles(b, "ms", latencies)
}
