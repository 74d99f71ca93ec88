package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	"roundtable/internal/testutil/pgtest"
	"roundtable/rt"
)

var (
	defaultScopes = []SearchScope{{Name: "here"}}
	searchEpoch   = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
)

// searchFixture timestamps each record one minute after the previous one.
type searchFixture struct {
	testing.TB
	db          *DB
	recordCount int
}

func forEachSearchDatabase[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, test func(T, *searchFixture)) {
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t T) {
			source := filepath.Join(t.TempDir(), "search.db")
			if name == "postgres" {
				source = pgtest.CreateDatabase(t)
			}
			db, err := Open(t.Context(), source)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = db.Close() })
			test(t, &searchFixture{TB: t, db: db})
		})
	}
}

func (r *searchFixture) runTransaction(work func(*session)) {
	r.Helper()
	if err := r.db.runTransaction(r.Context(), func(s *session) error { work(s); return nil }); err != nil {
		r.Fatal(err)
	}
}

func (r *searchFixture) newRecord(id, title string, decisions ...string) rt.SearchResult {
	r.recordCount++
	return rt.SearchResult{ID: rt.BranchID(id), IndexedAt: searchEpoch.Add(time.Duration(r.recordCount) * time.Minute), Title: title, Decisions: decisions}
}

func (r *searchFixture) indexRecord(scope string, p rt.SearchResult, text string) {
	r.Helper()
	r.runTransaction(func(s *session) { s.indexRecord(scope, p, text) })
}

func (r *searchFixture) addRecord(id, title, text string) {
	r.Helper()
	r.indexRecord("here", r.newRecord(id, title, "approved: "+title), text)
}

func (r *searchFixture) joinIDs(found []rt.SearchResult, err error) string {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	var ids []string
	for _, p := range found {
		ids = append(ids, string(p.ID))
	}
	return strings.Join(ids, " ")
}

func (r *searchFixture) assertFound(scopes []SearchScope, text, expected string) {
	r.Helper()
	if actual := r.joinIDs(r.db.SearchRecords(r.Context(), scopes, text, 3)); actual != expected {
		r.Errorf("Search(%v, %.60q) = %q, expected %q", scopes, text, actual, expected)
	}
}

func (r *searchFixture) assertRelated(topic, expected string) {
	r.Helper()
	if actual := r.joinIDs(r.db.FindRelatedDecisions(r.Context(), defaultScopes, topic, 3)); actual != expected {
		r.Errorf("Related(%.60q) = %q, expected %q", topic, actual, expected)
	}
}

func TestSearchMatchesInflectedWords(t *testing.T) {
	forEachSearchDatabase(t, func(_ *testing.T, r *searchFixture) {
		r.addRecord("en", "Sharding orders", "The migration is risky.")
		r.addRecord("ko", "주문 데이터베이스를 샤딩해야 할까요?", "큐는 Kafka로 옮긴다")
		r.addRecord("nfd", norm.NFD.String("배포를 금요일에 중단"), "테스트 케이스")
		r.addRecord("ja", "サーバーを分割する", "")
		for text, expected := range map[string]string{
			"shard": "en", "SHARDS": "en", "migrate": "en", "shard zebra": "en", `"shard"'; -- \ %` + "\x00\xff": "en",
			"샤딩": "ko", "데이터베이스의": "ko", "큐": "ko", "큐가": "ko", "kafka": "ko", norm.NFD.String("주문을"): "ko",
			"배포": "nfd", "금요일": "nfd", "分割": "ja",
			"": "", "should we do the": "", "?! … %": "", "우리는 어떻게 할까요": "", "zebra": "",
		} {
			r.assertFound(defaultScopes, text, expected)
		}
	})
}

func TestSearchSortsByScoreThenRecency(t *testing.T) {
	forEachSearchDatabase(t, func(_ *testing.T, r *searchFixture) {
		oldestRecord := r.newRecord("early", "Backups")
		r.addRecord("title", "Cache prices", "")
		r.addRecord("both", "Checkout", "cache sessions")
		r.addRecord("text", "Logins", "cache")
		r.indexRecord("here", oldestRecord, "cache")
		r.assertFound(defaultScopes, "cache", "title text both")
		r.assertFound(defaultScopes, "session cache", "both title text")
	})
}

