package config

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// table is a TOML table that records which keys were read.
type table struct {
	setting
	values    map[string]any
	knownKeys []string
}

func (s setting) asTable() *table {
	t := &table{setting: s, values: castValue[map[string]any](s, "a table, under the heading ["+s.key+"]")}
	s.doc.tables = append(s.doc.tables, t)
	return t
}

// asTableList returns an array of tables, such as [[participants]].
func (s setting) asTableList() []*table {
	var result []*table
	for _, element := range s.asList("a list of tables, each under the heading [[" + s.key + "]]") {
		if _, ok := element.value.(map[string]any); !ok {
			element.addErrorf("must be a list of tables, each under the heading [[%s]]", s.key)
			continue
		}
		result = append(result, element.asTable())
	}
	return result
}

// iterateNamedTables yields the user-named subtables, such as [engines.local].
func (s setting) iterateNamedTables() iter.Seq2[string, *table] {
	return func(yield func(string, *table) bool) {
		group := &table{setting: s, values: castValue[map[string]any](s, "tables under headings such as ["+s.key+".NAME]")}
		for _, name := range listSortedKeys(group.values) {
			member := group.getSetting(name)
			if _, ok := member.value.(map[string]any); !ok {
				member.addErrorf("must be under a heading such as [%s.NAME]", s.key)
			} else if !yield(name, member.asTable()) {
				return
			}
		}
	}
}

// getSetting returns the setting for key and records key as known.
func (t *table) getSetting(key string) setting {
	t.knownKeys = append(t.knownKeys, key)
	return t.peekSetting(key)
}

// peekSetting returns the setting for key without recording key as known.
func (t *table) peekSetting(key string) setting {
	return setting{
		doc:      t.doc,
		key:      strings.TrimPrefix(t.key+"."+key, "."),
		value:    t.values[key],
		Position: t.FindKey(key),
	}
}

// envVarBySecretKey maps keys that users may mistakenly put in the file to the environment variable for that secret.
var envVarBySecretKey = map[string]string{
	"api_token":            "ROUNDTABLE_API_TOKEN",
	"slack.bot_token":      "SLACK_BOT_TOKEN",
	"slack.token":          "SLACK_BOT_TOKEN",
	"slack.app_token":      "SLACK_APP_TOKEN",
	"slack.signing_secret": "SLACK_SIGNING_SECRET",
	"discord.bot_token":    "DISCORD_BOT_TOKEN",
	"discord.token":        "DISCORD_BOT_TOKEN",
}

func (t *table) rejectUnknownKeys() {
	root := t.doc.tables[0]
	for _, key := range listSortedKeys(t.values) {
		if slices.Contains(t.knownKeys, key) {
			continue
		}
		s := t.peekSetting(key)
		switch {
		case envVarBySecretKey[s.key] != "":
			s.addErrorf("unknown key; set the environment variable %s", envVarBySecretKey[s.key])
		case slices.Contains(root.knownKeys, key):
			s.addErrorf("unknown key here; %s belongs above the first [heading]", key)
		default:
			s.addErrorf("unknown key%s", formatSuggestion(key, t.knownKeys))
		}
	}
}

// formatSuggestion returns an error suffix with the choice closest to word, or with all choices if none is close.
func formatSuggestion(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	word = strings.ToLower(word)
	computeDistance := func(choice string) int { return edlib.LevenshteinDistance(word, strings.ToLower(choice)) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return computeDistance(a) - computeDistance(b) })
	if computeDistance(nearest) > max(2, len(nearest)/2) {
		return "; the choices are " + strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), ", ")
	}
	return `; did you mean "` + nearest + `"?`
}

func listSortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
