package migrations

import (
	_ "embed" // for go:embed
	"encoding/json"
)

//go:embed format2_spend.sql
var format2SpendSQL string

// markUnpricedUsage sets the key unpriced if object is a usage with tokens. Format 1 did not record whether a cost was complete.
func markUnpricedUsage(object map[string]any) {
	for _, key := range []string{"input_tokens", "output_tokens"} {
		if count, isNumber := object[key].(json.Number); isNumber && count != "0" {
			object["unpriced"] = true
		}
	}
}