func TestSearchIsRestrictedToScopes(t *testing.T) {
	forEachSearchDatabase(t, func(_ *testing.T, r *searchFixture) {
		for _, scope := range []SearchScope{{"a", ""}, {"a", "shop"}, {"b", "shop"}, {"b", "secret"}} {
			p := r.newRecord(scope.Name+scope.Project, "Shard orders", "approved: yes")
			p.Project, p.IndexedAt = scope.Project, searchEpoch // records with equal timestamps must all be indexed
			r.indexRecord(scope.Name, p, "")
		}
		r.assertFound([]SearchScope{{"a", ""}}, "shard", "ashop a")
		r.assertFound([]SearchScope{{"a", ""}, {"a", "shop"}, {"b", "shop"}}, "shard", "bshop ashop a")
		r.assertFound([]SearchScope{{"a", "secret"}, {"", ""}, {"%", ""}}, "shard", "")
		r.assertFound(nil, "shard", "")
		r.assertRelated("Shard orders", "")
	})
}

func TestReindexingReplacesPreviousRecord(t *testing.T) {
	forEachSearchDatabase(t, func(t *testing.T, r *searchFixture) {
		r.addRecord("one", "Shard orders", "vitess")
		later := r.newRecord("one", "Shard orders", "rejected: Citus")
		later.Location, later.Project = rt.Location{Platform: "slack", Channel: "C1", Thread: "1.2"}, "shop"
		r.indexRecord("here", later, "")
		r.assertFound(defaultScopes, "vitess", "")
		if actual, err := r.db.SearchRecords(t.Context(), defaultScopes, "shard", 5); err != nil || !reflect.DeepEqual(actual, []rt.SearchResult{later}) {
			t.Errorf("unexpected search result %+v, error %v", actual, err)
		}
		if n := queryRow[int](r.db.newReadSession(t.Context()), `SELECT COUNT(*) FROM postings`); n != 4 {
			t.Errorf("%d postings are left, expected those of 4 words", n)
		}
	})
}

func TestSearchAcceptsLargeRecordsAndQueries(t *testing.T) {
	forEachSearchDatabase(t, func(t *testing.T, r *searchFixture) {
		var text strings.Builder
		for i := range 4000 {
			fmt.Fprintf(&text, "w%d ", i)
		}
		blob := strings.Repeat("f0", 5000)
		r.addRecord("big", "Shard orders", blob+" vitess "+text.String())
		r.addRecord("empty", "?", "")
		for _, query := range []string{"vitess", blob, text.String()} {
			r.assertFound(defaultScopes, query, "big")
		}
		if n := queryRow[int](r.db.newReadSession(t.Context()), `SELECT COUNT(*) FROM postings`); n > maxRecordTerms+1 {
			t.Errorf("%d postings", n)
		}
	})
}

func TestSearchCountsACommonWordInAnOldRecord(t *testing.T) {
	forEachSearchDatabase(t, func(t *testing.T, r *searchFixture) {
		r.addRecord("old", "First", "vitess database")
		r.addRecord("rival", "Second", "vitess")
		r.runTransaction(func(s *session) {
			for i := range 2 * minPostingsPerTerm {
				s.indexRecord("here", r.newRecord(fmt.Sprint(i), "Other"), "database")
			}
		})
		s := r.db.newReadSession(t.Context())
		found := s.loadRecords(s.findMatches(defaultScopes, "vitess database", searchLimits{minWeight: weightMentioned, maxProbes: 10}), 1)
		if s.err != nil || len(found) != 1 || found[0].record.ID != "old" {
			t.Errorf("unexpected search result %+v, error %v", found, s.err)
		}
	})
}

func TestFindRelatedDecisionsReturnsOnlyTopicMatches(t *testing.T) {
	forEachSearchDatabase(t, func(_ *testing.T, r *searchFixture) {
		assertTopics := func() {
			for topic, expected := range map[string]string{
				"Should we shard the orders database?":      "shard",
				"How do we finish sharding orders?":         "shard",
				"Should we hire a designer?":                "",
				"Should we?":                                "",
				"database":                                  "",
				"Should we back up the database?":           "",
				"Which database should analytics use?":      "",
				"Is the latency of checkout getting worse?": "",
				"Traffic doubled since spring, invoices lag and support is unhappy. Time to look again at sharding the orders database.": "shard",
			} {
				r.assertRelated(topic, expected)
			}
		}
		r.addRecord("shard", "Should we shard the orders database?", "Checkout latency is getting worse.")
		assertTopics()
		r.indexRecord("here", r.newRecord("undecided", "Should we shard the orders database?"), "")
		r.addRecord("ko", "결제 데이터베이스를 샤딩해야 할까요?", "")
		r.addRecord("rust", "Should we migrate the billing service to Rust?", "")
		r.addRecord("kafka", "Kafka?", "")
		assertTopics()
		r.assertRelated("Should we migrate the auth service to Go?", "")
		r.assertRelated("Should we use Kafka?", "kafka")
		r.assertRelated("결제 데이터베이스 샤딩은 언제 할까요?", "ko")
		r.assertRelated("데이터베이스를 백업해야 할까요?", "")
	})
}

