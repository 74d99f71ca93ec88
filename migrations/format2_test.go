package migrations

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConversionDependsOnThePathOfAKey(t *testing.T) {
	for _, c := range []struct{ typeName, stored, expected string }{
		{"Branch", `{}`, `{"kind":"roundtable"}`},
		{"Branch", `{"chat":true}`, `{"kind":"chat"}`},
		{"Branch", `{"chat":true,"plan":{},"phase":"stopped for a person"}`, `{"implementation":{},"kind":"implementation","phase":"needs_input"}`},
		{"Branch", `{"review":{"diff":{"head":{"folders":["seats"]}}}}`, `{"kind":"review","review":{"diff":{"head":{"top_level_dirs":["seats"]}}}}`},
		{"Branch", `{"count":{"material":1},"material":[]}`, `{"counters":{"last_record_change_seq":1},"documents":[],"kind":"roundtable"}`},
		{"Branch", `{"seats":5,"turn_timeout":9007199254740993}`, `{"kind":"roundtable","participants":5,"turn_timeout":9007199254740993}`},
		{"Entry", `{"kind":"failed","text":"failed","pass":{"slots":[{"status":"failed"}]}}`,
			`{"kind":"turn_failed","round_snapshot":{"participants":[{"status":"failed"}]},"text":"failed"}`},
		{"Entry", `{"by":"a","from":{},"reply":{"citations":[{"from":1}]},"item":{"ruling":{"by":"b"}}}`,
			`{"author":"a","item":{"override":{"actor":"b"}},"reply":{"citations":[{"start_line":1}]},"review_location":{}}`},
		{"Entry", `{"at":"t","summary":{"noun":"chat"},"unknown":{"at":1}}`, `{"created_at":"t","summary":{"kind":"chat"},"unknown":{"at":1}}`},
		{"SearchResult", `{"at":"t"}`, `{"indexed_at":"t"}`},
		{"Input", `{"At":{},"Source":{"spoken":true}}`, `{"location":{},"source_message":{"from_participant":true}}`},
	} {
		assert.Equal(t, c.expected, string(ConvertToFormat2(c.typeName, []byte(c.stored))))
	}
}

func TestUndecodableValueIsUnchanged(t *testing.T) {
	for _, stored := range []string{``, `null`, `[{"seats":[]}]`, `{"seats":[`, `{"seats":[]} suffix`} {
		assert.Equal(t, stored, string(ConvertToFormat2("Branch", []byte(stored))))
	}
}
