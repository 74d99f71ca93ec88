package chaos

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"roundtable/internal/testutil/harness"
	"roundtable/rt"
	"roundtable/store"
)

func TestChaosLosesAndDuplicatesNothing(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		// roundtables is the count per platform.
		roundtables, kills, replicas := 4, 4, 1
		if *longRun {
			roundtables, kills = 200, 100
		}
		if store.IsPostgres(database) {
			replicas = 3
		}
		platforms := []platformFixture{newSlack(t, rateLimitMultiplier), newDiscord(t)}
		c := clusterConfig{database: database, platforms: platforms, replicaCount: replicas, engineConfig: "concurrency = 24", beforeReply: simulateLatency}.startCluster(t)

		var users sync.WaitGroup
		defer users.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var generators []*loadGenerator
		for _, v := range platforms {
			generators = append(generators, &loadGenerator{platformFixture: v, t: t, ctx: ctx})
		}
		m := &faultInjector{cluster: c, Rand: rand.New(rand.NewPCG(*seed, 0))}
		// Roundtables start in proportion to the kills, so that every kill interrupts work in progress.
		for n := 0; m.killCount < kills; m.injectFaults() {
			for ; n < roundtables*(m.killCount+1)/kills; n++ {
				for _, generator := range generators {
					index := n
					users.Go(func() { generator.runRoundtable(index) })
				}
			}
		}
		m.resumeSuspended()
		users.Wait()

		result := c.auditThreads()
		confirmed := 0
		for _, generator := range generators {
			confirmed += len(generator.confirmed)
			generator.auditCommands(result.logs)
		}
		t.Logf("seed %d, %d replicas, %d kills (%d with a post on its way), %d freezes, %d confirmed commands, %d model calls, %d turns given up",
			*seed, replicas, m.killCount, m.midPostCount, m.suspendCount, confirmed, len(c.model.Requests()), countEntries(result.logs, rt.EntryTurnFailed))
		t.Log(result)
	})
}

func countEntries(logs []rt.Log, kind rt.EntryKind) (n int) {
	for _, log := range logs {
		n += len(log.FilterByKind(kind))
	}
	return n
}

// simulateLatency delays a model call by up to 500 ms. It pads some replies so that they need several messages or a file.
func simulateLatency(ctx context.Context, turn harness.Turn) string {
	hash := fnv.New64()
	fmt.Fprint(hash, turn.System, turn.Prompt)
	rng := rand.New(rand.NewPCG(*seed, hash.Sum64()))
	select {
	case <-time.After(time.Duration(rng.IntN(500)) * time.Millisecond):
	case <-ctx.Done():
	}
	var suffix strings.Builder
	if turn.Round > 0 && len(turn.Claims) == 0 && rng.IntN(8) == 0 {
		for i := range []int{70, 70, 70, 1100}[rng.IntN(4)] {
			fmt.Fprintf(&suffix, "\n\nParagraph %d says a little more than the one before.", i)
		}
	}
	return suffix.String()
}

// faultInjector injects faults on a schedule determined by the seed.
type faultInjector struct {
	*cluster
	*rand.Rand
	killCount, midPostCount, suspendCount int
	// resume is non-nil while a replica is suspended, until resumeAt.
	resume   func()
	resumeAt time.Time
}

// injectFaults injects transient platform faults, then suspends a process, or kills and replaces one.
func (m *faultInjector) injectFaults() {
	if time.Now().After(m.resumeAt) {
		m.resumeSuspended()
	}
	for range 3 {
		time.Sleep(time.Duration(m.IntN(1500)) * time.Millisecond)
		switch v := m.platforms[m.IntN(len(m.platforms))]; m.IntN(8) {
		case 0, 1, 2:
			v.DropNextResponse()
		case 3:
			v.FailNextRequests(429)
		case 4:
			v.FailNextRequests(500, 503)
		case 5:
			v.DropSockets()
		}
	}
	v, processIndex, duringPost, shouldSuspend := m.platforms[m.killCount/2%len(m.platforms)], m.IntN(6), m.killCount%2 == 0, m.IntN(8) == 0
	target, release := m.processes[processIndex%len(m.processes)], func() {}
	// Random timing would rarely hit the interval between sending a post and recording it.
	if senders := m.listLeaders(v.senderJob()); duringPost && len(senders) > 0 {
		var postReceived <-chan struct{}
		postReceived, release = v.BlockNextPost()
		select {
		case <-postReceived:
			target = senders[0]
			m.midPostCount++
		case <-time.After(time.Second):
		}
	}
	if shouldSuspend && len(m.processes) == 3 {
		m.resume, m.resumeAt = m.suspendProcess(target), time.Now().Add(9*time.Second)
		m.suspendCount++
		release()
		return
	}
	m.killProcess(target)
	m.killCount++
	release()
	m.startProcess()
}

func (m *faultInjector) resumeSuspended() {
	if m.resume != nil {
		m.resume()
		m.resume = nil
	}
}