// generateText returns random words with a Zipf distribution: the word of rank n has a frequency of about 1/n.
func generateText(zipf *rand.Zipf, words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%d ", zipf.Uint64())
	}
	return text.String()
}

// insertRecords adds records to the only partition, and inserts their postings in one statement.
func (r *searchFixture) insertRecords(zipf *rand.Zipf, records int) {
	r.runTransaction(func(s *session) {
		partitionID, terms := queryRow[int](s, `SELECT id FROM search_partitions`), "terms_json"
		if r.db.migrationDir == "postgres" {
			terms = "CAST(terms_json AS JSON)"
		}
		for i := range records {
			p := r.newRecord(fmt.Sprint(i), generateText(zipf, 5), "approved: "+generateText(zipf, 5))
			s.exec(`INSERT INTO search_documents (document_id, branch_id, partition_id, result_json, terms_json) VALUES (?, ?, ?, ?, ?)`,
				toUnixMicros(p.IndexedAt), p.ID, partitionID, s.encodeJSON(p), s.encodeJSON(computeTermWeights(p, generateText(zipf, 60))))
		}
		s.exec(`INSERT INTO postings (partition_id, term, weight, document_id) SELECT partition_id, key, CAST(CAST(value AS TEXT) AS INTEGER), document_id
			FROM search_documents, json_each(` + terms + `) WHERE branch_id <> 'oldest' ORDER BY 2, 3, 4`)
	})
}

// BenchmarkSearch has 100,000 records in one scope, or 1,000 with -short or -benchtime 1x.
func BenchmarkSearch(b *testing.B) {
	records := 100_000
	if testing.Short() || flag.Lookup("test.benchtime").Value.String() == "1x" {
		records = 1000
	}
	forEachSearchDatabase(b, func(b *testing.B, r *searchFixture) {
		random := rand.New(rand.NewPCG(1, 2))
		zipf := rand.NewZipf(random, 1.05, 2, 50_000)
		r.addRecord("oldest", "Retire the mainframe", "w0 w1 cobol")
		r.insertRecords(zipf, records)
		r.assertFound(defaultScopes, "mainframe", "oldest")
		if actual := r.joinIDs(r.db.SearchRecords(b.Context(), defaultScopes, "w0 w1 cobol", 1)); actual != "oldest" {
			b.Errorf("a rare word among common ones found %q", actual)
		}
		r.assertRelated("When do we retire the mainframe?", "oldest")

		runTimed := func(name string, text func() string, run func(string)) {
			b.Run(name, func(b *testing.B) {
				var durations []time.Duration
				for b.Loop() {
					text, start := text(), time.Now()
					run(text)
					durations = append(durations, time.Since(start))
				}
				slices.Sort(durations)
				b.ReportMetric(durations[len(durations)/2].Seconds()*1000, "p50-ms")
				b.ReportMetric(durations[len(durations)*99/100].Seconds()*1000, "p99-ms")
			})
		}
		newTextGenerator := func(n int) func() string { return func() string { return generateText(zipf, n) } }
		runSearch := func(text string) { r.joinIDs(r.db.SearchRecords(b.Context(), defaultScopes, text, 10)) }
		runTimed("rare", func() string { return fmt.Sprint("w", 10_000+random.IntN(40_000)) }, runSearch)
		runTimed("commonest", func() string { return "w0 w1 w2" }, runSearch)
		runTimed("mixed", func() string { return generateText(zipf, 1+random.IntN(6)) }, runSearch)
		runTimed("huge", newTextGenerator(4500), runSearch)
		runTimed("related", newTextGenerator(6), func(topic string) { r.joinIDs(r.db.FindRelatedDecisions(b.Context(), defaultScopes, topic, 3)) })
		runTimed("index", newTextGenerator(4500), func(text string) { r.addRecord(fmt.Sprint("new", r.recordCount), generateText(zipf, 5), text) })
		runTimed("replace", newTextGenerator(4500), func(text string) { r.addRecord("again", generateText(zipf, 5), text) })
	})
}
