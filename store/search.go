package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"roundtable/rt"
	"roundtable/rt/ranking"
)

// SearchScope selects a channel's records. A non-empty Project restricts it to that project.
type SearchScope struct{ Name, Project string }

// termWeight is the importance of a term in a record.
type termWeight int8

const (
	weightMentioned termWeight = iota + 1
	weightRepeated
	weightTitle    // in the title of a record without decisions
	weightDecision // in the title or decisions of a record with decisions
)

var scoreByWeight = [...]float64{weightMentioned: 1, weightRepeated: 1.4, weightTitle: 2.4, weightDecision: 2.5}

const (
	maxRecordTerms = 400
	maxQueryTerms  = 48
	// minPostingsPerTerm is the lower bound of the read limit per term and partition, regardless of searchLimits.
	minPostingsPerTerm = 32
)

// indexRecord adds p to the search index of scope, replacing any earlier version.
func (s *session) indexRecord(scope string, p rt.SearchResult, text string) {
	type indexedDocument struct {
		PartitionID int64  `db:"partition_id"`
		DocumentID  int64  `db:"document_id"`
		TermsJSON   string `db:"terms_json"`
	}
	for _, old := range queryRows[indexedDocument](s, `DELETE FROM search_documents WHERE branch_id = ? RETURNING partition_id, document_id, terms_json`, p.ID) {
		s.exec(`DELETE FROM postings WHERE partition_id = ? AND document_id = ? AND (term, weight) IN (`+termWeightsQuery+`)`, old.PartitionID, old.DocumentID, old.TermsJSON)
	}
	s.exec(`INSERT INTO search_partitions (scope, project) VALUES (?, ?) ON CONFLICT DO NOTHING`, scope, p.Project)
	partitionID := queryRow[int64](s, `SELECT id FROM search_partitions WHERE scope = ? AND project = ?`, scope, p.Project)
	documentID, body, terms := toUnixMicros(p.IndexedAt), s.encodeJSON(p), s.encodeJSON(computeTermWeights(p, text))
	for s.err == nil && !s.exec(`INSERT INTO search_documents (document_id, branch_id, partition_id, result_json, terms_json) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (document_id) DO NOTHING`, documentID, p.ID, partitionID, body, terms) {
		documentID++
	}
	s.exec(`INSERT INTO postings (partition_id, document_id, term, weight) SELECT ?, ?, t.* FROM (`+termWeightsQuery+`) AS t`, partitionID, documentID, terms)
}

// Both databases expand a JSON object into rows, so one prepared statement accepts a batch of any size.
const termWeightsQuery = `SELECT key, CAST(CAST(value AS TEXT) AS INTEGER) FROM json_each(?)`

// encodeBatch encodes values for json_each, keyed by index.
func encodeBatch[T any](s *session, values []T) string {
	return s.encodeJSON(maps.Collect(slices.All(values)))
}

// computeTermWeights selects up to maxRecordTerms terms from p and text and assigns their weights.
func computeTermWeights(p rt.SearchResult, text string) map[string]termWeight {
	terms := map[string]termWeight{}
	addWord := func(word ranking.Word, w termWeight) {
		for _, term := range word.Terms {
			if terms[term] > 0 || len(terms) < maxRecordTerms {
				terms[term] = max(terms[term], w)
			}
		}
	}
	for _, word := range ranking.ExtractWords(p.Title + "\n" + strings.Join(p.Decisions, "\n")) {
		addWord(word, weightTitle+termWeight(min(len(p.Decisions), 1)))
	}
	for _, word := range ranking.SelectTopWords(ranking.ExtractWords(text), maxRecordTerms) {
		addWord(word, termWeight(min(word.Count, int(weightRepeated))))
	}
	return terms
}

// SearchRecords returns up to limit records in scopes that match text, sorted by score and then by recency.
func (db *DB) SearchRecords(ctx context.Context, scopes []SearchScope, text string, limit int) ([]rt.SearchResult, error) {
	s := db.newReadSession(ctx)
	found := s.findMatches(scopes, text, searchLimits{minWeight: weightMentioned, maxPostings: 6000, maxProbes: 400})
	var best []rt.SearchResult
	for _, m := range s.loadRecords(found, limit) {
		best = append(best, m.record)
	}
	return best, s.err
}

