package moderator

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"roundtable/moderator/command"
	"roundtable/rt"
)

// Settings is the operator's configuration for all roundtables.
type Settings struct {
	// Participants lists all configured participants. DefaultParticipants names those used without --with.
	Participants        []rt.Participant
	DefaultParticipants []string
	// Admins lists, as "platform:id", the users who moderate every branch.
	Admins       []string
	Mode         rt.Mode
	MaxRounds    int
	BudgetTokens int
	// BudgetUSD is 0 if a branch has no dollar limit by default.
	BudgetUSD float64
	// Instructions applies to every participant. ChannelInstructions maps a channel ID to the instructions for that channel.
	Instructions        string
	ChannelInstructions map[string]string
	// VotePeriodByChannel holds the default time from the opening of an item to its deadline, by channel ID.
	VotePeriodByChannel map[string]time.Duration
	// PublicURL is the bot's base URL for guests. It is empty if guests cannot connect.
	PublicURL string
}

func (s *Settings) isAdmin(p rt.Person) bool {
	return p.Platform == rt.Local || slices.Contains(s.Admins, string(p.Platform)+":"+p.ID)
}

func (s *Settings) findParticipant(name string) (rt.Participant, error) {
	var names []string
	for _, p := range s.Participants {
		if strings.EqualFold(p.Name, name) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return rt.Participant{}, rt.ValidationErrorf("No participant is called %s. The config has: %s.",
		command.TruncateForError(name), cmp.Or(rt.JoinWithAnd(names), "none"))
}

func (s *Settings) requirePublicURL() error {
	if s.PublicURL == "" {
		return rt.UserError("Guests join over HTTP, which only a running bot serves. Start one with “roundtable serve”.")
	}
	return nil
}

// ResolveParticipants returns the participants with names, or the default participants if names is empty.
func (s *Settings) ResolveParticipants(names []string) ([]rt.Participant, error) {
	if len(names) == 0 {
		names = s.DefaultParticipants
	} else if slices.Contains(names, command.GuestsKeyword) {
		if err := s.requirePublicURL(); err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == command.GuestsKeyword })
	}
	participants := make([]rt.Participant, len(names))
	for i, name := range names {
		var err error
		if participants[i], err = s.findParticipant(name); err != nil {
			return nil, err
		}
	}
	return participants, nil
}

// FindKnownParticipants returns the configured participants among names. It skips guests and participants removed from the
// config.
func (s *Settings) FindKnownParticipants(names ...string) (participants []rt.Participant) {
	for _, name := range names {
		if p, err := s.findParticipant(name); err == nil {
			participants = append(participants, p)
		}
	}
	return participants
}

// findParticipantByEngine returns the first configured participant that uses engine.
func (s *Settings) findParticipantByEngine(engine string) (rt.Participant, error) {
	var engines []string
	for _, p := range s.Participants {
		if strings.EqualFold(p.Engine, engine) {
			return p, nil
		}
		if !slices.Contains(engines, p.Engine) {
			engines = append(engines, p.Engine)
		}
	}
	return rt.Participant{}, rt.ValidationErrorf("No participant in the config uses an engine “%s”. They use: %s.", command.TruncateForError(engine), cmp.Or(rt.JoinWithAnd(engines), "none"))
}
