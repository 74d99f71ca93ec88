package kit

import (
	"roundtable/internal/testutil/corpus"
	"roundtable/rt/reply"
)

// Debate is a recorded debate between real models.
type Debate struct {
	Topic, Lang string
	Turns       []Turn
}

// Turn is one reply in a debate.
type Turn struct {
	Round         int
	Speaker, Text string
}

// LoadDebates reads ../shared/data/debates.jsonl. Where that is absent, the error is fs.ErrNotExist.
func LoadDebates() ([]Debate, error) {
	debates, err := corpus.ReadRows[Debate](corpus.DebatesFile)
	for _, d := range debates {
		for i := range d.Turns {
			d.Turns[i].Text = reply.Sanitize(d.Turns[i].Text)
		}
	}
	return debates, err
}