// FindRelatedDecisions returns up to limit decisions in scopes that match topic, highest score first. Only titles and decisions
// are matched.
func (db *DB) FindRelatedDecisions(ctx context.Context, scopes []SearchScope, topic string, limit int) ([]rt.SearchResult, error) {
	s := db.newReadSession(ctx)
	found := s.findMatches(scopes, topic, searchLimits{minWeight: weightDecision, maxPostings: 1000, maxProbes: 50})
	topicWords := ranking.ExtractWords(topic)
	var best []rt.SearchResult
	for _, m := range s.loadRecords(found, limit+20) {
		if len(best) < limit && m.matchesTopic(topicWords) {
			best = append(best, m.record)
		}
	}
	return best, s.err
}

// searchMatch contains a record's score in one search.
type searchMatch struct {
	partitionID, documentID int64
	weights                 []termWeight // per query term; 0 if absent
	score                   float64
	// matchedWordCount counts the query words in the record, and queryCoverage is their IDF-weighted fraction of the query.
	matchedWordCount int
	queryCoverage    float64
	record           rt.SearchResult
}

// matchesTopic requires two common words that cover half of topic or, because topic can be long, three quarters of the title.
// One word suffices if it is the only word of both.
func (m *searchMatch) matchesTopic(topic []ranking.Word) bool {
	title := ranking.ExtractWords(m.record.Title)
	sharedWordCount := ranking.CountSharedWords(title, topic)
	if m.matchedWordCount < 2 {
		return len(topic) == 1 && len(title) == 1 && sharedWordCount == 1
	}
	return m.queryCoverage >= 0.5 || sharedWordCount >= 2 && 4*sharedWordCount >= 3*len(title)
}

// searchLimits bounds the cost of a search, independent of the record count.
type searchLimits struct {
	minWeight              termWeight
	maxPostings, maxProbes int
}

// postingKey identifies a term in a partition and, for a probe, one record.
type postingKey struct {
	Term        string
	PartitionID int64
	DocumentID  int64
}

const postingsByKeyClause = `postings WHERE partition_id = CAST(l.value ->> 'PartitionID' AS INTEGER) AND term = l.value ->> 'Term'`

// findMatches ranks the records in scopes against text. It reads all postings of a rare term but only the highest weighted
// postings of a common term, then probes the top records for the common terms.
func (s *session) findMatches(scopes []SearchScope, text string, e searchLimits) []*searchMatch {
	q := newQuery(text)
	var lists []postingKey
	for _, partitionID := range queryRows[int64](s, `SELECT DISTINCT search_partitions.id FROM json_each(?) AS l
		JOIN search_partitions ON scope = l.value ->> 'Name' AND l.value ->> 'Project' IN ('', project)`, encodeBatch(s, scopes)) {
		for term := range q.termIndexes {
			lists = append(lists, postingKey{Term: term, PartitionID: partitionID})
		}
	}
	if len(lists) == 0 {
		return nil
	}
	// Each posting list is returned as one string, which is several times faster than one row per posting. The limit is a subquery
	// because PostgreSQL would otherwise estimate each list as shorter than the limit and sort all of it.
	depth, truncatedTerms := max(minPostingsPerTerm, e.maxPostings/len(lists)), map[int64][]string{}
	for _, list := range queryRows[struct {
		Key      int
		Postings string
	}](s, `SELECT l.key, (SELECT COALESCE(string_agg(CAST(document_id * 8 + weight AS TEXT), ' '), '') FROM (
			SELECT document_id, weight FROM `+postingsByKeyClause+` AND weight >= ? ORDER BY weight DESC, document_id DESC
			LIMIT (SELECT CAST(? AS INTEGER))) AS best) AS postings
		FROM json_each(?) AS l`, e.minWeight, depth, encodeBatch(s, lists)) {
		l, postings := lists[list.Key], strings.Fields(list.Postings)
		for _, posting := range postings {
			n, _ := strconv.ParseInt(posting, 10, 64)
			q.addPosting(l, n>>3, termWeight(n&7))
		}
		if len(postings) == depth {
			truncatedTerms[l.PartitionID] = append(truncatedTerms[l.PartitionID], l.Term)
		}
	}
	found := q.rankMatches()
	if s.probeTruncatedTerms(q, found, truncatedTerms, e) {
		found = q.rankMatches()
	}
	return slices.DeleteFunc(found, func(m *searchMatch) bool { return m.matchedWordCount == 0 })
}

