package config

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"roundtable/moderator/command"
	"roundtable/rt"
)

const maxNameChars = 32

// Participant configures an AI participant.
type Participant struct {
	Name   string
	Engine string // a key of Config.Engines
	Role   string // lower-case, or empty
	Blind  bool
	// DraftDir is the only directory readable in a draft turn, relative to the project root. Empty means the whole project.
	DraftDir  string
	MaxTokens int // 0 means the role's default limit
	// Instructions is added to this participant's prompt only.
	Instructions string
	// Standby participants join only through --with or add.
	Standby bool
}

func readParticipants(tables []*table, engines map[string]Engine) []Participant {
	var participants []Participant
	declared, defaultCount := listSortedKeys(engines), 0
	for _, t := range tables {
		p := Participant{
			Engine:       resolveEngine(t.getSetting("engine"), engines, declared),
			Role:         t.getSetting("role").asEnum("proposer", "reviewer", "critic", "verifier", "judge", "synthesizer", "lead"),
			Blind:        t.getSetting("blind").asBool(),
			DraftDir:     parseDraftDir(t.getSetting("evidence")),
			MaxTokens:    t.getSetting("max_tokens").asPositiveInt(0),
			Instructions: t.getSetting("instructions").asString(),
			Standby:      t.getSetting("standby").asBool(),
		}
		name := t.getSetting("name")
		p.Name = norm.NFC.String(cmp.Or(name.asString(), p.Engine))
		checkName(name, p.Name)
		duplicateIndex := slices.IndexFunc(participants, func(other Participant) bool { return strings.EqualFold(other.Name, p.Name) })
		if duplicateIndex >= 0 && p.Name != "" {
			name.addErrorf("%q is already the name of the participant on line %d", p.Name, tables[duplicateIndex].getSetting("name").Line)
		}
		if !p.Standby {
			if defaultCount++; defaultCount == rt.MaxParticipants+1 {
				t.addErrorf("at most %d can be seated; set standby = true on the rest", rt.MaxParticipants)
			}
		}
		participants = append(participants, p)
	}
	return participants
}

// checkName rejects a name that cannot be used as a command argument.
func checkName(s setting, name string) {
	isSeparator := func(r rune) bool { return r == ',' || r == '@' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	switch {
	case utf8.RuneCountInString(name) > maxNameChars:
		s.addErrorf("must be at most %d characters", maxNameChars)
	case strings.ContainsFunc(name, isSeparator):
		s.addErrorf("%q must be one word, with no comma or @", name)
	case strings.EqualFold(name, "all"):
		s.addErrorf("%q means every participant in a command; choose another", name)
	case strings.EqualFold(name, command.GuestsKeyword):
		s.addErrorf("%q means invited guests in a command; choose another", name)
	}
}

func parseDraftDir(s setting) string {
	dir := path.Clean(s.asString())
	if dir == "." {
		return ""
	}
	if !filepath.IsLocal(dir) || strings.HasPrefix(dir, "~") {
		s.addErrorf(`must be a folder inside the project, such as "docs"`)
	}
	return dir
}
