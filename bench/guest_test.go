package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"roundtable/bench/kit"
	"roundtable/internal/testutil/harness"
	"roundtable/rt"
)

const operatorToken = "the-token-of-the-operator"

// guestReply has about the length that the prompt requests.
var guestReply = strings.Repeat("Orders grow by a third each year, and one primary takes every write.\n\n", 30) + "POSITION: Shard by customer."

// guestServer is a running bot whose only participants are guests.
type guestServer struct {
	*harness.Server
	b      *testing.B
	client *http.Client
}

type guestResponse struct {
	ID, Code     string
	Token        string `json:"agent_token"`
	TurnID       int    `json:"turn_id"`
	WorkComplete bool   `json:"work_complete"`
}

func newGuestServer(b *testing.B, database string) *guestServer {
	home := harness.NewHome(b, `listen = "127.0.0.1:0"`)
	home.Env = []string{"ROUNDTABLE_DATABASE=" + database, "ROUNDTABLE_API_TOKEN=" + operatorToken}
	return &guestServer{home.StartServer(), b, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
}

// callAPI sends a POST with body, or a GET if body is empty.
func (h *guestServer) callAPI(token, path, body string) (response guestResponse) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequest(method, h.URL+"/api/"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	httpResponse, err := h.client.Do(request)
	if err != nil {
		h.b.Error(err)
		return guestResponse{WorkComplete: true}
	}
	defer httpResponse.Body.Close()
	if data, _ := io.ReadAll(httpResponse.Body); httpResponse.StatusCode != http.StatusOK || json.Unmarshal(data, &response) != nil {
		h.b.Errorf("%s: %s", path, data)
		return guestResponse{WorkComplete: true}
	}
	return response
}

// startRoundtable starts a sequential roundtable with guestCount guests, and returns a command function and their tokens.
func (h *guestServer) startRoundtable(guestCount int) (sendCommand func(string), tokens []string) {
	roundtable := "roundtables/" + h.callAPI(operatorToken, "roundtables", `{"topic":"Shard?","participants":[],"mode":"sequential"}`).ID
	for i := range guestCount {
		code := h.callAPI(operatorToken, roundtable+"/invites", "{}").Code
		tokens = append(tokens, h.callAPI("", "agent/join", fmt.Sprintf(`{"code":%q,"name":"g%d"}`, code, i)).Token)
	}
	return func(text string) { h.callAPI(operatorToken, roundtable+"/commands", `{"text":"`+text+`"}`) }, tokens
}

// BenchmarkGuestGrant measures the latency from one guest's reply to the next guest's prompt in a sequential round of 12 guests,
// while the other 10 long-poll. The target is a p99 of 10 ms.
func BenchmarkGuestGrant(b *testing.B) {
	kit.RunOnEachDatabase(b, func(b *testing.B, engine kit.Driver) {
		h := newGuestServer(b, kit.NewDatabase(b, engine).Source)
		var latencies []float64
		for b.Loop() {
			sendCommand, tokens := h.startRoundtable(rt.MaxParticipants)
			grantedAt, repliedAt := make([]time.Time, len(tokens)), make([]time.Time, len(tokens))
			var repliesDone, guestsDone sync.WaitGroup
			for i, token := range tokens {
				repliesDone.Add(1)
				guestsDone.Go(func() {
					turn := h.callAPI(token, "agent/wait_turn?wait=55", "").TurnID
					grantedAt[i] = time.Now()
					time.Sleep(20 * time.Millisecond) // simulated model latency, during which the previous guest resumes polling
					repliedAt[i] = time.Now()
					h.callAPI(token, fmt.Sprint("agent/speak?turn_id=", turn), guestReply)
					repliesDone.Done()
					h.callAPI(token, "agent/wait_turn?wait=55", "")
				})
			}
			sendCommand("next")
			repliesDone.Wait()
			sendCommand("close")
			guestsDone.Wait()
			for i, grantTime := range grantedAt[1:] {
				latencies = append(latencies, toMilliseconds(grantTime.Sub(repliedAt[i])))
			}
		}
		reportPercentiles(b, "ms", latencies)
	})
}

// BenchmarkWaitingGuests has 2,000 guests long-poll 200 roundtables from one address. It reports the added resident memory
// (target 100 MiB), the total resident memory, and the bot's CPU time over 5 s.
func BenchmarkWaitingGuests(b *testing.B) {
	kit.RunOnEachDatabase(b, func(b *testing.B, engine kit.Driver) {
		for b.Loop() {
			db := kit.NewDatabase(b, engine)
			h := newGuestServer(b, db.Source)
			getUsage := func() kit.Usage { return kit.ReadUsage(b, h.Process) }
			var commands []func(string)
			var tokens []string
			for range 200 {
				sendCommand, guestTokens := h.startRoundtable(10)
				commands, tokens = append(commands, sendCommand), append(tokens, guestTokens...)
			}
			before := getUsage().ResidentMiB
			var guestsDone sync.WaitGroup
			for _, token := range tokens {
				guestsDone.Go(func() {
					for done := false; !done; {
						done = h.callAPI(token, "agent/wait_turn?wait=55", "").WorkComplete
					}
				})
			}
			// All guests are connected once the bot has used no CPU for 1 s.
			for last := time.Duration(-1); last != getUsage().CPU; time.Sleep(time.Second) {
				last = getUsage().CPU
			}

			cpu, statement := getUsage().CPU, db.GetLastActivity()
			time.Sleep(5 * time.Second)
			b.ReportMetric(toMilliseconds(getUsage().CPU-cpu), "cpu-ms")
			b.ReportMetric(getUsage().ResidentMiB, "MiB-whole")
			b.ReportMetric(getUsage().ResidentMiB-before, "MiB-added")
			b.ReportMetric(0, "ns/op")
			if later := db.GetLastActivity(); later != statement {
				b.Errorf("the bot used the database while guests waited: %s", later)
			}
			for _, sendCommand := range commands {
				sendCommand("close")
			}
			guestsDone.Wait()
			h.Stop()
		}
	})
}
