package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"roundtable/internal/testutil/harness"
	"roundtable/internal/testutil/modelfake"
)

const pageToken = "the-benchmark-token"

// fetchURL sends a POST with body as JSON to address, or a GET if body is empty.
func fetchURL(b *testing.B, client *http.Client, address, body string) string {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequestWithContext(b.Context(), method, address, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + pageToken}, "Content-Type": {"application/json"}}
	response, err := client.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		b.Fatalf("%s: %d %s %v", address, response.StatusCode, text, err)
	}
	return string(text)
}

func startPageServer(home *harness.Home) (*harness.Server, *http.Client) {
	home.Env = []string{"ROUNDTABLE_API_TOKEN=" + pageToken}
	jar, _ := cookiejar.New(nil)
	return home.StartServer(), &http.Client{Jar: jar}
}

// BenchmarkPage times the whole page of a closed roundtable of 20 rounds, in each of
// which three participants wrote 2.5 KB and made two claims. The target is 50 ms.
func BenchmarkPage(b *testing.B) {
	paragraph := strings.Repeat("The **monthly report** scans `orders`, so a replica takes that load off the primary. ", 5) + "\n\n"
	model := modelfake.New(b, func(_ context.Context, r modelfake.Request) modelfake.Reply {
		turn := harness.ParseTurn(r)
		return modelfake.Reply{Text: strings.Repeat(paragraph, 6) + fmt.Sprintf(
			"POSITION: View %[1]d.\nCLAIM 1: Report %[1]d of %[2]s is slow.\nCLAIM 2: Index %[1]d of %[2]s is unused.", turn.Round, turn.Name)}
	})
	bot, client := startPageServer(harness.NewHome(b, "listen = \"127.0.0.1:0\"\n"+harness.BuildParticipantConfig(model.URL(), "ann", "bob", "cy")))
	var roundtable struct {
		ID, State string
		Rounds    []struct{}
	}
	loadReport := func(path, body string) {
		if err := json.Unmarshal([]byte(fetchURL(b, client, bot.URL+"/api/roundtables"+path, body)), &roundtable); err != nil {
			b.Fatal(err)
		}
	}
	loadReport("", `{"topic": "Should we shard the orders database?", "mode": "deliberative"}`)
	for len(roundtable.Rounds) < 20 || roundtable.State != "waiting" {
		if loadReport("/"+roundtable.ID, ""); roundtable.State == "waiting" && len(roundtable.Rounds) < 20 {
			fetchURL(b, client, bot.URL+"/api/roundtables/"+roundtable.ID+"/commands", `{"text": "next"}`)
		}
	}
	fetchURL(b, client, bot.URL+"/api/roundtables/"+roundtable.ID+"/commands", `{"text": "close"}`)
	page := fetchURL(b, client, bot.URL+"/b/"+roundtable.ID+"?token="+pageToken, "")
	if replies := strings.Count(page, `class="reply`); replies != 60 {
		b.Fatalf("the page has %d replies", replies)
	}
	var latencies []float64
	for b.Loop() {
		sentAt := time.Now()
		fetchURL(b, client, bot.URL+"/b/"+roundtable.ID, "")
		latencies = append(latencies, toMilliseconds(time.Since(sentAt)))
	}
	reportPercentiles(b, "ms", latencies)
	b.ReportMetric(float64(len(page))/1024, "KiB")
}

// BenchmarkReady measures a first start, from process launch to /readyz, including database creation. The target is 200 ms.
func BenchmarkReady(b *testing.B) {
	harness.BuildBinary(b)
	var latencies []float64
	for b.Loop() {
		home := harness.NewHome(b, `listen = "127.0.0.1:0"`)
		launchedAt := time.Now()
		bot, client := startPageServer(home)
		fetchURL(b, client, bot.URL+"/readyz", "")
		latencies = append(latencies, toMilliseconds(time.Since(launchedAt)))
		bot.Stop()
	}
	reportPercentiles(b, "ms", latencies)
}

var residentSizePattern = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)

// BenchmarkIdleMemory reads the resident size of a bot that has served its first page. The target is 64 MiB.
func BenchmarkIdleMemory(b *testing.B) {
	var sizes []float64
	for b.Loop() {
		bot, client := startPageServer(harness.NewHome(b, `listen = "127.0.0.1:0"`))
		fetchURL(b, client, bot.URL+"/?token="+pageToken, "")
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", bot.Process.Pid))
		if err != nil {
			b.Skip("this needs Linux's /proc: ", err)
		}
		kib, _ := strconv.ParseFloat(string(residentSizePattern.FindSubmatch(status)[1]), 64)
		sizes = append(sizes, kib/1024)
		bot.Stop()
	}
	reportPercentiles(b, "MiB", sizes)
}
