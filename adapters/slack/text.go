package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/bot/relay"
	"roundtable/moderator/command"
	"roundtable/rt"
)

// lookupTimeout bounds name lookups, leaving time to commit and acknowledge within ackTimeout.
const lookupTimeout = 1500 * time.Millisecond

var (
	// markupTokenPattern matches "<target>" and "<target|label>".
	markupTokenPattern = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	entityDecoder      = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

type member struct {
	rt.Person
	isBot bool
}

func (a *Adapter) getMember(ctx context.Context, id string) (member, error) {
	if cachedMember, ok := a.memberCache.Load(id); ok {
		return cachedMember.(member), nil
	}
	user, err := a.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return member{}, a.classifyError(err)
	}
	fetched := member{newPerson(a.normalizeTeam(user.TeamID, user.Enterprise.EnterpriseID), id, user.Name), user.IsBot}
	a.memberCache.Store(id, fetched)
	return fetched, nil
}

// normalizeTeam returns the bot's workspace for a member of its Enterprise Grid organisation, and otherwise team.
// Slack reports such a member under any of their workspaces, or under the organisation's id.
func (a *Adapter) normalizeTeam(team, enterprise string) string {
	if botEnterpriseID := a.identity.EnterpriseID; botEnterpriseID != "" && (team == botEnterpriseID || enterprise == botEnterpriseID) {
		return a.identity.TeamID
	}
	return team
}

// identifySender sets the name and the workspace of sender. It never falls back to a default workspace.
func (a *Adapter) identifySender(ctx context.Context, sender rt.Person) (rt.Person, error) {
	sender.Workspace = a.normalizeTeam(sender.Workspace, "")
	// On Enterprise Grid, only users.info distinguishes a sibling workspace from an external one.
	needsWorkspace := sender.Workspace == "" || a.identity.EnterpriseID != "" && sender.Workspace != a.identity.TeamID
	if sender.Name != "" && !needsWorkspace {
		a.memberCache.Store(sender.ID, member{Person: sender})
		return sender, nil
	}
	cachedMember, err := a.getMember(ctx, sender.ID)
	if err != nil && sender.Workspace == "" || needsWorkspace && relay.IsTransient(err) {
		return sender, fmt.Errorf("looking up the sender: %w", err)
	}
	if needsWorkspace && err == nil {
		sender.Workspace = cachedMember.Workspace
	}
	sender.Name = cmp.Or(sender.Name, cachedMember.Name, sender.ID)
	return sender, nil
}

// resolveInput resolves the sender and files of r and decodes its markup. If a name lookup fails, the ID is used.
func (a *Adapter) resolveInput(ctx context.Context, r request) (in command.Input, err error) {
	in = r.Input
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if in.Actor, err = a.identifySender(ctx, in.Actor); err != nil {
		return in, err
	}
	if r.fileLookupTimestamp != "" {
		attachments, err := a.fetchAttachments(ctx, in.Location, r.fileLookupTimestamp)
		if err != nil {
			return in, err
		}
		if len(attachments) > 0 {
			in.Files = attachments
		}
	}
	switch {
	case r.kind == requestShortcut:
		in.SourceMessage = new(a.buildCheckpoint(ctx, r.targetMessage))
	case in.ThreadReply != "":
		in.ThreadReply, in.Mentioned = a.decodeMarkup(ctx, in.ThreadReply)
		in.ThreadReply = cmp.Or(in.ThreadReply, blankThreadReply)
	default:
		in.MentionedGroups = listMentionedGroups(in.Text)
		in.Text, in.Mentioned = a.decodeMarkup(ctx, in.Text)
	}
	return in, nil
}

// decodeMarkup converts Slack markup to plain text, and returns the workspace's users that text mentions.
func (a *Adapter) decodeMarkup(ctx context.Context, text string) (string, []rt.Person) {
	var mentioned []rt.Person
	decodeToken := func(match string) string {
		parts := markupTokenPattern.FindStringSubmatch(match)
		target, label := parts[1], parts[2]
		switch id := target[1:]; target[0] {
		case '@':
			user, err := a.getMember(ctx, id)
			if err != nil {
				user.Person = newPerson(a.identity.TeamID, id, cmp.Or(label, id))
			}
			if !user.isBot && user.Workspace == a.identity.TeamID && !user.IsIn(mentioned) {
				mentioned = append(mentioned, user.Person)
			}
			return "@" + user.Name
		case '#':
			return "#" + a.resolveChannelName(ctx, id, label)
		case '!':
			return cmp.Or(label, "@"+id)
		}
		return formatLink(target, label)
	}
	text = markupTokenPattern.ReplaceAllStringFunc(text, decodeToken)
	return strings.TrimSpace(entityDecoder.Replace(text)), mentioned
}

// resolveChannelName returns label or the name of channel id. For a private channel it returns id, to hide the name from
// non-members.
func (a *Adapter) resolveChannelName(ctx context.Context, id, label string) string {
	if label != "" {
		return label
	}
	channel, err := a.api.GetConversationInfoContext(ctx, &slackgo.GetConversationInfoInput{ChannelID: id})
	if err != nil || channel.IsPrivate {
		return id
	}
	return channel.Name
}

func formatLink(target, label string) string {
	// Slack auto-links URL-like text such as "main.py", and uses the original text as the label.
	_, address, _ := strings.Cut(target, ":")
	switch label {
	case "":
		return target
	case target, strings.TrimPrefix(address, "//"):
		return label
	}
	return label + " (" + target + ")"
}
