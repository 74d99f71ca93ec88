package discord

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/bwmarrin/discordgo"
)

type guild struct {
	ID          string    `json:"id"`
	Unavailable bool      `json:"unavailable"`
	Channels    []channel `json:"channels"`
}

type readyEvent struct {
	Guilds []guild `json:"guilds"`
}

// dispatchEvent handles e. It must not block, because events are dispatched sequentially.
func (l *listener) dispatchEvent(ctx context.Context, e *discordgo.Event) error {
	switch e.Type {
	case "READY":
		return decodeEvent(e, l.handleReady)
	case "GUILD_CREATE":
		return decodeEvent(e, func(g guild) { l.handleGuildCreate(ctx, g) })
	case "GUILD_DELETE":
		return decodeEvent(e, l.handleGuildDelete)
	case "CHANNEL_CREATE", "CHANNEL_UPDATE":
		return decodeEvent(e, l.recordForum)
	case "INTERACTION_CREATE":
		return decodeEvent(e, func(i interaction) { l.workers.Go(func() { l.serveInteraction(ctx, l.bot, &i) }) })
	}
	return nil
}

func decodeEvent[T any](e *discordgo.Event, handle func(T)) error {
	var data T
	if err := json.Unmarshal(e.RawData, &data); err != nil {
		return err
	}
	handle(data)
	return nil
}

func (a *Adapter) handleReady(ready readyEvent) {
	a.setConnected(true)
	a.cfg.Log.Info("connected to the gateway")
	for _, id := range a.cfg.Guilds {
		if !slices.ContainsFunc(ready.Guilds, func(g guild) bool { return g.ID == id }) {
			a.handleGuildDelete(guild{ID: id}) // the bot may have been removed while another process was connected
			a.cfg.Log.Warn("the bot is not in a server listed in [discord] guilds", "guild", id, "invite", a.InviteURL())
		}
	}
}

// handleGuildCreate runs after each identify and when the bot joins g. It registers the guild's commands once.
func (l *listener) handleGuildCreate(ctx context.Context, g guild) {
	if !slices.Contains(l.cfg.Guilds, g.ID) {
		l.cfg.Log.Warn("ignoring a server that is not in [discord] guilds", "guild", g.ID)
		return
	}
	for _, c := range g.Channels {
		l.recordForum(c)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, started := l.commandsRegistered[g.ID]; started {
		return
	}
	l.commandsRegistered[g.ID] = false
	l.workers.Go(func() {
		err := l.registerCommands(ctx, g.ID)
		if err != nil && ctx.Err() == nil {
			l.cfg.Log.Error("registering commands", "guild", g.ID, "error", err, "invite", l.InviteURL())
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if err == nil {
			l.commandsRegistered[g.ID] = true
		} else {
			delete(l.commandsRegistered, g.ID) // retried after the next identify
		}
	})
}

// handleGuildDelete clears the registration state of a guild that removed the bot, so that rejoining registers the commands
// again.
func (a *Adapter) handleGuildDelete(g guild) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !g.Unavailable {
		delete(a.commandsRegistered, g.ID)
	}
}

// recordForum caches forum IDs, because an interaction omits the type of its thread's parent channel.
func (a *Adapter) recordForum(c channel) {
	const channelTypeMedia discordgo.ChannelType = 16 // a forum variant
	a.mu.Lock()
	defer a.mu.Unlock()
	if c.Type == discordgo.ChannelTypeGuildForum || c.Type == channelTypeMedia {
		a.forumIDs[c.ID] = true
	}
}

func (a *Adapter) isForum(id string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.forumIDs[id]
}
