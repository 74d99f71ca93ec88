package config

import (
	"time"

	"roundtable/rt"
)

// Channel contains the defaults of one channel.
type Channel struct {
	// Instructions is added to the prompt of each participant in the channel.
	Instructions string
	// VoteDeadline is the time from the opening of an item to its deadline, or 0 for no deadline.
	VoteDeadline time.Duration
}

// readChannels returns the [channels.ID] tables by ID, or nil if there are none.
func readChannels(s setting) (channels map[string]Channel) {
	for id, t := range s.iterateNamedTables() {
		if !channelIDPattern.MatchString(id) {
			t.addErrorf(`must be a channel's id, as in [channels.C123], not its name; or LOCAL`)
		}
		deadline := t.getSetting("vote_deadline")
		channel := Channel{Instructions: t.getSetting("instructions").asString(), VoteDeadline: deadline.asDuration(0)}
		if channel.VoteDeadline > rt.MaxVotePeriod {
			deadline.addErrorf("must be at most 365 days")
		}
		if channels == nil {
			channels = map[string]Channel{}
		}
		channels[id] = channel
	}
	return channels
}
