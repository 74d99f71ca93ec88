package rt

import "fmt"

// SourceRef identifies the conversation that a branch without a parent was started from, in the branch's channel.
type SourceRef struct {
	// Thread is empty if Message is in the channel itself. The result then goes to a thread under Message.
	Thread  string    `json:"thread,omitempty"`
	Message MessageID `json:"message,omitempty"`
}

// reportResultToSource posts the latest record's result to the source thread, unless that thread already has the same result.
func (b *Branch) reportResultToSource() {
	if b.Source == nil {
		return
	}
	result := "ended"
	if b.ReviewResult != nil {
		result = string(b.ReviewResult.Verdict)
	}
	for _, item := range b.Items {
		if item.Outcome.IsDecided() {
			result += fmt.Sprintf(" %d:%s%s", item.Number, item.Outcome, item.Chosen)
		}
	}
	if result != b.ReportedResult {
		b.ReportedResult = result
		b.enqueuePost(Post{Entry: b.Counters.LastRecordSeq, Card: SourceCard})
	}
}
