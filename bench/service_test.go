package bench

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
	"roundtable/internal/testutil/slackfake"
)

// rateLimitMultiplier raises the platforms' rate limits, so that posting is not throttled and is included in the measurement.
const rateLimitMultiplier = 1000

func newFakeSlack(b *testing.B) chat.Platform {
	return slackfake.New(b, slackfake.Options{RateLimitMultiplier: rateLimitMultiplier})
}

// service is a running bot with the participants p1, p2 and so on.
type service struct {
	b               *testing.B
	platform        chat.Platform
	calls           chan struct{}
	roundtableCount int
}

// newService starts a bot with one participant per element of delays, which is its model latency.
func newService(b *testing.B, platform chat.Platform, engine kit.Driver, delays ...time.Duration) *service {
	s := &service{b: b, platform: platform, calls: make(chan struct{}, len(delays))}
	var names []string
	for i := range delays {
		names = append(names, fmt.Sprint("p", i+1))
	}
	model := modelfake.New(b, func(ctx context.Context, r modelfake.Request) modelfake.Reply {
		turn := harness.ParseTurn(r)
		time.Sleep(delays[slices.Index(names, turn.Name)])
		select {
		case s.calls <- struct{}{}:
		case <-ctx.Done():
		}
		return modelfake.Reply{Text: turn.BuildDefaultReply()}
	})
	home := harness.NewHome(b, "listen = \"127.0.0.1:0\"\n"+harness.BuildParticipantConfig(model.URL(), names...)+platform.Config())
	home.Env = append(platform.Env(), "ROUNDTABLE_DATABASE="+kit.NewDatabase(b, engine).Source, fmt.Sprint("ROUNDTABLE_CONCURRENCY=", len(delays)))
	home.StartServer()
	platform.WaitForBot()
	return s
}

// startRoundtable starts a roundtable as a new user in a new channel, to avoid per-user and per-channel limits. It returns when
// the bot has acknowledged the command.
func (s *service) startRoundtable(mode string) (moderator string, channel *harness.Conversation) {
	s.roundtableCount++
	moderator, channel = fmt.Sprint("mia", s.roundtableCount), harness.NewConversation(s.b, s.platform, fmt.Sprint("team", s.roundtableCount))
	channel.SendCommand(moderator, "start --mode "+mode+" Should we shard the orders database?")
	return moderator, channel
}

// waitForRound waits until every participant has replied.
func (s *service) waitForRound() {
	for range cap(s.calls) {
		select {
		case <-s.calls:
		case <-time.After(harness.Timeout):
			s.b.Fatal("the model was not called")
		}
	}
}

// reportPercentiles reports the nearest-rank p50 and p99 of samples instead of ns/op.
func reportPercentiles(b *testing.B, unit string, samples []float64) {
	for _, p := range []int{50, 99} {
		b.ReportMetric(kit.Percentile(samples, p), fmt.Sprintf("p%d-%s", p, unit))
	}
	b.ReportMetric(0, "ns/op")
}

func toMilliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkAcknowledgeOnDiscord measures the acknowledgement latency of two write commands, start and steer. The target is a p99
// of 50 ms. bench/compare measures Slack.
func BenchmarkAcknowledgeOnDiscord(b *testing.B) {
	kit.RunOnEachDatabase(b, func(b *testing.B, engine kit.Driver) {
		s := newService(b, discordfake.New(b, discordfake.Options{RateLimitMultiplier: rateLimitMultiplier}), engine, 0, 0, 0)
		var latencies []float64
		for b.Loop() {
			sentAt := time.Now()
			moderator, channel := s.startRoundtable("deliberative")
			latencies = append(latencies, toMilliseconds(time.Since(sentAt)))
			thread := channel.ExpectThread("Roundtable")
			s.waitForRound()

			// The round's replies are still being saved and posted.
			sentAt = time.Now()
			thread.SendCommand(moderator, "steer Focus on cost")
			latencies = append(latencies, toMilliseconds(time.Since(sentAt)))
			s.waitForRound()
			thread.ExpectMessage("Over to you", "round 3")
		}
		reportPercentiles(b, "ms", latencies)
	})
}

// BenchmarkDeliberativeRound measures a round of five participants, from the command to the moderator prompt, as a percentage
// above the slowest participant's latency. The target is 5%.
func BenchmarkDeliberativeRound(b *testing.B) {
	const slowest = time.Second
	kit.RunOnEachDatabase(b, func(b *testing.B, engine kit.Driver) {
		s := newService(b, newFakeSlack(b), engine, slowest/5, slowest/2, slowest*3/4, slowest*9/10, slowest)
		var excess []float64
		for b.Loop() {
			sentAt := time.Now()
			_, channel := s.startRoundtable("deliberative")
			channel.ExpectThread("Roundtable").ExpectMessage("Over to you")
			excess = append(excess, 100*(time.Since(sentAt)-slowest).Seconds()/slowest.Seconds())
			s.waitForRound()
		}
		reportPercentiles(b, "%over", excess)
	})
}