// probeTruncatedTerms looks up truncatedTerms in the top records, and reports whether it ran any probe.
func (s *session) probeTruncatedTerms(q *searchQuery, found []*searchMatch, truncatedTerms map[int64][]string, e searchLimits) bool {
	var probes []postingKey
	for _, m := range found {
		for _, term := range truncatedTerms[m.partitionID] {
			if len(probes) < e.maxProbes && m.weights[q.termIndexes[term]] == 0 {
				probes = append(probes, postingKey{term, m.partitionID, m.documentID})
			}
		}
	}
	if len(probes) == 0 {
		return false
	}
	// Query each weight separately: with an IN list, PostgreSQL may scan all postings of the term.
	const weightSubquery = `(SELECT weight FROM ` + postingsByKeyClause + ` AND document_id = CAST(l.value ->> 'DocumentID' AS BIGINT) AND weight = `
	for _, hit := range queryRows[struct {
		Key    int
		Weight termWeight
	}](s, `SELECT l.key, COALESCE(`+weightSubquery+`1), `+weightSubquery+`2), `+weightSubquery+`3), `+weightSubquery+`4), 0) AS weight
		FROM json_each(?) AS l`, encodeBatch(s, probes)) {
		if l := probes[hit.Key]; hit.Weight >= e.minWeight {
			q.matches[l.DocumentID].weights[q.termIndexes[l.Term]] = hit.Weight
		}
	}
	return true
}

// loadRecords reads the records of the first n matches, omitting any that were replaced concurrently.
func (s *session) loadRecords(found []*searchMatch, n int) []*searchMatch {
	found = found[:max(0, min(n, len(found)))]
	if len(found) == 0 {
		return nil
	}
	keys := make([]postingKey, len(found))
	for i, m := range found {
		keys[i] = postingKey{PartitionID: m.partitionID, DocumentID: m.documentID}
	}
	for _, r := range queryRows[struct {
		Key        int
		ResultJSON []byte `db:"result_json"`
	}](s, `SELECT l.key, (SELECT result_json FROM search_documents WHERE document_id = CAST(l.value ->> 'DocumentID' AS BIGINT)
			AND partition_id = CAST(l.value ->> 'PartitionID' AS INTEGER)) AS result_json FROM json_each(?) AS l`, encodeBatch(s, keys)) {
		if m := found[r.Key]; r.ResultJSON != nil && decodeJSON(r.ResultJSON, &m.record) != nil {
			m.record = rt.SearchResult{}
			s.logCorruptRow("search_documents", "document_id", m.documentID)
		}
	}
	return slices.DeleteFunc(found, func(m *searchMatch) bool { return m.record.ID == "" })
}

// searchQuery scores records against the words of a query text.
type searchQuery struct {
	termIndexes  map[string]int
	termsByWord  [][]int // term indexes
	recordCounts []int   // known records per term
	matches      map[int64]*searchMatch
}

func newQuery(text string) *searchQuery {
	q := &searchQuery{termIndexes: map[string]int{}, matches: map[int64]*searchMatch{}}
	for _, word := range ranking.SelectTopWords(ranking.ExtractWords(text), maxQueryTerms) {
		var terms []int
		for _, term := range word.Terms {
			if _, ok := q.termIndexes[term]; !ok {
				q.termIndexes[term], q.recordCounts = len(q.recordCounts), append(q.recordCounts, 0)
			}
			terms = append(terms, q.termIndexes[term])
		}
		q.termsByWord = append(q.termsByWord, terms)
	}
	return q
}

func (q *searchQuery) addPosting(l postingKey, documentID int64, w termWeight) {
	if q.matches[documentID] == nil {
		q.matches[documentID] = &searchMatch{partitionID: l.PartitionID, documentID: documentID, weights: make([]termWeight, len(q.termIndexes))}
	}
	term := q.termIndexes[l.Term]
	q.matches[documentID].weights[term] = w
	q.recordCounts[term]++
}

// rankMatches scores each record by the IDF and weight of its terms and by its matched word count. A word counts once regardless
// of its term count, and matches if at least half of its terms do.
func (q *searchQuery) rankMatches() []*searchMatch {
	idf := make([]float64, len(q.recordCounts))
	for term, n := range q.recordCounts {
		idf[term] = math.Log1p(float64(len(q.matches)) / max(0.5, float64(n)))
	}
	found := slices.Collect(maps.Values(q.matches))
	for _, m := range found {
		var score, matchedIDF, totalIDF float64
		m.matchedWordCount = 0
		for _, word := range q.termsByWord {
			terms := 0
			for _, term := range word {
				termIDF := idf[term] / float64(len(word))
				totalIDF += termIDF
				if w := m.weights[term]; w > 0 {
					terms, matchedIDF, score = terms+1, matchedIDF+termIDF, score+termIDF*scoreByWeight[w]
				}
			}
			if 2*terms >= len(word) {
				m.matchedWordCount++
			}
		}
		m.score, m.queryCoverage = score*float64(1+m.matchedWordCount), matchedIDF/totalIDF
	}
	slices.SortFunc(found, func(a, b *searchMatch) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.documentID, a.documentID))
	})
	return found
}
